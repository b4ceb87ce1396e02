import { EventEmitter } from "node:events";
import { Conversation } from "./conversation.ts";

/** The root's Pi, as far as our extension uses it: `api` and `ctx` over a small agent loop with Pi's events. */
export class FakePi {
  facts = { model: { provider: "scripted", id: "large" }, thinking: "medium" };
  tools = new Map();
  commands = new Map();
  events = new EventEmitter();
  usage = [];
  #handlers = new Set();
  #run;
  #held = [];
  #inactive = new Set();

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
      getAllTools: () => [...this.tools.values()],
      getActiveTools: active,
      setActiveTools: (names) => {
        this.#inactive = new Set([...this.tools.keys()].filter((name) => !names.includes(name)));
      },
      getFlag: (name) => flags[name],
      appendUsage: (record) => this.usage.push(record),
      appendEntry: (customType, data) => this.conversation.append({ type: "custom", customType, data }),
      events: this.events,
      sendMessage: (letter, { triggerTurn } = {}) => {
        if (this.#run) return void this.#held.push(letter);
        this.conversation.record(letter);
        if (triggerTurn) void this.#start();
      },
    };
    this.ctx = {
      cwd,
      mode,
      hasUI: true,
      ui: screen.context(),
      isIdle: () => !this.#run,
      isProjectTrusted: () => trusted,
      hasPendingMessages: () => false,
      sessionManager: {
        getSessionId: () => session.sessionId,
        getSessionFile: () => session.sessionFile,
        getBranch: () => this.conversation.entries,
        getEntries: () => this.conversation.entries,
        getLeafId: () => this.conversation.entries.at(-1)?.id ?? null,
      },
    };
  }

  get listeners() {
    return this.#handlers.size;
  }

  async emit(type, fields = {}) {
    let result;
    for (const { event, handler } of [...this.#handlers]) {
      if (event === type) result = (await handler({ type, ...fields }, this.ctx)) ?? result;
    }
    return result;
  }

  /** The user writes. While a run is under way, the text joins its next turn. */
  async prompt(text) {
    const [, command, args = ""] = /^\/(\w+) ?(.*)/s.exec(text) ?? [];
    if (this.commands.has(command)) return void this.commands.get(command).handler(args, this.ctx);
    const streamingBehavior = this.#run && "steer";
    if ((await this.emit("input", { text, source: "rpc", streamingBehavior }))?.action === "handled") return;
    if (this.#run) return void this.#run.steers.push(text);
    this.conversation.say("user", text);
    const { message } = (await this.emit("before_agent_start", { messageType: "user", prompt: text })) ?? {};
    if (message) this.conversation.record(message);
    void this.#start();
  }

  abort() {
    this.#run?.abort.abort();
    return this.#run?.done;
  }

  #start() {
    const run = { abort: new AbortController(), steers: [] };
    this.#run = run;
    run.done = this.#loop(run);
    return run.done;
  }

  async #loop({ abort: { signal }, steers }) {
    const flush = () => {
      for (const letter of this.#held.splice(0)) this.conversation.record(letter);
    };
    await this.emit("agent_start");
    for (let more = true; more; ) {
      this.ctx.signal = signal;
      await this.emit("turn_start");
      const { model, facts, ctx } = this;
      const reply = await this.conversation.turn({
        model,
        facts,
        ctx,
        signal,
        system: "The root",
        tools: this.activeTools(),
      });
      const outcome = !reply ? "aborted" : reply.error ? "error" : "completed";
      const boundary = await this.emit("turn_end", { outcome, toolResults: reply?.calls ?? [] });
      flush();
      more = outcome === "completed" && Boolean(reply.calls || boundary?.continue || steers.length > 0);
      for (const text of steers.splice(0)) this.conversation.say("user", text);
      this.ctx.signal = undefined;
      if (!more && !signal.aborted) more = Boolean((await this.emit("agent_before_settle", { outcome }))?.continue);
      flush();
    }
    this.#run = undefined;
    await this.emit("agent_settled", { aborted: signal.aborted });
  }
}
