/** Reports, as they stand in a parent's conversation and reach its model. */
import assert from "node:assert/strict";
import { Then } from "@cucumber/cucumber";
import { assertIncludes, assertSays } from "../support/matching.ts";
import { AGENT } from "../support/parameters.ts";

/** Each such step is about the next report from that child. */
Then(
  new RegExp(`^(${AGENT}) is given a report from "([^"]*)"(?: saying (?:"(.*)"|'(.*)'))?$`, "s"),
  async function (agent, from, phrase, inSingleQuotes) {
    await this.nextReport(agent, from);
    assertSays(this.report.content, phrase ?? inSingleQuotes ?? "");
    const carries = ({ messages }) => messages.some(({ text }) => this.machine.shown(text) === this.report.content);
    await this.eventually(() => assert(this.requests(agent).some(carries), "no model request carried the report"));
  },
);

Then("a report from {string} is recorded and shown in the root's conversation", async function (from) {
  await this.nextReport("root", from);
  assert.equal(this.report.display, true);
});

Then(
  new RegExp(`^(${AGENT}) has (no|\\d+) reports? from (?:"([^"]*)"|each of its (\\d+) agents)$`),
  function (agent, count, from, all) {
    const names = from ? [from] : Object.keys(this.parentFile(agent).children);
    const counts = names.map((name) => this.reports(agent, name).length);
    assert.deepEqual(counts, Array(all ?? 1).fill(count === "no" ? 0 : Number(count)));
  },
);

/** Any call that answers neither the user nor a tool is one that mail has caused. */
Then("reports have cost the root {int} model call(s)", function (count) {
  const isUnasked = ({ role, text }) => role === "assistant" || (role === "user" && text.startsWith("[Subagent "));
  assert.equal(this.requests("root").filter(({ messages }) => isUnasked(messages.at(-1))).length, count);
});

Then("its outcome is {word}", function (outcome) {
  assert.equal(this.report.details.outcome, outcome);
  assert(this.report.content.split("\n")[0].endsWith(`: ${outcome}`));
});

Then("no result or report shows a session id outside a file path", function () {
  const ids = ["root", ...Object.keys(this.parentFile("root").children)].map((agent) => this.record(agent).sessionId);
  const shown = this.entries(this.history("root")).filter(
    ({ type, message }) => type === "custom_message" || message?.toolCallId,
  );
  const text = JSON.stringify(shown).replace(/\/[^"`]*\.jsonl/g, "");
  assert(shown.length > 2);
  assert.deepEqual(
    ids.filter((id) => text.includes(id)),
    [],
  );
});

Then("other extensions have heard:", function (table) {
  assertIncludes(
    this.machine.heard,
    table.raw().map(([name, data]) => [name, JSON.parse(data)]),
  );
});
