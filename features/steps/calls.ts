/** Tool calls and their results. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { Given, Then, When } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";
import { assertIncludes, assertSays, meant } from "../support/matching.ts";
import { AGENT, below, FIELDS, fieldsIn, namesIn, TEXT, textsIn } from "../support/parameters.ts";

const WITH = '(?: as "([^"]*)")?(?: in "([^"]*)")?';

function delegate(world, parent, name, agent_type?, cwd?, prompt = "Do the job.", more = {}) {
  return world.call(parent, "subagent", {
    name,
    prompt,
    ...(agent_type && { agent_type }),
    ...(cwd && { cwd }),
    ...more,
  });
}

const unquoted = (text) => text.slice(1, -1).replace(/\\(["'])/g, "$1");

async function started(world, parent, name) {
  await world.succeeds();
  await world.openRequest(below(parent, name));
}

async function finish(world, name, text) {
  await world.reply(name, { text });
  await world.nextReport("root", name);
}

When(
  new RegExp(
    `^(${AGENT}) delegates(?: "([^"]*)")? to (?:"([^"]*)"${WITH}(?: with (${FIELDS}))?( and waits)?|(".*"|\\d+ agents) in one turn)$`,
  ),
  function (parent, task, name, role, cwd, fields, waits, several) {
    const more = { ...fields, ...(waits && { wait: true }) };
    const prompt = task ? meant(task) : "Do the job.";
    if (!several) return delegate(this, parent, name, role, cwd, prompt, more);
    const count = Number.parseInt(several, 10);
    const names = count ? Array.from({ length: count }, (_, at) => `agent-${at + 1}`) : namesIn(several);
    const calls = names.map((each) => ({ name: "subagent", args: { name: each, prompt } }));
    return this.reply(parent, { calls });
  },
);

Given(
  new RegExp(`^(${AGENT}) has delegated to ("[^"]*"(?: and "[^"]*")?)${WITH}$`),
  async function (parent, names, role, cwd) {
    for (const name of namesIn(names)) {
      await delegate(this, parent, name, role, cwd);
      await started(this, parent, name);
    }
  },
);

/** It has answered, and the root has its report. */
When("{string} has reported {string}", function (name, text) {
  return finish(this, name, meant(text));
});

/** It has answered "The first answer.", and the root has its report. */
Given(new RegExp(`^the root has an idle agent "([^"]*)"${WITH}$`), async function (name, role, cwd) {
  await delegate(this, "root", name, role, cwd);
  await started(this, "root", name);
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
      await started(this, "root", name);
      if (state === "idle") await finish(this, name, "Done.");
      if (!twice) continue;
      await this.call("root", "ask_subagent", { name, prompt: "Again." });
      await started(this, "root", name);
      await finish(this, name, "Done.");
    }
  },
);

/** After "has asked", the call has succeeded and the agent is calling its model. */
When(new RegExp(`^(${AGENT}) (asks|has asked) "([^"]*)" "(.*)"$`), async function (parent, tense, name, prompt) {
  await this.call(parent, "ask_subagent", { name, prompt });
  if (tense === "has asked") await started(this, parent, name);
});

/** The words for each tool call. `Q` is a text in quotes, and `FIELDS` are further arguments. */
const ACTIONS = {
  "steers Q with Q( and FIELDS)": (name, prompt) => ["ask_subagent", { name, prompt, isSteer: true }],
  "stops Q": (name) => ["stop_subagent", { name }],
  "stops and removes Q": (name) => ["stop_subagent", { name, remove: true }],
  "merges Q": (name) => ["merge_subagent", { name }],
  "waits for its subagents( with FIELDS)": () => ["wait_subagents", {}],
  "lists its subagents": () => ["list_subagents", {}],
  "sends its parent Q": (message) => ["message_parent", { message }],
  "writes Q to the file Q": (content, path) => ["write", { path, content }],
  "submits FIELDS": () => ["submit_result", {}],
  "calls WORD( with FIELDS)": (tool) => [tool, {}],
};

const patternOf = (phrase) =>
  phrase
    .replace(/\((.*)\)/, "(?:$1)?")
    .replaceAll("Q", `(${TEXT})`)
    .replace("WORD", "([\\w-]+)")
    .replace("FIELDS", () => `(?<fields>${FIELDS})`);

function callOf(action) {
  for (const [phrase, make] of Object.entries(ACTIONS)) {
    const match = new RegExp(`^${patternOf(phrase)}$`).exec(action);
    if (!match) continue;
    const [name, args] = make(...match.slice(1).map((part) => (part?.startsWith('"') ? textsIn(part)[0] : part)));
    return { name, args: { ...args, ...fieldsIn(match.groups?.fields) } };
  }
}

const ACTION = Object.keys(ACTIONS)
  .map((phrase) => patternOf(phrase).replace(/\((?:\?<fields>|(?!\?))/g, "(?:"))
  .join("|");

When(
  new RegExp(`^(${AGENT}) (?:says "(.*)" and )?(?:runs (".*?"|'.*?')(?: and answers "([^"]*)")?|(${ACTION}))$`),
  async function (agent, text, command, answer, action) {
    const call = action ? callOf(action) : { name: "bash", args: { command: unquoted(command) } };
    await (text ? this.reply(agent, { text: meant(text), calls: [call] }) : this.call(agent, call.name, call.args));
    if (answer) await this.reply(agent, { text: meant(answer) });
  },
);

When("{agent} makes these calls in one turn:", function (agent, table) {
  return this.reply(agent, { calls: table.raw().map(([name, args]) => ({ name, args: JSON.parse(args) })) });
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
