/** What each agent's model replies, and what it is sent. */
import assert from "node:assert/strict";
import { Given, Then, When } from "@cucumber/cucumber";
import { SIGNATURE } from "../../test/support/wire/common.ts";
import { FORMATS } from "../../test/support/wire/formats.ts";
import { meant, repeated } from "../support/matching.ts";
import { AGENT, namesIn } from "../support/parameters.ts";

Given("the root is busy", async function () {
  await this.takeRootInHand("Think for a while.");
  await this.openRequest("root");
});

When("the root's model answers by itself again", async function () {
  const request = await this.openRequest("root");
  this.rootInHand = false;
  request.reply({ text: "ok" });
});

When("{agent} answers {string}", function (agent, text) {
  return this.reply(agent, { text: meant(text) });
});

When(new RegExp(`^(${AGENT}) (?:replies (\\{.*\\})|(?:ends|ended) its turn)$`), function (agent, reply) {
  return this.reply(agent, reply ? JSON.parse(repeated(reply)) : { text: "Waiting for my subagents." });
});

When(/^these agents answer (?:at the same moment|"(.*)" one after the other): (".*")$/, async function (text, names) {
  if (text) for (const agent of namesIn(names)) await this.reply(agent, { text: meant(text) });
  else {
    const requests = await Promise.all(namesIn(names).map((agent) => this.openRequest(agent)));
    for (const request of requests) request.reply({ text: `Done, says ${request.agent}.` });
  }
});

When(
  new RegExp(
    `^the provider of (${AGENT}) fails with (?:(?:status (\\d+) and )?"(.*)"|a (rate|usage) limit(?: for (\\d+) seconds)?)$`,
  ),
  function (agent, status, error, limit, seconds) {
    return this.reply(agent, limit ? { limit, seconds: seconds ?? undefined } : { error, status: status ?? undefined });
  },
);

When(/^the quota of "(\w+)" (?:is (spent)(?: for (\d+) seconds)?|resets)$/, function (model, spent, seconds) {
  this.model.spent.set(model, spent ? { limit: "usage", seconds: seconds ?? undefined } : undefined);
});

/** Whichever agents have a request open, the earliest first. */
When("{int} agent(s) answer(s) {string}", async function (count, text) {
  for (let n = 0; n < count; n++) {
    const { agent } = await this.eventually(() => this.model.open[0] ?? assert.fail(`only ${n} called their model`));
    await this.reply(agent, { text });
  }
});

Then(/^the provider (?:is serving|has (refused)) (\d+) requests?$/, function (refused, count) {
  const requests = refused ? this.model.requests.filter(({ limit }) => limit) : this.model.open;
  assert.equal(requests.length, count);
});

When(
  new RegExp(`^(${AGENT}) has written (?:"(.*)"|(?:a call that delegates|calls that delegate) to (".*")) so far$`),
  async function (agent, text, names) {
    const { stream } = await this.openRequest(agent);
    if (text) stream(meant(text));
    for (const name of namesIn(names ?? '""').filter(Boolean))
      stream({ name: "subagent", json: JSON.stringify({ name, prompt: "Do the job." }) });
  },
);

// Pi may ask for a summary in two parts.
When("the compaction ends", function () {
  const { script } = this.model;
  this.model.script = (request) => (request.agent === "summarizer" ? { text: "A summary." } : script(request));
  return this.reply("summarizer", { text: "A summary." });
});

Then(new RegExp(`^(${AGENT}) is (not )?calling its model$`), function (agent, not) {
  assert.equal(
    this.requests(agent).some(({ open }) => open),
    !not,
  );
});

Then("{agent} has made {int} model call(s)", function (agent, count) {
  assert.equal(this.requests(agent).length, count);
});

Then("{agent} uses the model {string} with thinking {word}", function (agent, model, thinking) {
  const request = this.lastRequest(agent);
  assert.deepEqual([request.model, request.thinking], [model, thinking]);
});

Then("{agent} sends the key {string}", function (agent, key) {
  assert.equal(this.lastRequest(agent).apiKey, key);
});

Then(new RegExp(`^the tools of (${AGENT}) (are exactly|include|exclude) (.+)$`), function (agent, how, list) {
  const listed = list === "nothing" ? [] : list.split(", ").sort();
  const names = this.lastRequest(agent).tools.map(({ name }) => name);
  const found = how === "are exactly" ? names : names.filter((name) => listed.includes(name));
  assert.deepEqual(found.sort(), how === "exclude" ? [] : listed);
});

Then("{word} takes {list} and requires {list}", function (tool, all, required) {
  const { parameters } = this.lastRequest("root").tools.find(({ name }) => name === tool);
  assert.deepEqual([Object.keys(parameters.properties), parameters.required ?? []], [all, required]);
});

Then(
  new RegExp(
    `^(${AGENT})(?: has| and "([^"]*)" have) always been sent the same system prompt(?: and tools|, tools and cache key)$`,
  ),
  function (agent, other) {
    const requests = [agent, other].filter(Boolean).map((name) => this.requests(name));
    const sent = requests
      .flat()
      .map(({ system, tools, body }) => JSON.stringify([system, tools, body?.tools, body?.prompt_cache_key]));
    assert(sent.length > 1 && requests.every(({ length }) => length > 0));
    assert.equal(new Set(sent).size, 1);
  },
);

function firstAndParentsLast(world, agent) {
  const [first] = world.requests(agent);
  const parent = agent.split(" > ").slice(0, -1).join(" > ") || "root";
  const earlier = world.model.requests.slice(0, world.model.requests.indexOf(first));
  // The parent's next request can come before the fork's first.
  const isNext = ({ messages }) => messages.at(-1).text.includes(`Task submitted to "${agent.split(" > ").at(-1)}"`);
  return [first, earlier.findLast((request) => request.agent === parent && !isNext(request))];
}

Then("at least {int}% of the first request of {agent} is its parent's last", function (percent, agent) {
  const [first, last] = firstAndParentsLast(this, agent).map(({ api, body, tools, system }) =>
    [body.prompt_cache_key, body.tools ?? tools, system, ...FORMATS[api].items(body)].map((part) =>
      JSON.stringify(part),
    ),
  );
  assert.deepEqual(first.slice(0, last.length), last);
  const share = (100 * last.join("").length) / first.join("").length;
  assert.ok(share >= percent, `only ${share}%`);
});

Then("{agent} is sent the signed thinking of {int} reply/replies", function (agent, count) {
  assert.equal(JSON.stringify(this.lastRequest(agent).body).match(SIGNATURE)?.length ?? 0, count);
});

Then("the tool calls sent for {agent} are {list}, each directly followed by its result", function (agent, tools) {
  const { messages } = this.lastRequest(agent);
  assert.deepEqual(
    messages.flatMap(({ calls = [] }) => calls),
    tools,
  );
  for (const [at, { calls = [] }] of messages.entries()) {
    assert.deepEqual(
      messages.slice(at + 1, at + 1 + calls.length).map(({ role }) => role),
      calls.map(() => "tool"),
    );
  }
});

Then("the first window's request has at most {int} characters more than the second's", function (limit) {
  const sizes = this.requests("root").map(({ system, body }) => system.length + JSON.stringify(body.tools).length);
  assert.equal(sizes.length, 2);
  const added = sizes[0] - sizes[1];
  assert(added > 0 && added <= limit, `it has ${added} more`);
});
