/** The user and their Pi: starting it, writing to it, and leaving. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { Given, Then, When } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";
import { textOf } from "../../test/support/wire/common.ts";
import { meant } from "../support/matching.ts";
import { HeadlessWindow } from "../support/real-machine.ts";

Given(/^Pi is started (?:with "(.*)"|in "(.*)")$/, function (args, cwd) {
  if (args) return void this.args.push(...args.split(" "));
  this.machine.fs.mkdirSync(this.machine.actual(cwd), { recursive: true });
  this.machine.cwd = cwd;
});

When("Pi starts", function () {
  return this.pi();
});

When(
  /^the user runs pi with "([^"]*)" and (?:a prompt|the prompt "([^"]*)")( in the same session)?$/,
  function (args, prompt, same) {
    this.rootInHand = true;
    const session = same ? this.window.session : undefined;
    return this.open({ args: [...args.split(" "), prompt ?? "Do it."], kind: HeadlessWindow, session });
  },
);

When("the user writes {string}", async function (text) {
  await (await this.pi()).prompt(meant(text));
});

When("the user says {string} in the window of {agent}", function (text, agent) {
  this.window.attachment.controls.say(this.existing(agent).split(" > "), text).catch(({ message }) => {
    this.windowRefusals.push(message);
  });
});

// The abort may wait at a pause that a later step resumes.
When("the user presses Esc", function () {
  this.rootInHand = false;
  void this.window.escape();
});

When("the user switches to the model {string} with thinking {word}", async function (model, thinking) {
  await (await this.pi()).use(model, thinking);
});

When("the user starts a compaction", function () {
  this.rootInHand = false;
  void this.window.compact();
});

When(/^the user (quits|closes the terminal)$/, function (how) {
  this.rootInHand = false;
  return how === "quits" ? this.window.quit() : this.window.hangUp();
});

// Each may wait at a pause or a dialog that a later step ends.
When(/^the user starts to (quit|reload|change session|stop every agent)$/, function (what) {
  if (what === "change session") void this.window.switchTo(this.machine.newSession?.());
  else if (what === "stop every agent") this.window.prompt("/agents stop all").catch(() => undefined);
  else void this.window[what]();
});

Given("an update that cannot take over running agents is installed", function () {
  this.machine.update(this.window);
});

Then(/^Pi has (not )?ended$/, function (not) {
  assert.equal(Boolean(this.window.ended), !not);
});

When(/^(the detached )?Pi is killed$/, function (detached) {
  if (detached) return void this.machine.detached[0].kill();
  this.rootInHand = false;
  return this.window.kill();
});

When("Pi is sent {word}", function (signal) {
  this.window.pi.child.kill(signal);
});

Then("Pi exits with status {int}", function (code) {
  if (this.window.exitsWith) return this.window.exitsWith(code);
  const { pi } = this.window;
  return this.eventually(() => assert.equal(pi.exit?.code, code, pi.stderr));
});

/** A fixture's paths start with /home and /work. Moving them changes the names of its parent files. */
function install(world, fixture) {
  const source = join(REPOSITORY, "test/fixtures", fixture);
  let session;
  for (const file of fs.readdirSync(source, { recursive: true }).filter((name) => /\.jsonl?$/.test(name))) {
    const content = fs.readFileSync(join(source, file), "utf8");
    let path = file;
    if (file.endsWith(".json")) {
      const { root, owner } = JSON.parse(world.machine.actual(content));
      const key = createHash("sha256").update(`${owner.sessionId}\0${owner.sessionFile}`).digest("hex").slice(0, 32);
      if (world.parameters.real) path = `subagents/sessions/${key}.json`;
      session = root;
    }
    world.write(`/home/user/.pi/agent/${path}`, content);
  }
  return session;
}

When(
  /^(the user quits and|Pi is killed and the user|the user) resumes the (previous )?session(?: that test\/fixtures\/(\S+) holds)?$/,
  async function (first, previous, fixture) {
    this.rootInHand = false;
    if (first !== "the user") await (first.includes("quits") ? this.window.quit() : this.window.kill());
    const session = previous ? this.previousSession : this.window?.session;
    return this.open({ session: fixture ? install(this, fixture) : session });
  },
);

When(
  /^the user opens (?:(the same session)|another session|the history of "([^"]*)"|"pi ([^"]*)") in a second window$/,
  function (same, agent, args) {
    this.rootInHand = false;
    const owner = same ? "root" : agent;
    return this.open({ session: owner ? this.record(owner) : undefined, args: args?.split(" ") });
  },
);

When(/^the user turns to the (first|second) window$/, function (which) {
  this.window = this.machine.windows[which === "first" ? 0 : 1];
});

When(
  /^the user (starts a new session|returns to the previous session|switches to the session that is open)$/,
  function (what) {
    const { window, previousSession, machine } = this;
    this.rootInHand = false;
    this.previousSession = window.session;
    const targets = {
      starts: () => machine.newSession?.(),
      returns: () => previousSession,
      switches: () => window.session,
    };
    return window.switchTo(targets[what.split(" ")[0]]());
  },
);

When("the user goes back with \\/tree to just before {string}", function (text) {
  const entries = this.entries(this.history("root"));
  const { id } = entries.findLast(({ message }) => message?.role === "user" && textOf(message.content) === text);
  return this.window.goBackTo(id);
});

When(/^the user (clones|forks) the session$/, async function (what) {
  const { pi } = this.window;
  this.rootInHand = false;
  if (what === "forks") await pi.send("fork", (await pi.send("get_fork_messages")).messages.at(-1));
  else await pi.send("clone");
  await this.window.ready();
});

Then("the children add {int} cents to Pi's totals, if this Pi can record that", async function (cents) {
  const { pi } = this.window;
  const entries = this.entries(this.history("root"));
  const replies = entries.filter(({ message }) => message?.role === "assistant" && message.usage?.input > 0);
  const added = this.parameters.real
    ? (await pi.send("get_session_stats")).cost - 0.01 * replies.length
    : entries.reduce((sum, { usage }) => sum + (usage?.cost.total ?? 0), 0);
  const records = !this.parameters.real || process.env.PI_UNDER_TEST !== "baseline";
  assert.equal(Math.round(added * 100) || 0, records ? cents : 0);
});
