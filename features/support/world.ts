import assert from "node:assert/strict";
import { dirname } from "node:path";
import { After, AfterAll, AfterStep, Before, setDefaultTimeout, setWorldConstructor, World } from "@cucumber/cucumber";
import { readEntries, readParentFiles, textOf } from "../../test/support/entries.ts";
import { ScriptedModel } from "../../test/support/model.ts";
import { Pauses } from "../../test/support/pauses.ts";
import { endSpare } from "../../test/support/reused-pi.ts";
import { FakeMachine } from "./fake-machine.ts";
import { below } from "./parameters.ts";
import { RealMachine } from "./real-machine.ts";

/** What the user writes when a step needs the idle root's model to act. */
const CUE = "Go ahead.";

/**
 * Steps play the user and every agent's model, and look at what a model, a user or the disk sees.
 * A child's model waits for a step. The root's says "ok" by itself, unless a step has taken it in hand.
 */
class Scene extends World {
  model = new ScriptedModel();
  pauses = new Pauses();
  args = [];
  rootInHand = false;
  /** The latest turn's tool calls, and all of them. */
  calls = [];
  allCalls = [];
  /** What an agent's window refused, until a step has looked at it. */
  windowRefusals = [];
  /** The ids of the reports that a step has accounted for. */
  reportsSeen = new Set();

  /** For a claim that something happens. On the real Pi one of the product's deadlines may have to pass first. */
  eventually = (check) => this.machine.eventually(check);

  /** Pi starts when the user or a model first acts, so that earlier steps can write its files. */
  async pi() {
    if (!this.window) await this.open();
    return this.window;
  }

  async open({ args = [], ...options } = {}) {
    this.window = await this.machine.open({ kind: this.kind, args: [...this.args, ...args], ...options });
    await this.machine.settle();
  }

  get screen() {
    return (this.window ?? assert.fail("Pi has not started")).screen;
  }

  write(path, content) {
    const { fs, actual } = this.machine;
    fs.mkdirSync(dirname(actual(path)), { recursive: true });
    fs.writeFileSync(actual(path), typeof content === "string" ? actual(content) : content);
  }

  mergeJson(path, values) {
    const { fs, actual } = this.machine;
    const old = fs.existsSync(actual(path)) ? JSON.parse(fs.readFileSync(actual(path), "utf8")) : {};
    this.write(path, Buffer.from(JSON.stringify({ ...old, ...JSON.parse(actual(JSON.stringify(values))) })));
  }

