/** Tool calls and their results. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { Given, Then, When } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";
import { assertIncludes, assertSays, meant } from "../support/matching.ts";
import { AGENT, below, namesIn } from "../support/parameters.ts";

const WITH = '(?: as "([^"]*)")?(?: in "([^"]*)")?';

function delegate(world, parent, name, agent_type?, cwd?, prompt = "Do the job.") {
  return world.call(parent, "subagent", { name, prompt, ...(agent_type && { agent_type }), ...(cwd && { cwd }) });
}

async function started(world, parent, name) {
  await world.succeeds();
  await world.openRequest(below(parent, name));
}

async function finish(world, name, text) {
  await started(world, "root", name);
  await world.reply(name, { text });
  await world.nextReport("root", name);
}

When(
  new RegExp(`^(${AGENT}) delegates(?: "([^"]*)")? to (?:"([^"]*)"${WITH}|(".*"|\\d+ agents) in one turn)$`),
  function (parent, task, name, role, cwd, several) {
    const prompt = task ? meant(task) : "Do the job.";
    if (!several) return delegate(this, parent, name, role, cwd, prompt);
    const count = Number.parseInt(several, 10);
    const names = count ? Array.from({ length: count }, (_, at) => `agent-${at + 1}`) : namesIn(several);
    const calls = names.map((each) => ({ name: "subagent", args: { name: each, prompt } }));
    return this.reply(parent, { calls });
  },
);

Given(new RegExp(`^(${AGENT}) has delegated to "([^"]*)"${WITH}$`), async function (parent, name, role, cwd) {
  await delegate(this, parent, name, role, cwd);
  await started(this, parent, name);
});

/** It has answered "The first answer.", and the root has its report. */
Given(new RegExp(`^the root has an idle agent "([^"]*)"${WITH}$`), async function (name, role, cwd) {
  await delegate(this, "root", name, role, cwd);
  await finish(this, name, "The first answer.");
});

/** They are named agent-1, agent-2 and so on. */
Given(
  /^the root has (\d+) (?:more )?(idle|running) agents(, each asked twice)?$/,
  async function (count, state, twice) {
    for (let n = 0; n < count; n++) {
      this.numbered = (this.numbered ?? 0) + 1;
      const name = `agent-${this.numbered}`;
      await delegate(this, "root", name);
      await (state === "idle" ? finish(this, name, "Done.") : started(this, "root", name));
      if (!twice) continue;
      await this.call("root", "ask_subagent", { name, prompt: "Again." });
      await finish(this, name, "Done.");
    }
  },
);

/** After "has asked", the call has succeeded and the agent is calling its model. */
When(new RegExp(`^(${AGENT}) (asks|has asked) "([^"]*)" "(.*)"$`), async function (parent, tense, name, prompt) {
  await this.call(parent, "ask_subagent", { name, prompt });
  if (tense === "has asked") await started(this, parent, name);
});

When("{agent} steers {string} with {string}", function (parent, name, prompt) {
  return this.call(parent, "ask_subagent", { name, prompt, isSteer: true });
});

When("{agent} calls {word} with {json}", function (agent, tool, args) {
  return this.call(agent, tool, args);
});

When("{agent} makes these calls in one turn:", function (agent, table) {
  return this.reply(agent, { calls: table.raw().map(([name, args]) => ({ name, args: JSON.parse(args) })) });
});

When("{agent} runs {string}", function (agent, command) {
  return this.call(agent, "bash", { command });
});

When("the root runs the example {string} in codemode", function (example) {
  return this.call("root", "codemode", { code: fs.readFileSync(join(REPOSITORY, "examples", example), "utf8") });
});

Then("the call succeeds", function () {
  return this.succeeds();
});

Then("the call has not returned", function () {
  assert.equal(this.resultOf(this.calls.at(-1)), undefined);
});

Then(/^the call fails with (\w+)(?: saying (?:"(.*)"|'(.*)'))?$/s, async function (code, phrase, inSingleQuotes) {
  const { isError, text, details } = await this.result();
  if (!isError || !text.startsWith(`${code}: `)) assert.fail(text);
  assertIncludes(details, { ok: false, error: { code } });
  assert(text.startsWith(`${code}: ${details.error.message}`));
  assertSays(text, phrase ?? inSingleQuotes ?? "");
});

Then("the calls end with {list}", async function (expected) {
  const results = await Promise.all(this.calls.map((call) => this.result(call)));
  assert.deepEqual(
    results.map(({ isError, details }) => (isError ? details?.error?.code : "success")),
    expected,
  );
});
