/** Keys and the screen, in the real TUI. */
import { Before, Given, When } from "@cucumber/cucumber";
import { assertSays } from "../support/matching.ts";
import { TuiWindow } from "../support/tui-window.ts";

Before({ tags: "@tui" }, function () {
  this.kind = TuiWindow;
});

Given("the user is at a terminal", function () {
  this.machine.mode = "tui";
});

/** The last paragraph on the screen that has these words, from them on. */
function copied(terminal, start) {
  const screen = terminal.capture();
  assertSays(screen, start);
  return screen
    .slice(screen.lastIndexOf(start))
    .split(/\n\s*\n/)[0]
    .replace(/\s+/g, " ");
}

/** `<Esc>` and `<Enter>` come in the same burst as the text around them. `<git …>` is copied from the screen. */
When("the user types {string}", async function (text) {
  const { terminal, screen } = await this.pi();
  const whole = text.replace(/<([^<>]+) …>/, (_, start) => copied(terminal, start));
  (terminal ?? screen).type(whole.replaceAll("<Esc>", "\x1b[27u").replaceAll("<Enter>", "\r"));
});

When("the user presses the key(s) {}", async function (keys) {
  (await this.pi()).terminal.press(...keys.split(" "));
});

Given("the terminal has {int} columns", function (columns) {
  this.machine.sandbox.screenSize = { columns };
  this.window?.terminal.resize(columns, 24);
});

When("the user opens the window of {string}", async function (name) {
  await this.window.prompt(`/agents ${name}`);
  await this.eventually(() => assertSays(this.window.capture(), "esc back"));
});

When(/^the user (?:clicks on "(.*)"|turns the wheel up (\d+) times)$/, function (text, count) {
  if (count) return void this.window.terminal.type("\x1b[<64;10;10M".repeat(count));
  const screen = this.window.capture();
  assertSays(screen, text);
  const row = screen.split("\n").findLastIndex((line) => line.includes(text)) + 1;
  this.window.terminal.type(`\x1b[<0;6;${row}M\x1b[<0;6;${row}m`);
});