  /** Every agent that has been at work, and every name that a call has tried to create. */
  get #named() {
    const created = this.allCalls.filter(({ name }) => name === "subagent");
    return [
      "root",
      ...this.model.requests.map(({ agent }) => agent),
      ...created.map(({ agent, args }) => below(agent, String(args.name).trim())),
    ];
  }

  /** Any negative claim is true of a mistyped name, so such a name fails its step. */
  existing(agent) {
    assert(this.#named.includes(agent) || this.#record(agent), `no agent is named ${JSON.stringify(agent)}`);
    return agent;
  }

  /** What the store holds about an agent, or the root's own identity. */
  record(agent) {
    return this.#record(this.existing(agent));
  }

  #record(agent) {
    if (agent === "root") return this.window.session;
    const path = agent.split(" > ");
    const name = path.pop();
    const children = this.#parentFile(path.join(" > ") || "root")?.children ?? {};
    return Object.hasOwn(children, name) ? children[name] : undefined;
  }

  parentFile(agent) {
    return this.#parentFile(this.existing(agent));
  }

  #parentFile(agent) {
    const { sessionFile } = this.#record(agent) ?? {};
    const files = readParentFiles(this.machine.fs, this.machine.agentDir);
    return sessionFile && files.find(({ owner }) => owner?.sessionFile === sessionFile);
  }

  history(agent) {
    return this.record(agent)?.sessionFile ?? assert.fail(`${agent} has no history`);
  }

  /** A value with the paths that the scenario knows. */
  shown(value) {
    return JSON.parse(this.machine.shown(JSON.stringify(value ?? null)));
  }

  entries(file) {
    return this.shown(readEntries(this.machine.fs, file));
  }

  reports(agent, from) {
    if (!this.#named.some((path) => path.endsWith(` > ${from}`))) this.existing(below(agent, from));
    return this.entries(this.history(agent)).filter(
      ({ customType, details }) => customType === "subagent-report" && details.name === from,
    );
  }

  /** Accounts for the oldest report from that child that no step has accounted for. It becomes "the report". */
  async nextReport(agent, from) {
    this.report = await this.eventually(
      () =>
        this.reports(agent, from).find(({ id }) => !this.reportsSeen.has(id)) ??
        assert.fail(`${agent} has no new report from ${from}`),
    );
    this.reportsSeen.add(this.report.id);
  }

  requests(agent) {
    return this.model.of(this.existing(agent));
  }

  lastRequest(agent) {
    return this.requests(agent).at(-1) ?? assert.fail(`${agent} has not called its model`);
  }

  /** The agent's model request that waits for a reply. */
  openRequest(agent) {
    return this.eventually(
      () => this.model.of(agent).find(({ open }) => open) ?? assert.fail(`${agent} is not calling its model`),
    );
  }

  /** Prompts the idle root, and leaves its model's reply to a step. */
  async takeRootInHand(prompt) {
    const window = await this.pi();
    assert(await window.isIdle(), "the root is not idle");
    this.rootInHand = true;
    await window.prompt(prompt);
    await this.machine.settle();
  }

  /** Makes the agent's model give this reply. An idle root is prompted first. */
  async reply(agent, reply) {
    const prompted = agent === "root" && !this.rootInHand;
    if (prompted) await this.takeRootInHand(CUE);
    const request = await this.openRequest(agent);
    if (prompted) this.rootInHand = false;
    const file = this.#record(agent)?.sessionFile;
    const calls = request.reply(JSON.parse(this.machine.actual(JSON.stringify(reply))));
    if (calls) this.made(calls.map((call) => ({ ...call, agent, file })));
    await this.machine.settle();
  }

  made(calls) {
    this.calls = calls;
    this.allCalls.push(...calls);
  }

  call(agent, name, args) {
    return this.reply(agent, { calls: [{ name, args }] });
  }

  resultOf({ file, id, result }) {
    // On the Responses API, Pi adds the id of the call's item after a bar.
    const answers = ({ message }) => message?.toolCallId?.split("|")[0] === id;
    const message = result ?? this.entries(file).find(answers)?.message;
    return message && { text: textOf(message.content ?? ""), ...message };
  }

  /** The result of a call, once it is there. */
  result(call = this.calls.at(-1)) {
    call.seen = true;
    return this.eventually(() => this.resultOf(call) ?? assert.fail(`${call.name} has not returned`));
  }

  async succeeds() {
    const { isError, text } = await this.result();
    if (isError) assert.fail(text);
  }
}

setWorldConstructor(Scene);
setDefaultTimeout(120_000);

Before(async function () {
  const { model, pauses, parameters } = this;
  model.script = ({ agent }) => (agent === "root" && !this.rootInHand ? { text: "ok" } : undefined);
  this.machine = parameters.real ? await RealMachine.create(model, pauses, parameters) : new FakeMachine(model, pauses);
});

// Every step ends with the machine at rest. So no scenario needs a step that waits, and "not" means "not by itself".
AfterStep(function () {
  return this.machine.settle();
});

After(async function ({ pickle }) {
  const unseen = this.allCalls.filter(({ seen }) => !seen).map((call) => this.resultOf(call));
  this.pauses.resumeAll();
  await this.machine.close(pickle.tags.map(({ name }) => name));
  const refusals = unseen.filter((result) => result?.details?.ok === false).map(({ text }) => text);
  assert.deepEqual([...refusals, ...this.windowRefusals], [], "a call failed, and no step looked at it");
});

AfterAll(endSpare);
