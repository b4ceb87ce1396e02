/** What the fake SDK saw. */
import assert from "node:assert/strict";
import { Then, When } from "@cucumber/cucumber";

const sessionsOf = (world, agent) => world.machine.sessions.filter((session) => session.agent === agent);

Then("{agent} has had {int} session(s) on one history, and holds {int} now", async function (agent, total, open) {
  await this.machine.settle();
  const sessions = sessionsOf(this, agent);
  assert.deepEqual([sessions.length, sessions.filter(({ disposed }) => !disposed).length], [total, open]);
  for (const { spec } of sessions) assert.equal(spec.history.sessionId, this.record(agent).sessionId);
});

Then("no steer has reached the SDK", function () {
  assert(this.machine.sessions.every(({ steerCalls }) => steerCalls === 0));
});

When("the first session of {agent} uses every callback again", async function (agent) {
  const [{ link, ui }] = sessionsOf(this, agent);
  const { signal } = new AbortController();
  ui.notify("stale notice");
  ui.setStatus("key", "stale status");
  link.progress({ activity: "stale activity" });
  assert.deepEqual(await link.endTurn(false), []);
  assert.equal(await ui.confirm("stale dialog", ""), false);
  assert(
    (await link.call({ tool: "subagent", args: { name: "stale", prompt: "Go." }, thinking: "off" }, signal)).isError,
  );
});

When("the session of {agent} reports the activity {string}", function (agent, activity) {
  sessionsOf(this, agent).at(-1).link.progress({ activity });
});

Then("{word} called by {agent} behind its model's back fails with {word}", async function (tool, agent, code) {
  const call = { tool, args: { name: "x", prompt: "Go." }, thinking: "off" };
  const { details } = await sessionsOf(this, agent).at(-1).link.call(call, new AbortController().signal);
  assert.equal(details.error?.code, code);
});

Then("{agent} has had its shutdown {int} time(s)", async function (agent, count) {
  await this.machine.settle();
  assert.equal(sessionsOf(this, agent).at(-1).shutdowns, count);
});

Then("the window has mounted nothing", function () {
  assert.deepEqual(this.window.sdk.sessions, []);
});

When(/^(opening|closing) fails with "([^"]*)"$/, async function (name, message) {
  await this.machine.settle();
  this.pauses.fail(name, new Error(message));
});
