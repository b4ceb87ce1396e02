/** What the fake SDK saw, and what a careless session may do through it. */
import assert from "node:assert/strict";
import { Then, When } from "@cucumber/cucumber";

const NEVER = new AbortController().signal;

function sessionsOf(world, agent) {
  world.existing(agent);
  return world.machine.sessions.filter((session) => session.agent === agent);
}

/** A call that does not come from the model, which can make only those of its own tools. */
function callThrough(world, { agent, link }, name, args) {
  const call = { agent, name, args };
  world.made([call]);
  link.call({ tool: name, args, thinking: "off" }, NEVER).then((result) => Object.assign(call, { result }));
}

Then("{agent} has had {int} session(s) on one history, and holds {int} now", function (agent, total, open) {
  const sessions = sessionsOf(this, agent);
  assert.deepEqual([sessions.length, sessions.filter(({ disposed }) => !disposed).length], [total, open]);
  const histories = new Set(sessions.map(({ spec }) => spec.history.sessionId));
  assert.deepEqual([...histories], total > 0 ? [this.record(agent).sessionId] : []);
});

Then("{agent} has had its shutdown {int} time(s)", function (agent, count) {
  assert.equal(sessionsOf(this, agent).at(-1).shutdowns, count);
});

Then("no steer has reached the SDK", function () {
  assert(this.machine.sessions.every(({ steerCalls }) => steerCalls === 0));
});

/** A notice, a status, an activity, the end of a turn, a dialog, a late yes to its last dialog, and a tool call. */
When("the first session of {agent} uses every callback again", function (agent) {
  const [session] = sessionsOf(this, agent);
  const { link, ui } = session;
  ui.notify("stale notice");
  ui.setStatus("key", "stale status");
  link.progress({ activity: "stale activity" });
  void link.endTurn({ more: false });
  void ui.confirm("stale dialog", "");
  this.machine.windows[0].screen.dialogs.at(-1)?.answer(true);
  callThrough(this, session, "subagent", { name: "stale", prompt: "Go." });
});

When("an extension of {agent} calls {word} with {fields}", function (agent, tool, args) {
  callThrough(this, sessionsOf(this, agent).at(-1), tool, args);
});
