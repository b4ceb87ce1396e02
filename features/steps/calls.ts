/** Tool calls and their results. */
import assert from "node:assert/strict";
import { Given, Then, When } from "@cucumber/cucumber";
import { assertIncludes, assertSays } from "../support/matching.ts";
import { AGENT } from "../support/parameters.ts";

const below = (parent, name) => (parent === "root" ? name : `${parent} > ${name}`);
const WITH = '(?: as "([^"]*)")?(?: in "([^"]*)")?';

function delegate(world, parent, name, agent_type, cwd, prompt = "Do the job.") {
  return world.call(parent, "subagent", { name, prompt, ...(agent_type && { agent_type }), ...(cwd && { cwd }) });
}

async function started(world, parent, name) {
  await world.succeeds();
  await world.openRequest(below(parent, name));
  if (parent === "root" && !world.rootInHand) await world.rootIsIdle();
}

When(new RegExp(`^(${AGENT}) delegates(?: "([^"]*)")? to "([^"]*)"${WITH}$`), function (parent, task, name, role, cwd) {
  return delegate(this, parent, name, role, cwd, task?.replaceAll("\\n", "\n"));
});

Given(new RegExp(`^(${AGENT}) has delegated to "([^"]*)"${WITH}$`), async function (parent, name, role, cwd) {
  await delegate(this, parent, name, role, cwd);
  await started(this, parent, name);
});

Given(new RegExp(`^the root has an idle agent "([^"]*)"${WITH}$`), async function (name, role, cwd) {
  await delegate(this, "root", name, role, cwd);
  await started(this, "root", name);
  await this.reply(name, { text: "The first answer." });
  await this.eventually(() => assert.equal(this.reports("root", name).length, 1));
  [this.report] = this.reports("root", name);
  await this.rootIsIdle();
});

Given("the root has {int} idle agents", async function (count) {
  for (let n = 1; n <= count; n++) {
    await delegate(this, "root", `agent-${n}`);
    await this.reply(`agent-${n}`, { text: "Done." });
  }
});

Given("the root has {int} running agents", async function (count) {
  for (let n = 1; n <= count; n++) {
    await delegate(this, "root", `agent-${n}`);
    await started(this, "root", `agent-${n}`);
  }
});

When("{agent} asks {string} {string}", function (parent, name, prompt) {
  return this.call(parent, "ask_subagent", { name, prompt });
});

Given("{agent} has asked {string} {string}", async function (parent, name, prompt) {
  await this.call(parent, "ask_subagent", { name, prompt });
  await started(this, parent, name);
});

When("{agent} steers {string} with {string}", function (parent, name, prompt) {
  return this.call(parent, "ask_subagent", { name, prompt, isSteer: true });
});

When("{agent} calls {word} with {json}", function (agent, tool, args) {
  return this.call(agent, tool, args);
});

When("{agent} calls {word} with a {word} of {int} characters", function (agent, tool, key, length) {
  return this.call(agent, tool, { name: "a", prompt: "Go.", [key]: "x".repeat(length) });
});

When("{agent} makes these calls in one turn:", function (agent, table) {
  return this.reply(agent, { calls: table.raw().map(([name, args]) => ({ name, args: JSON.parse(args) })) });
});

When("{agent} runs {string}", function (agent, command) {
  return this.call(agent, "bash", { command });
});

Then("the call succeeds", function () {
  return this.succeeds();
});

Then("the call has not returned", async function () {
  await this.machine.settle();
  assert.equal(this.resultOf(this.calls.at(-1)), undefined);
});

async function fails(world, code, phrase = "") {
  const { isError, text, details } = await world.result();
  assert(isError && text.startsWith(`${code}: `), text);
  assertIncludes(details, { ok: false, error: { code } });
  assert(text.startsWith(`${code}: ${details.error.message}`));
  assertSays(text, phrase);
}

Then("the call fails with {word}", function (code) {
  return fails(this, code);
});

Then("the call fails with {word} saying {string}", function (code, phrase) {
  return fails(this, code, phrase);
});

Then("the calls end with {list}", async function (expected) {
  const results = await Promise.all(this.calls.map((call) => this.result(call)));
  assert.deepEqual(
    results.map(({ details }) => details.error?.code ?? "success"),
    expected,
  );
});

Then("the result's details include {json}", async function (expected) {
  assertIncludes((await this.result()).details, expected);
});

Then("the result's details are:", async function (json) {
  assert.deepEqual((await this.result()).details, JSON.parse(json));
});

When("the root creates and asks {int} more agents, one after another", async function (count) {
  const { script } = this.model;
  this.model.script = (request) => (request.agent === "root" ? script(request) : { text: "Done." });
  for (let n = 0; n < count; n++) {
    const name = `agent-${this.allCalls.length}`;
    for (const [done, tool] of ["subagent", "ask_subagent"].entries()) {
      await this.call("root", tool, { name, prompt: "Go." });
      await this.eventually(() => assert.equal(this.reports("root", name).length, done + 1));
    }
  }
  await this.rootIsIdle();
});
