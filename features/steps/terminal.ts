/** Keys and the screen, in the real TUI. */
import assert from "node:assert/strict";
import { Before, Given, Then, When } from "@cucumber/cucumber";
import { TuiWindow } from "../support/tui-window.ts";

Before({ tags: "@tui" }, function () {
  this.kind = TuiWindow;
});

When("the user types {string}", async function (text) {
  (await this.pi()).terminal.type(text);
});

When("the user presses the key(s) {}", async function (keys) {
  (await this.pi()).terminal.press(...keys.split(" "));
});

Given("the terminal has {int} columns", function (columns) {
  this.machine.sandbox.screenSize = { columns };
});

When("the terminal is resized to {int} columns", function (columns) {
  this.window.terminal.resize(columns, 24);
});

Then("a row of the screen matches {string}", function (pattern) {
  return this.eventually(() => assert.match(this.window.capture(), new RegExp(pattern, "m")));
});

When("the user opens the window of {string}", async function (name) {
  const window = await this.pi();
  await this.rootIsIdle();
  await window.prompt(`/agents ${name}`);
  await this.eventually(() => assert.match(window.capture(), /esc back/));
});

When("the user clicks on {string}", async function (text) {
  const row = await this.eventually(() => {
    const at = this.window
      .capture()
      .split("\n")
      .findLastIndex((line) => line.includes(text));
    return at >= 0 ? at + 1 : assert.fail(`no row has ${text}`);
  });
  this.window.terminal.type(`\x1b[<0;6;${row}M\x1b[<0;6;${row}m`);
});

When("the user turns the wheel up {int} times", function (count) {
  this.window.terminal.type("\x1b[<64;10;10M".repeat(count));
});

When("the user closes the menu and, without a break, writes {string}", function (text) {
  this.window.terminal.type(`\x1b[27u${text}\r`);
});
