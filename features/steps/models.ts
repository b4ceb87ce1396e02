/** What each agent's model replies, and what it is sent. */
import assert from "node:assert/strict";
import { Given, Then, When } from "@cucumber/cucumber";

const latest = (world, agent) =>
  world.eventually(() => world.model.of(agent).at(-1) ?? assert.fail(`${agent} has not called its model`));

Given("the root is busy", async function () {
  await this.rootIsIdle();
  this.rootInHand = true;
  await this.window.prompt("Think for a while.");
  await this.openRequest("root");
});

When("the root's model answers by itself again", async function () {
  const request = await this.openRequest("root");
  this.rootInHand = false;
  request.reply({ text: "ok" });
});

When("{agent} answers {string}", function (agent, text) {
  return this.reply(agent, { text: text.replaceAll("\\n", "\n") });
});

When("{agent} ends/ended its turn", function (agent) {
  return this.reply(agent, { text: "Waiting for my subagents." });
});

When("{agent} replies {json}", function (agent, reply) {
  return this.reply(agent, reply);
});

When("{agent} answers with {int} lines of {int} characters", function (agent, lines, length) {
  return this.reply(agent, { text: Array(lines).fill("x".repeat(length)).join("\n") });
});

When("these agents answer at the same moment: {}", async function (names) {
  const requests = await Promise.all(JSON.parse(`[${names}]`).map((agent) => this.openRequest(agent)));
  for (const request of requests) request.reply({ text: `Done, says ${request.agent}.` });
});

When("the provider of {agent} fails with {string}", function (agent, error) {
  return this.reply(agent, { error });
});

When("{agent} has written {string} so far", async function (agent, text) {
  (await this.openRequest(agent)).stream(text.replaceAll("\\n", "\n"));
});

Then("{agent} is calling its model", function (agent) {
  return this.openRequest(agent);
});

Then("{agent} is not calling its model", function (agent) {
  return this.eventually(() => assert(!this.model.of(agent).some(({ open }) => open)));
});

Then("{agent} has made {int} model call(s)", async function (agent, count) {
  await this.machine.settle();
  await this.eventually(() => assert.equal(this.model.of(agent).length, count));
});

Then("{agent} uses the model {string} with thinking {word}", async function (agent, model, thinking) {
  const request = await this.openRequest(agent);
  assert.deepEqual([request.model, request.thinking], [model, thinking]);
});

Then("{agent} sends the key {string}", async function (agent, key) {
  assert.equal((await this.openRequest(agent)).apiKey, key);
});

const toolsOf = async (world, agent) => {
  if (agent === "root" && !world.rootInHand) await world.reply("root", { text: "ok" });
  return (agent === "root" ? await latest(world, agent) : await world.openRequest(agent)).tools;
};
const namesOf = async (world, agent) => (await toolsOf(world, agent)).map(({ name }) => name);

Then("the tools of {agent} are exactly {list}", async function (agent, expected) {
  assert.deepEqual((await namesOf(this, agent)).sort(), expected.sort());
});

Then("the tools of {agent} include {list}", async function (agent, expected) {
  const names = await namesOf(this, agent);
  assert.deepEqual(
    expected.filter((name) => !names.includes(name)),
    [],
  );
});

Then("the tools of {agent} exclude {list}", async function (agent, expected) {
  assert.deepEqual(
    (await namesOf(this, agent)).filter((name) => expected.includes(name)),
    [],
  );
});

Then("{word} takes {list} and requires {list}", async function (tool, all, required) {
  const { parameters } = (await toolsOf(this, "root")).find(({ name }) => name === tool);
  assert.deepEqual([Object.keys(parameters.properties), parameters.required ?? []], [all, required]);
});

Then("{agent} has always been sent the same system prompt and tools", async function (agent) {
  const sent = this.model.of(agent).map(({ system, tools }) => JSON.stringify([system, tools]));
  assert(sent.length > 1);
  assert.equal(new Set(sent).size, 1);
});

Then("in the root's requests each tool call is directly followed by its result", function () {
  for (const { messages } of this.model.of("root")) {
    for (const [at, { calls = [] }] of messages.entries()) {
      assert.deepEqual(
        messages.slice(at + 1, at + 1 + calls.length).map(({ role }) => role),
        calls.map(() => "tool"),
      );
    }
  }
});

Then("the extension adds at most {int} characters to a root request", async function (limit) {
  const size = async () => {
    await this.reply("root", { text: "ok" });
    const { system, body } = this.model.of("root").at(-1);
    return system.length + JSON.stringify(body.tools).length;
  };
  const withIt = await size();
  this.machine.sandbox.merge("settings.json", { packages: [] });
  this.window = await this.machine.open({ args: [] });
  const added = withIt - (await size());
  assert(added > 0 && added <= limit, `it adds ${added}`);
});

Then("the root's reply is recorded", function () {
  return this.eventually(() => assert.match(this.entries("root").at(-1).message.stopReason, /stop|error/));
});

Then("the only tool call sent for {agent} is {word}, followed by its result", async function (agent, tool) {
  const { messages } = await this.openRequest(agent);
  const parts = messages.flatMap(({ role, calls = [] }) => (role === "tool" ? "result" : calls));
  assert.deepEqual(parts, [tool, "result"]);
});

Given("the model {string} has room for {int} tokens", function (id, contextWindow) {
  this.machine.sandbox.changeModels((models) =>
    models.map((model) => (model.id === id ? { ...model, contextWindow } : model)),
  );
});
