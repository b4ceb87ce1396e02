/** The person's controls, where no terminal is needed to see them. */
import assert from "node:assert/strict";
import { Given, Then, When } from "@cucumber/cucumber";
import { assertIncludes, assertSays } from "../support/matching.ts";

When("the user says {string} in the window of {agent}", async function (text, agent) {
  this.refusal = await this.window.engine.controls.say(agent.split(" > "), text).then(
    () => "",
    ({ message }) => message,
  );
});

Then("the user's message is refused with {string}", function (phrase) {
  assertSays(this.refusal, phrase);
});

Given("the user is at a terminal", function () {
  this.machine.mode = "tui";
});

When("the user presses a key", function () {
  for (const listener of this.window.screen.keyListeners) listener("k");
});

// The real Pi's clock needs no help.
When(/^(?:the dialog times out|the millisecond passes)$/, function () {
  return this.machine.clock?.advance(1);
});

Then("the children add {int} cents to Pi's totals, if this Pi can record that", async function (cents) {
  await this.rootIsIdle();
  const { pi } = this.window;
  const added = this.parameters.real
    ? (await pi.send("get_session_stats")).cost - 0.01 * this.model.of("root").length
    : pi.usage.reduce((sum, { usage }) => sum + usage.cost.total, 0);
  const records = !this.parameters.real || process.env.PI_UNDER_TEST !== "baseline";
  assert.equal(Math.abs(Math.round(added * 100)), records ? cents : 0);
});

Given("another extension listens for lifecycle events", async function () {
  const { pi } = await this.pi();
  this.heard = [];
  for (const name of ["subagents:started", "subagents:finished"])
    pi.events.on(name, (data) => this.heard.push([name, data]));
});

Then("it has heard:", function (table) {
  assertIncludes(
    this.heard,
    table.raw().map(([name, data]) => [name, JSON.parse(data)]),
  );
});

function storeFiles({ machine: { fs, agentDir } }) {
  const under = (path) =>
    fs.lstatSync(path).isDirectory()
      ? [path, ...fs.readdirSync(path).flatMap((name) => under(`${path}/${name}`))]
      : [`${path}: ${fs.readFileSync(path, "utf8")}`];
  return under(`${agentDir}/subagents`);
}

When("the store's files are noted", function () {
  this.storeFiles = storeFiles(this);
});

Then("the store's files are as they were", function () {
  assert.deepEqual(storeFiles(this), this.storeFiles);
});

Given("the history of {agent} gains {int} messages", function (agent, count) {
  const entries = this.entries(agent);
  const reply = entries.findLast(({ message }) => message?.role === "assistant");
  const lines = Array.from({ length: count }, (_, at) => {
    const content = [{ type: "text", text: `Message ${at + 1}` }];
    const message = at % 2 ? { ...reply.message, content } : { role: "user", content, timestamp: 0 };
    return `${JSON.stringify({ ...reply, id: `m${at}`, parentId: at ? `m${at - 1}` : entries.at(-1).id, message })}\n`;
  });
  this.machine.fs.appendFileSync(this.record(agent).sessionFile, lines.join(""));
});
