import assert from "node:assert/strict";
import { dirname } from "node:path";
import { After, Before, setDefaultTimeout, setWorldConstructor, World } from "@cucumber/cucumber";
import { readEntries, readParentFiles, textOf } from "../../test/support/entries.ts";
import { ScriptedModel } from "../../test/support/model.ts";
import { Pauses } from "../../test/support/pauses.ts";
import { FakeMachine } from "./fake-machine.ts";
import { RealMachine } from "./real-machine.ts";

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

  eventually = (check) => this.machine.eventually(check);

  /** Pi starts on first use, so that earlier steps can write its files. */
  async pi() {
    this.window ??= await this.machine.open({ args: this.args, kind: this.kind });
    return this.window;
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

  parentFile(agent) {
    const { sessionFile } = this.record(agent) ?? {};
    return readParentFiles(this.machine.fs, this.machine.agentDir).find(
      ({ owner }) => owner?.sessionFile === sessionFile,
    );
  }

  /** What the store holds about an agent, or the root's own identity. */
  record(agent) {
    if (agent === "root") return this.window.session;
    const path = agent.split(" > ");
    const name = path.pop();
    const children = this.parentFile(path.join(" > ") || "root")?.children ?? {};
    return Object.hasOwn(children, name) ? children[name] : undefined;
  }

  entries(agent, file = this.record(agent)?.sessionFile) {
    return JSON.parse(this.machine.shown(JSON.stringify(readEntries(this.machine.fs, file))));
  }

  reports(agent, from?) {
    const all = this.entries(agent).filter(({ customType }) => customType === "subagent-report");
    return all.filter(({ details }) => from === undefined || details.name === from);
  }

  /** The agent's model request that waits for a reply. */
  openRequest(agent) {
    return this.eventually(() => {
      const request = this.model.of(agent).find(({ open }) => open);
      assert(request, `${agent} is not calling its model`);
      return request;
    });
  }

  async rootIsIdle() {
    const window = await this.pi();
    await this.eventually(async () => assert(await window.isIdle(), "the root is not idle"));
  }

  /** Makes the agent's model give this reply. An idle root is prompted first. */
  async reply(agent, reply) {
    const window = await this.pi();
    const prompted = agent === "root" && !this.rootInHand;
    if (prompted) {
      await this.rootIsIdle();
      this.rootInHand = true;
      await window.prompt(CUE);
    }
    const request = await this.openRequest(agent);
    if (prompted) this.rootInHand = false;
    const calls = request.reply(JSON.parse(this.machine.actual(JSON.stringify(reply))));
    if (calls) {
      this.calls = calls.map((call) => ({ ...call, agent, file: this.record(agent)?.sessionFile }));
      this.allCalls.push(...this.calls);
    }
    await this.machine.settle();
  }

  call(agent, name, args) {
    return this.reply(agent, { calls: [{ name, args }] });
  }

  resultOf({ agent, file, id }) {
    const message = this.entries(agent, file).find(({ message }) => message?.toolCallId === id)?.message;
    return message && { ...message, text: textOf(message.content) };
  }

  /** The result of a call, once it is there. */
  result(call = this.calls.at(-1)) {
    call.seen = true;
    return this.eventually(() => this.resultOf(call) ?? assert.fail(`${call.name} has not returned`));
  }

  async succeeds(call = this.calls.at(-1)) {
    const { isError, text } = await this.result(call);
    assert(!isError, text);
  }
}

setWorldConstructor(Scene);
setDefaultTimeout(60_000);

Before({ tags: "not @S12" }, async function () {
  const { model, pauses } = this;
  model.script = ({ agent }) => (agent === "root" && !this.rootInHand ? { text: "ok" } : undefined);
  const { real, settings } = this.parameters;
  this.machine = real ? await RealMachine.create(model, pauses, settings) : new FakeMachine(model, pauses);
});

After({ tags: "not @S12" }, async function () {
  const unseen = this.allCalls.filter(({ seen }) => !seen).map((call) => this.resultOf(call));
  this.pauses.resumeAll();
  await this.machine.close();
  const refusals = unseen.filter((result) => result?.details?.ok === false).map(({ text }) => text);
  assert.deepEqual(refusals, [], "a call failed, and no step looked at it");
});
