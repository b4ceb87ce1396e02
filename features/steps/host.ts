/** The user, their Pi, pauses and time. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { Given, Then, When } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";
import { HeadlessWindow } from "../support/real-machine.ts";

const probe = fs.readFileSync(new URL("../../test/fixtures/probe.ts", import.meta.url));

Given("Pi is started with {string}", function (args) {
  this.args.push(...args.split(" "));
});

Given("Pi is started in {string}", function (cwd) {
  this.machine.fs.mkdirSync(this.machine.actual(cwd), { recursive: true });
  this.machine.cwd = cwd;
});

// The fake SDK has the probe's pauses, hook and tools built in.
Given("the probe extension is installed", function () {
  this.write("/home/user/.pi/agent/extensions/probe.ts", probe);
});

When("Pi starts", function () {
  return this.pi();
});

When("the user runs pi with {string} and a prompt", async function (args) {
  this.rootInHand = true;
  this.window = await this.machine.open({ args: [...this.args, ...args.split(" "), "Do it."], kind: HeadlessWindow });
});

When("the user writes {string}", async function (text) {
  await (await this.pi()).prompt(text);
  await this.machine.settle();
});

When("the user presses Esc", function () {
  this.rootInHand = false;
  return this.window.escape();
});

When("the user starts to press Esc", function () {
  void this.window.escape();
});

When("the user switches to the model {string} with thinking {word}", async function (model, thinking) {
  await this.rootIsIdle();
  await this.window.use(model, thinking);
});

When("the user starts a compaction", async function () {
  await this.rootIsIdle();
  this.window.pi.write({ type: "compact" });
  await this.openRequest("summarizer");
});

When("the compaction ends", function () {
  const { script } = this.model;
  this.model.script = (request) => (request.agent === "summarizer" ? { text: "A summary." } : script(request));
  return this.reply("summarizer", { text: "A summary." });
});

When("the user quits", function () {
  this.rootInHand = false;
  return this.window.quit();
});

When("the user starts to quit", function () {
  this.quitting = this.window.quit();
});

Then("Pi has not ended yet", async function () {
  await this.machine.settle();
  assert(!this.window.ended);
});

Then("Pi ends", function () {
  return this.quitting;
});

When("Pi is killed", function () {
  this.rootInHand = false;
  return this.window.kill();
});

When("Pi is sent {word}", function (signal) {
  this.window.pi.child.kill(signal);
});

Then("Pi exits with status {int}", async function (code) {
  assert.equal((await this.window.pi.exited).code, code, this.window.pi.stderr);
});

async function openAgain(world, session?) {
  world.rootInHand = false;
  world.window = await world.machine.open({ args: world.args, kind: world.kind, session });
}

When("the user resumes the session", function () {
  return openAgain(this, this.window.session);
});

When("the user opens the same session in a second window", function () {
  return openAgain(this, this.window.session);
});

When("the user opens another session in a second window", function () {
  return openAgain(this);
});

When(/^the user turns to the (first|second) window$/, function (which) {
  this.window = this.machine.windows[which === "first" ? 0 : 1];
});

When(/^the user (starts a new session|clones the session|forks the session)$/, async function (what) {
  this.rootInHand = false;
  this.previousSession = this.window.session;
  if (!this.parameters.real) return this.window.quit().then(() => openAgain(this));
  const { pi } = this.window;
  if (what.startsWith("forks")) await pi.send("fork", (await pi.send("get_fork_messages")).messages.at(-1));
  else await pi.send(what.startsWith("clones") ? "clone" : "new_session");
  await this.window.ready();
});

const PAUSE = "(opening|closing|saving|input|work|a child's settling|the root's settling)";

Given(new RegExp(`^${PAUSE} is paused$`), async function (name) {
  await this.machine.settle();
  this.pauses.pause(name);
});

Then(new RegExp(`^(?:(\\d+) agents have|something has) reached ${PAUSE}$`), function (count, name) {
  return this.eventually(() => assert(this.pauses.waitingAt(name) >= (count ?? 1), `nothing waits at ${name}`));
});

When(new RegExp(`^${PAUSE} resumes$`), function (name) {
  this.pauses.resume(name);
  return this.machine.settle();
});

When("{float} second(s) pass(es)", function (seconds) {
  return this.machine.clock.advance(seconds * 1000);
});

Given("closing is paused for {agent}", function (agent) {
  this.pauses.pause(`closing ${agent}`);
});

When("the run of {agent} is aborted from within", function (agent) {
  return this.reply(agent, { text: "[abort]" });
});

Given("Pi loads this package with -e", function () {
  this.machine.fs.symlinkSync(REPOSITORY, this.machine.actual("/work/package"));
  this.args.push("-e", "/work/package");
});
