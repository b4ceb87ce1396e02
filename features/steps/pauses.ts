/** Races and time. Code that reaches a paused point waits there until a step resumes it. */
import assert from "node:assert/strict";
import { Given, Then, When } from "@cucumber/cucumber";

const PAUSE =
  "(opening|preparing|verifying|closing|committing|landing|saving|writing|reading|input|work|settling|the root's settling|a listener|reloading|refreshing)";
/** Only closing and settling can be paused for one agent, and the reading of a history must be. */
const FOR = '(?: for "([^"]*)")?';

const pointOf = (world, name, agent) => (agent ? `${name} ${world.existing(agent)}` : name);

Given(new RegExp(`^${PAUSE} is paused${FOR}$`), function (name, agent) {
  this.pauses.pause(pointOf(this, name, agent));
});

Then(new RegExp(`^(?:(\\d+) agents have|something has) reached ${PAUSE}$`), function (count, name) {
  assert(this.pauses.waitingAt(name) >= (count ?? 1), `too few wait at ${name}`);
});

When(new RegExp(`^${PAUSE} resumes${FOR}$`), function (name, agent) {
  this.pauses.resume(pointOf(this, name, agent));
});

When(new RegExp(`^${PAUSE} fails with "([^"]*)"$`), function (name, message) {
  this.pauses.fail(name, new Error(message));
});

When("{float} second(s) pass(es)", function (seconds) {
  return this.machine.clock.advance(seconds * 1000);
});
