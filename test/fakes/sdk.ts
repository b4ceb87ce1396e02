import assert from "node:assert/strict";
import { resolve } from "node:path";
import { NOT_SENT } from "../../src/child/fallback.ts";
import { toolActivity, toolUse } from "../../src/child/progress.ts";
import { limitIn } from "../../src/child/provider-limits.ts";
import { introductionOf } from "../../src/child/resources.ts";
import { submitTool } from "../../src/child/submit.ts";
import { childUi } from "../../src/child/ui.ts";
import { SubagentError } from "../../src/model/errors.ts";
import { FILE_WRITERS } from "../../src/pi-compat/rules.ts";
import { unlessAborted } from "../../src/shared/async.ts";
import { roomIn, toolDefinition } from "../../src/tools/definition.ts";
import { listStatusOnce } from "../../src/tools/status-list.ts";
import { USAGE } from "../support/model.ts";
import { refusalOf } from "../support/wire/limits.ts";
import { Conversation } from "./conversation.ts";

/** Only JSON crosses the port. */
const copy = (value) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));
const said = (text) => ({ content: [{ type: "text", text }] });
const CRASH = "Its process was killed by SIGKILL";

/**
 * The session port, faked. `pauses.reach` is awaited at "opening", "input", "work", "settling" and "closing", and may throw.
 * "[crash]", as an agent's name or as its reply, stands for the death of its process.
 * The port-contract suite holds it to the same behaviour as the real adapters.
 */
export class FakeSdk {
  sessions = [];
  contextWindow = 128_000;

  constructor({ disk, model, pauses, themes = {} }) {
    Object.assign(this, { disk, model, pauses, themes });
  }

  get open() {
    return this.sessions.filter(({ disposed }) => !disposed);
  }

  mount = async (spec, link, signal) => {
    if (spec.path.at(-1) === "[crash]") link.crashed(CRASH);
    await unlessAborted(this.pauses.reach("opening", spec), signal);
    const session = new FakeSession(this, copy(spec), link);
    this.sessions.push(session);
    return session;
  };
}

class FakeSession {
  steerCalls = 0;
  shutdowns = 0;
  disposed = false;
  #steers = [];
  #terminating = 0;
  #turns = 0;
  #requests = 0;
  #streaming = false;
  #running;
  #closed;
  #onMessage;
  #closing = new AbortController();

  constructor(sdk, spec, link) {
    Object.assign(this, { sdk, spec, link, agent: spec.path.join(" > ") });
    this.conversation = new Conversation(sdk.disk, spec.history.sessionFile, spec.leafId);
    const { choice } = spec;
    if (choice) {
      const model = choice.pattern ? { provider: "scripted", id: choice.pattern } : choice.parentModel;
      this.conversation.append({
        type: "custom",
        customType: "facts",
        data: { model, thinking: choice.thinking ?? choice.parentThinking ?? "medium" },
      });
    }
    const unknown = { model: { provider: "scripted", id: "large" }, thinking: "medium" };
    this.facts = this.conversation.entries.findLast(({ customType }) => customType === "facts")?.data ?? unknown;
    // The model "retired" is gone by the time of an agent's second task.
    if (!choice && this.facts.model.id === "retired")
      this.facts = { ...unknown, fallback: "Model fallback: Could not restore model scripted/retired." };
    if (this.facts.model.id === "free") this.facts = { ...this.facts, unpriced: ["scripted/free"] };
    const on = (_event, handler) => {
      this.#onMessage = handler;
    };
    const getActiveTools = () => spec.tools.map(({ name }) => name);
    listStatusOnce({ on, getActiveTools }, async () => copy(await link.status()));
    this.ui = childUi(link, sdk.themes);
    // The same two tools as test/fixtures/probe.ts gives a real child.
    this.tools = [
      ...spec.tools.map((tool) =>
        toolDefinition(
          tool,
          async (call, signal) => copy(await link.call(copy(call), signal)),
          (customType, data) => this.conversation.append({ type: "custom", customType, data }),
        ),
      ),
      ...(spec.outputSchema ? [submitTool(spec.outputSchema, link)] : []),
      // These do nothing. A command fails if it is "false".
      { name: "write", execute: async () => said("written") },
      { name: "bash", execute: async (_id, { command }) => ({ ...said("ran"), isError: command === "false" }) },
      {
        name: "work",
        execute: (_id, _args, signal) =>
          unlessAborted(sdk.pauses.reach("work", spec), signal).then(
            () => said("worked"),
            () => said("aborted"),
          ),
      },
      {
        name: "ui",
        execute: async (_id, { method, args = [] }) => {
          const answer = Promise.resolve().then(() => this.ui[method](...args));
          return said(
            await answer.then(
              (value) => `got ${JSON.stringify(value)}`,
              ({ message }) => `threw ${message}`,
            ),
          );
        },
      },
    ];
  }

