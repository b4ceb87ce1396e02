/** Dialogs, as the root's UI shows them. */
import assert from "node:assert/strict";
import { Then, When } from "@cucumber/cucumber";
import { assertSays } from "../support/matching.ts";

export function theDialog({ screen }) {
  assert.equal(screen.openDialogs.length, 1, "not exactly one dialog is open");
  return screen.openDialogs[0];
}

When("{agent} asks the user to confirm {string}", function (agent, title) {
  return this.call(agent, "ui", { method: "confirm", args: [title, ""] });
});

Then("the user is asked {string}", function (title) {
  assertSays(this.machine.shown(theDialog(this).title), title);
});

Then("no dialog is open", function () {
  assert.deepEqual(this.screen.openDialogs, []);
});

Then("the user has been shown {int} dialog(s)", function (count) {
  assert.equal(this.screen.dialogs.length, count);
});

When(/^the user (confirms|declines|cancels|chooses "[^"]*")$/, function (how) {
  const answers = { confirms: true, declines: false, cancels: undefined };
  theDialog(this).answer(how in answers ? answers[how] : how.slice('chooses "'.length, -1));
});
