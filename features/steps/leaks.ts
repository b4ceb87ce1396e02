/** What a real Pi still holds, as test/fixtures/census.ts counts it. */
import assert from "node:assert/strict";
import { Given, Then, When } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";

Given("Pi's memory is watched", function () {
  this.machine.sandbox.env.NODE_OPTIONS += " --expose-gc";
  this.machine.sandbox.merge("settings.json", { extensions: [`${REPOSITORY}/test/fixtures/census.ts`] });
});

async function census({ window, screen }) {
  await window.prompt("/census");
  return JSON.parse(screen.notices.at(-1));
}

When("Pi's listeners and timers are counted", async function () {
  this.census = await census(this);
});

Then("Pi holds none of the {int} sessions, and no more listeners or timers", function (sessions) {
  return this.eventually(async () => {
    const now = await census(this);
    assert.deepEqual([now.sessions, now.retained], [sessions, 0]);
    assert(
      now.listeners <= this.census.listeners && now.timers <= this.census.timers,
      JSON.stringify([this.census, now]),
    );
  });
});
