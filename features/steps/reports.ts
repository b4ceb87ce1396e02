/** Reports, as they stand in a parent's conversation and reach its model. */
import assert from "node:assert/strict";
import { Then } from "@cucumber/cucumber";
import { assertIncludes, assertSays } from "../support/matching.ts";

const isReport = ({ role, text }) => role === "user" && text.startsWith("[Subagent report");

/** Takes the oldest report from that child which no step has looked at yet. */
async function next(world, agent, from, phrase = "") {
  world.reportsSeen ??= new Set();
  world.report = await world.eventually(() => {
    const unseen = world.reports(agent, from).filter(({ id }) => !world.reportsSeen.has(id));
    const report = unseen.find(({ details }) => details.result !== "The first answer.");
    assert(report, `${agent} has no new report from ${from}`);
    return report;
  });
  world.reportsSeen.add(world.report.id);
  assertSays(world.report.content, phrase);
}

async function given(world, agent, from, phrase?) {
  await next(world, agent, from, phrase);
  const carries = ({ messages }) => messages.some(({ text }) => world.machine.shown(text) === world.report.content);
  await world.eventually(() => assert(world.model.of(agent).some(carries), "no model request carried the report"));
}

Then("{agent} is given a report from {string}", function (agent, from) {
  return given(this, agent, from);
});

Then("{agent} is given a report from {string} saying {string}", function (agent, from, phrase) {
  return given(this, agent, from, phrase);
});

Then("a report from {string} is recorded and shown in the root's conversation", async function (from) {
  await next(this, "root", from);
  assert.equal(this.report.display, true);
});

Then("{agent} has no report from {string}", async function (agent, from) {
  await this.machine.settle();
  assert.deepEqual(this.reports(agent, from), []);
});

Then("{agent} has {int} report(s) from {string}", async function (agent, count, from) {
  await this.machine.settle();
  await this.eventually(() => assert.equal(this.reports(agent, from).length, count));
});

Then("reports have cost the root {int} model call(s)", async function (count) {
  await this.machine.settle();
  if (!this.rootInHand) await this.rootIsIdle();
  await this.eventually(() =>
    assert.equal(this.model.of("root").filter(({ messages }) => isReport(messages.at(-1))).length, count),
  );
});

Then("its outcome is {word}", function (outcome) {
  assert.equal(this.report.details.outcome, outcome);
  assert(this.report.content.split("\n")[0].endsWith(`: ${outcome}`));
});

Then("the report's details include {json}", function (expected) {
  assertIncludes(this.report.details, expected);
});

Then("the report reads:", function (expected) {
  const { content, details } = this.report;
  assert.equal(details.sessionFile, this.machine.shown(this.record(details.name).sessionFile));
  assert.equal(content.replace(details.sessionFile, "<history>"), expected);
});

Then("the report has under {int} characters, and its details all {int}", function (limit, whole) {
  assert(this.report.content.length < limit);
  assert.equal(this.report.details.result.length, whole);
});

Then("no result or report shows a session id outside a file path", function () {
  const ids = ["root", ...Object.keys(this.parentFile("root").children)].map((agent) => this.record(agent).sessionId);
  const shown = this.entries("root").filter(({ type, message }) => type === "custom_message" || message?.toolCallId);
  const text = JSON.stringify(shown).replace(/\/[^"`]*\.jsonl/g, "");
  assert(shown.length > 2);
  assert.deepEqual(
    ids.filter((id) => text.includes(id)),
    [],
  );
});

Then("the previous session holds a report from {string} alone", function (from) {
  const reports = this.entries("root", this.previousSession.sessionFile).filter(
    ({ type }) => type === "custom_message",
  );
  assert.deepEqual(
    reports.map(({ details }) => details.name),
    [from],
  );
});
