import { EventEmitter } from "node:events";
import { Conversation } from "./conversation.ts";

const SUMMARIZER = "You are a context summarization assistant.";

/**
 * The root's Pi, as far as our extension uses it: `api` and `ctx` over a small agent loop with Pi's events.
 * The root-contract suite holds it to the same behaviour as the real one.
 */
export class FakePi {
  facts = { model: { provider: "scripted", id: "large" }, thinking: "medium" };
  contextWindow = 128_000;
  tools = new Map();
  commands = new Map();
  events = new EventEmitter();
  #handlers = new Set();
  #run;
  #compaction;
  /** Each item has the user's `text`, or an extension's `letter`. */
  #queues = { steer: [], followUp: [] };
  /** Letters that start no turn, and so wait for the end of this one. */
  #held = [];
  /** While `agent_settled` is handled: what would start a run, and is put off until afterwards. */
  #deferred;
  #inactive = new Set();
  /** The entries of the branches that `/tree` has left. */
  #abandoned = [];

  constructor({ disk, model, screen, session, cwd, mode = "rpc", trusted = true, flags = {} }) {
    this.model = model;
    this.conversation = new Conversation(disk, session.sessionFile);
    const active = () => [...this.tools.keys()].filter((name) => !this.#inactive.has(name));
    this.activeTools = () => active().map((name) => this.tools.get(name));
    this.api = {
      on: (event, handler) => {
        const entry = { event, handler };
        this.#handlers.add(entry);
        return () => this.#handlers.delete(entry);
      },
      registerTool: (tool) => this.tools.set(tool.name, tool),
      registerCommand: (name, command) => this.commands.set(name, command),
      getAllTools: () => [...this.tools.values()].map((tool) => ({ ...tool, sourceInfo: { path: "<inline>" } })),
      getSettings: () => ({}),
      getActiveTools: active,
      setActiveTools: (names) => {
        this.#inactive = new Set([...this.tools.keys()].filter((name) => !names.includes(name)));
      },
      getFlag: (name) => flags[name],
      appendUsage: (record) => this.conversation.append({ type: "usage", ...record }),
      appendEntry: (customType, data) => this.conversation.append({ type: "custom", customType, data }),
      events: {
        emit: (channel, data) => void this.events.emit(channel, data),
        on: (channel, handler) => {
          this.events.on(channel, handler);
          return () => void this.events.off(channel, handler);
        },
      },
      sendMessage: (letter, options) => void this.#send(letter, options),
    };
    const currentModel = () => ({ ...this.facts.model, contextWindow: this.contextWindow });
    const currentThinking = () => this.facts.thinking;
    this.ctx = {
      cwd,
      mode,
      hasUI: true,
      ui: screen.context(),
      get model() {
        return currentModel();
      },
      get thinkingLevel() {
        return currentThinking();
      },
      isIdle: () => !this.#run && !this.#compaction,
      abort: () => void this.abort(),
      waitForIdle: async () => (this.#run ?? this.#compaction)?.done,
      isProjectTrusted: () => trusted,
      hasPendingMessages: () => this.#queued.some(({ letter }) => !letter),
      getContextUsage: () => {
        const [{ tokens }, { contextWindow }] = [this.conversation, this];
        return { tokens, contextWindow, percent: tokens && (tokens / contextWindow) * 100 };
      },
      sessionManager: {
        getSessionId: () => session.sessionId,
        getSessionFile: () => session.sessionFile,
        getHeader: () => ({}),
        getSessionName: () => undefined,
        getBranch: () => this.conversation.entries,
        getEntries: () => [...this.#abandoned, ...this.conversation.entries],
        getLeafId: () => this.conversation.entries.at(-1)?.id ?? null,
      },
    };
  }

  get listeners() {
    return this.#handlers.size;
  }

  get #queued() {
    return Object.values(this.#queues).flat();
  }

  /** Resolves to the handlers' results, merged. Each handler sees the `continue` of those before it. */
  async emit(type, fields = {}) {
    const result = {};
    for (const { event, handler } of [...this.#handlers]) {
      if (event !== type || result.action === "handled") continue;
      Object.assign(result, await handler({ type, ...fields, ...result }, this.ctx));
    }
    return result;
  }

  /** The user writes. While a run is under way, the text is queued as a "steer" or a "followUp". */
  async prompt(text, behavior = "steer") {
    if (this.#deferred) return void this.#deferred.push(() => this.prompt(text, behavior));
    const [, command, args = ""] = /^\/(\w+) ?(.*)/s.exec(text) ?? [];
    if (this.commands.has(command)) return void this.commands.get(command).handler(args, this.ctx);
    if (this.#compaction) throw new Error("Cannot submit a prompt while compaction is in progress.");
    const { action } = await this.emit("input", { text, source: "rpc", streamingBehavior: this.#run && behavior });
    // The mark stands for a later extension's input hook, such as the one in test/fixtures/probe.ts.
    if (action === "handled" || text.includes("[consume]")) return;
    if (this.#run) this.#queues[behavior].push({ text });
    else void this.#start({ text });
  }

  abort() {
    this.#run?.abort.abort();
    this.#compaction?.abort.abort();
    return (this.#run ?? this.#compaction)?.done;
  }

  escape() {
    this.#queues = { steer: [], followUp: [] };
    return this.abort();
  }

  /** As `/tree` on a message of the user's: the conversation goes on from just before it. */
  async goBackTo(entryId) {
    const { entries } = this.conversation;
    this.#abandoned.push(...entries.splice(entries.findIndex(({ id }) => id === entryId)));
    await this.emit("session_tree");
  }

  /** A manual compaction. Pi keeps the latest messages beside the summary; this keeps none. */
  async compact() {
    await this.abort();
    const compaction = { abort: new AbortController() };
    this.#compaction = compaction;
    compaction.done = this.#summarize(compaction.abort.signal);
    await compaction.done;
  }

  async #summarize(signal) {
    const { conversation, model, facts } = this;
    const { messages } = conversation;
    const fields = { reason: "manual", willRetry: false };
    const fail = (aborted) => {
      this.#compaction = undefined;
      return this.emit("session_compact_failed", { ...fields, aborted });
    };
    if (messages.length < 2) return fail(false);
    const { cancel } = await this.emit("session_before_compact", { ...fields, signal });
    if (cancel || signal.aborted) return fail(true);
    const reply = await model.ask({ system: SUMMARIZER, messages, tools: [], model: facts.model.id }, signal);
    if (!reply || reply.error) return fail(!reply);
    conversation.append({ type: "compaction", summary: reply.text });
    await this.emit("session_compact", { ...fields, compactionEntry: conversation.entries.at(-1) });
    this.#compaction = undefined;
  }

  #send(letter, { triggerTurn, deliverAs = "steer" } = {}) {
    if (this.#run) return (triggerTurn === false ? this.#held : this.#queues[deliverAs]).push({ letter });
    if (!triggerTurn) return this.conversation.record(letter);
    if (this.#deferred) return this.#deferred.push(() => this.#send(letter, { triggerTurn, deliverAs }));
    return this.#start({ letter });
  }

  #record(items) {
    for (const { text, letter } of items) {
      if (letter) this.conversation.record(letter);
      else this.conversation.say("user", text);
    }
  }

  #start(first) {
    const run = { abort: new AbortController() };
    this.#run = run;
    run.done = this.#live(first, run.abort.signal);
    return run.done;
  }

  async #live(first, signal) {
    const trigger = first.letter ? { messageType: "custom" } : { messageType: "user", prompt: first.text };
    const { message } = await this.emit("before_agent_start", trigger);
    this.#record(this.#held.splice(0));
    const opening = message ? [first, { letter: message }] : [first];
    for (let more = true; more; ) {
      // A run whose session cannot be written fails, and still settles.
      const outcome = await this.#turns(opening.splice(0), signal).catch((error) => {
        if (!error.code) throw error;
        this.ctx.signal = undefined;
        return "error";
      });
      if (signal.aborted) break;
      if (this.#queued.length > 0) continue;
      const boundary = await this.emit("agent_before_settle", { outcome, continue: false });
      more = !signal.aborted && (this.#goesOn(boundary) || this.#queued.length > 0);
    }
    this.#record(this.#held.splice(0));
    this.#run = undefined;
    const deferred = [];
    this.#deferred = deferred;
    await this.emit("agent_settled", { aborted: signal.aborted });
    this.#deferred = undefined;
    for (const action of deferred) await action();
  }

  /** Takes turns until one fails or leaves nothing to answer. Resolves to the outcome of the last. */
  async #turns(opening, signal) {
    this.ctx.signal = signal;
    await this.emit("agent_start");
    let outcome;
    // One queued message is read per turn, and a follow-up only when the model would otherwise stop.
    let queue = opening.length > 0 || this.#queues.steer.length > 0 ? "steer" : "followUp";
    while (queue) {
      await this.emit("turn_start");
      const read = [...opening.splice(0), ...this.#queues[queue].splice(0, 1)];
      this.#record(read);
      if (read.some(({ letter }) => !letter))
        await this.emit("message_end", { message: { role: "user", content: [] } });
      if (!signal.aborted) await this.emit("before_provider_request");
      const { model, facts, ctx } = this;
      const tools = this.activeTools();
      const emit = (event) => this.emit("message_end", event);
      const partial = { content: [] };
      const onPiece = ({ name }) => {
        if (!name) return;
        const contentIndex = partial.content.push({ type: "toolCall", name }) - 1;
        void this.emit("message_update", { assistantMessageEvent: { type: "toolcall_start", contentIndex, partial } });
      };
      const turn = { model, facts, ctx, signal, system: "The root", tools, emit, onPiece };
      const reply = await this.conversation.turn(turn);
      outcome = !reply ? "aborted" : reply.error ? "error" : "completed";
      const boundary = await this.emit("turn_end", { outcome, toolResults: reply?.calls ?? [], continue: false });
      const goesOn = this.#goesOn(boundary);
      if (outcome !== "completed") break;
      if (reply.calls || this.#queues.steer.length > 0) queue = "steer";
      else queue = this.#queues.followUp.length > 0 ? "followUp" : goesOn && "steer";
    }
    await this.emit("agent_end");
    this.ctx.signal = undefined;
    return outcome;
  }

  /** Records the held letters. Pi ignores `continue` when the model has had the last word. */
  #goesOn(boundary) {
    this.#record(this.#held.splice(0));
    return Boolean(boundary.continue) && this.conversation.messages.at(-1).role !== "assistant";
  }
}