  run(input, signal) {
    assert(!this.#running, `${this.agent} was run twice at once`);
    this.#running = this.#run(copy(input), AbortSignal.any([signal, this.#closing.signal])).finally(async () => {
      this.#streaming = false;
      await this.sdk.pauses.reach(`settling ${this.agent}`, this.spec);
      await this.sdk.pauses.reach("settling", this.spec);
      this.#running = undefined;
    });
    return this.#running;
  }

  async #run({ task, letters = [] }, signal) {
    const { conversation, link, sdk } = this;
    const tools = this.tools.map((tool) => ({ ...tool, execute: (...args) => this.#execute(tool, args) }));
    if (task !== undefined && !signal.aborted) await sdk.pauses.reach("input", this.spec);
    if (signal.aborted) return { end: "aborted", text: "" };
    if (task?.includes("[consume]")) return { end: "consumed", text: "" };
    const name = introductionOf(this.spec);
    const knowsName = conversation.messages.some(({ text }) => text.startsWith(name));
    if (task !== undefined) conversation.say("user", knowsName ? task : `${name}\n\n${task}`);
    this.#streaming = true;
    const system = `You are a subagent\n${this.spec.role.prompt}${this.spec.worktree?.briefing ?? ""}`;
    const onCall = (name, args) => link.progress({ activity: toolActivity(name, args), runsCommand: name === "work" });
    const ctx = { getContextUsage: () => ({ contextWindow: sdk.contextWindow, tokens: conversation.tokens }) };
    const onReply = (reply) => {
      if (reply && (!reply.error || reply.isBilled)) this.#charge();
      void link.requestEnded({ id: this.#requests, isServed: Boolean(reply && !reply.error) });
    };
    let text = "";
    for (;;) {
      for (const letter of letters) conversation.record(letter);
      link.progress({ activity: "thinking" });
      const id = ++this.#requests;
      if (!(await this.#passGate(id, signal)) && !signal.aborted) return { end: "failed", text, error: NOT_SENT };
      const reply = await conversation.turn({
        model: { ask: (fields) => this.#ask(id, fields, signal) },
        facts: this.facts,
        system,
        tools,
        signal,
        onCall,
        onReply,
        emit: this.#onMessage,
        ctx,
      });
      link.progress({ runsCommand: false });
      text = reply?.text || text;
      if (reply?.text === "[crash]") link.crashed(CRASH);
      if (signal.aborted || reply.text === "[abort]") return { end: "aborted", text };
      if (reply.error)
        return { end: "failed", text, error: reply.error, retryable: /overloaded|bad gateway/i.test(reply.error) };
      const submissions = reply.calls?.filter(({ name }) => name === "submit_result") ?? [];
      const goesOn = (reply.calls?.length ?? 0) > this.#terminating;
      this.#terminating = 0;
      letters = copy(
        await link.endTurn({
          more: goesOn || this.#steers.length > 0,
          calledTool: Boolean(reply.calls),
          room: roomIn(ctx),
          submitted: JSON.stringify(submissions.at(-1)?.args),
        }),
      );
      const steer = this.#steers.shift();
      if (steer !== undefined) {
        link.progress({ steers: [...this.#steers] });
        conversation.say("user", steer);
      }
      if (goesOn || letters.length > 0 || steer !== undefined) continue;
      if (submissions.length > 0) return { end: "answered", text };
      return { end: reply.cutOff ? "cut-off" : reply.text ? "answered" : reply.thinking ? "non-text" : "empty", text };
    }
  }

  async #passGate(id, signal) {
    const { is } = await this.link.mayRequest({ id, isTurn: true, model: this.facts.model, spares: [] }, signal);
    return is === "switch" ? this.#passGate(id, signal) : is === "send";
  }

  /** A reply with a `limit` is outwaited. Any other error ends the run, as if Pi's retries were spent. */
  async #ask(id, fields, signal) {
    for (let tries = 1; ; tries++) {
      const reply = await this.sdk.model.ask({ ...fields, model: this.facts.model.id }, signal);
      if (!reply?.limit) return reply;
      const { body, ...response } = refusalOf(reply);
      const limit = limitIn(
        { stopReason: "error", errorMessage: `${response.status} ${body.error.message}` },
        response,
      );
      await this.link.requestEnded(copy({ id, isServed: false, limit: { ...limit, isPatient: true, tries } }));
      if (!(await this.#passGate(id, signal))) return signal.aborted ? undefined : { error: NOT_SENT };
    }
  }

  async #execute(tool, [id, args, ...rest]) {
    if (tool.name !== "submit_result" && !(await this.link.mayUseTools()))
      return { ...said("No tool runs."), isError: true };
    const result = await tool.execute(id, args, ...rest).catch(({ message }) => ({ ...said(message), isError: true }));
    if (result.terminate) this.#terminating++;
    const isError = Boolean(result.isError);
    const file = FILE_WRITERS.includes(tool.name) && !isError ? resolve(this.spec.cwd, args.path) : undefined;
    this.link.toolEnded(copy(toolUse({ tool: tool.name, args, content: result.content, isError }, file)));
    return result;
  }

  /** The user can call any model but "gigantic". */
  async checkModel({ pattern }) {
    if (pattern === "gigantic") throw new SubagentError("MODEL_UNAVAILABLE", '"gigantic" matches no model.');
  }

  async changeModel({ pattern, parentModel }) {
    this.facts = { ...this.facts, model: pattern ? { provider: "scripted", id: pattern } : parentModel };
    this.conversation.append({ type: "custom", customType: "facts", data: this.facts });
    this.link.progress({ model: this.facts.model });
    return this.facts;
  }

  #charge() {
    const turns = ++this.#turns;
    const { input, output, cost } = USAGE;
    this.link.progress({
      usage: { input: input * turns, output: output * turns, cacheRead: 0, cacheWrite: 0, cost: cost * turns },
    });
  }

  async record(letters) {
    assert(!this.#running, `${this.agent} was given letters to keep in mid-run`);
    for (const letter of copy(letters)) this.conversation.record(letter);
  }

  async steer(text) {
    this.steerCalls++;
    if (!this.#streaming) return { is: "not-streaming" };
    if (text.includes("[consume]")) return { is: "handled" };
    // An input hook that never returns.
    if (text.includes("[hold]")) return new Promise(() => {});
    this.#steers.push(text);
    this.link.progress({ steers: [...this.#steers] });
    return { is: "queued" };
  }

  close() {
    this.#closed ??= (async () => {
      this.#closing.abort();
      await Promise.allSettled([this.#running]);
      this.shutdowns++;
      await this.sdk.pauses.reach(`closing ${this.agent}`, this.spec);
      await this.sdk.pauses.reach("closing", this.spec).finally(() => {
        this.disposed = true;
      });
      return { unreadSteers: this.#steers, notes: [] };
    })();
    return this.#closed;
  }
}
