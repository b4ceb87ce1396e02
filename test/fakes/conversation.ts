import { randomUUID } from "node:crypto";
import { readEntries, textOf } from "../support/entries.ts";
import { USAGE } from "../support/model.ts";

const USED = { input: USAGE.input, output: USAGE.output, cacheRead: 0, cacheWrite: 0 };

const hasFailed = ({ stopReason }) => stopReason === "aborted" || stopReason === "error";

/** A conversation in Pi's file format, with the one step that the fake root and fake children share: a turn. */
export class Conversation {
  /** It goes on from `leafId`, or else from the file's last entry. */
  constructor(disk, file, leafId?) {
    this.disk = disk;
    this.file = file;
    const all = readEntries(disk, file).slice(1);
    const byId = new Map(all.map((entry) => [entry.id, entry]));
    this.entries = [];
    for (let entry = byId.get(leafId) ?? all.at(-1); entry; entry = byId.get(entry.parentId))
      this.entries.unshift(entry);
    // As Pi does, end a line that a crash cut off.
    if (this.entries.length > 0 && !disk.readFileSync(file, "utf8").endsWith("\n")) disk.appendFileSync(file, "\n");
  }

  append(fields) {
    const entry = {
      id: randomUUID(),
      parentId: this.entries.at(-1)?.id ?? null,
      timestamp: new Date().toISOString(),
      ...fields,
    };
    if (this.disk.existsSync(this.file)) this.disk.appendFileSync(this.file, `${JSON.stringify(entry)}\n`);
    this.entries.push(entry);
  }

  say(role, text, fields = {}) {
    this.append({ type: "message", message: { role, content: [{ type: "text", text }], ...fields } });
  }

  record(letter) {
    this.append({ type: "custom_message", ...letter });
  }

  /** What the model is sent: the latest summary, if there is one, and what follows it. */
  get messages() {
    return this.#current.flatMap(({ type, message, content, summary }) => {
      if (type === "compaction") return { role: "user", text: summary };
      if (type === "custom_message") return { role: "user", text: content };
      if (type !== "message" || hasFailed(message)) return [];
      return { role: message.role === "toolResult" ? "tool" : message.role, text: textOf(message.content) };
    });
  }

  /** The last reply's usage, and a token for four characters since. Unknown between a summary and the next reply. */
  get tokens() {
    const { messages } = this;
    const last = messages.findLastIndex(({ role }) => role === "assistant");
    if (last < 0 && this.#current[0]?.type === "compaction") return null;
    const counted = last < 0 ? 0 : USAGE.input + USAGE.output;
    return messages.slice(last + 1).reduce((sum, { text }) => sum + Math.ceil(text.length / 4), counted);
  }

  get #current() {
    const summary = this.entries.findLastIndex(({ type }) => type === "compaction");
    return this.entries.slice(Math.max(summary, 0));
  }

  /** Asks the model, then runs the tools it calls. `emit` is `message_end`. Resolves to the reply, or to undefined on abort. */
  async turn({ model, facts, system, tools, signal, onCall = () => {}, onReply = () => {}, onPiece, emit, ctx }) {
    const fields = { system, messages: this.messages, tools, model: facts.model.id, thinking: facts.thinking };
    const reply = signal.aborted ? undefined : await model.ask(fields, signal, onPiece);
    const stopReason = !reply ? "aborted" : reply.error ? "error" : reply.calls ? "toolUse" : "stop";
    const usage = reply && (!reply.error || reply.isBilled) ? { ...USED, cost: { total: USAGE.cost } } : undefined;
    this.say("assistant", reply?.text ?? "", { stopReason, usage, provider: "scripted", model: facts.model.id });
    onReply(reply);
    const content = (reply?.calls ?? []).map(({ id, name }) => ({ type: "toolCall", id, name }));
    await emit({ message: { role: "assistant", content } });

    const sessionManager = { getSessionFile: () => this.file, getLeafId: () => this.entries.at(-1).id };
    const context = { ...ctx, sessionManager, model: facts.model, thinkingLevel: facts.thinking };
    const results = (reply?.calls ?? []).map(async ({ id, name, args }) => {
      onCall(name, args);
      const tool = tools.find((candidate) => candidate.name === name);
      const result = tool
        ? await tool.execute(id, tool.prepareArguments?.(args) ?? args, signal, undefined, context)
        : { content: [{ type: "text", text: `Tool ${name} not found` }], isError: true };
      return { role: "toolResult", toolCallId: id, toolName: name, ...result };
    });
    for (const message of await Promise.all(results))
      this.append({ type: "message", message: (await emit({ message }))?.message ?? message });
    return reply;
  }
}
