/** Dialogs, as the root's UI shows them. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { Given, Then, When } from "@cucumber/cucumber";
import { PI_PACKAGE } from "../../test/support/sandbox.ts";
import { assertIncludes, assertSays } from "../support/matching.ts";

async function theDialog(world, phrase = "") {
  const { screen } = await world.pi();
  return world.eventually(() => {
    assert.equal(screen.openDialogs.length, 1, "not exactly one dialog is open");
    const [dialog] = screen.openDialogs;
    assertSays(world.machine.shown(dialog.title), phrase);
    return dialog;
  });
}

Given("Pi's permission-gate example is at {string}", function (path) {
  this.write(path, fs.readFileSync(`${PI_PACKAGE}/examples/extensions/permission-gate.ts`));
});

When("{agent} asks the user to confirm {string}", function (agent, title) {
  return this.call(agent, "ui", { method: "confirm", args: [title, ""] });
});

Then("the user is asked {string}", function (title) {
  return theDialog(this, title);
});

Then("the dialog includes {json}", async function (expected) {
  assertIncludes(await theDialog(this), expected);
});

Then("no dialog is open", async function () {
  await this.machine.settle();
  assert.deepEqual(this.window.screen.openDialogs, []);
});

Then("the user has been shown {int} dialog(s)", async function (count) {
  await this.machine.settle();
  assert.equal(this.window.screen.dialogs.length, count);
});

When(/^the user (confirms|declines|cancels|chooses "[^"]*")$/, async function (how) {
  const answers = { confirms: true, declines: false, cancels: undefined };
  (await theDialog(this)).answer(how in answers ? answers[how] : how.slice('chooses "'.length, -1));
  await this.machine.settle();
});

When("the first window's dialog is answered late with yes", function () {
  this.machine.windows[0].screen.dialogs.at(-1).answer(true);
});
