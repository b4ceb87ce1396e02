/**
 * A history is the record of its agent's tasks. Each has an entry at its start and another at its end, both outside
 * the model's context.
 */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  type FileEntry,
  parseSessionEntries,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { messageOf, SubagentError } from "../model/errors.ts";
import type { Fs } from "../shared/fs.ts";
import { textOf } from "../shared/text.ts";
import type { Letter } from "../tree/session-port.ts";
import type { History, NoOutcome, Remarks, StoredOrder, TaskDetails } from "../tree/store-port.ts";
import {
  ENTRY,
  type Identity,
  NO_USAGE,
  OUTCOMES,
  STOP_CAUSES,
  sum,
  type TaskRecord,
  type TaskStart,
  type Usage,
} from "../tree/types.ts";
import { receiptsIn } from "./receipts.ts";

const number = Type.Integer({ minimum: 1 });
const start = {
  number,
  firstLine: Type.String(),
  isSideChat: Type.Optional(Type.Boolean()),
  continues: Type.Optional(Type.Integer()),
};
const texts = Type.Optional(Type.Array(Type.String()));
const amount = Type.Number();
const Started = Type.Object({
  ...start,
  prompt: Type.Optional(Type.String()),
  timeoutMs: Type.Optional(amount),
  outputSchema: Type.Optional(Type.Record(Type.String(), Type.Unknown())),
  maxCost: Type.Optional(amount),
  spentBefore: Type.Optional(amount),
});
const Evidence = Type.Object({
  filesChanged: Type.Array(Type.String()),
  commands: amount,
  failedCommands: Type.Array(Type.String()),
  overlaps: Type.Array(Type.Object({ file: Type.String(), agent: Type.String() })),
  verified: Type.Optional(Type.String()),
});
const Ended = Type.Union([
  Type.Object({ number, refused: Type.Boolean() }),
  Type.Object({
    ...start,
    model: Type.Optional(Type.Object({ provider: Type.String(), id: Type.String() })),
    usage: Type.Object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount, cost: amount }),
    ending: Type.Object({
      outcome: Type.Enum([...OUTCOMES]),
      error: Type.Optional(Type.String()),
      retryable: Type.Optional(Type.Boolean()),
      elapsedMs: amount,
    }),
    stoppedBy: Type.Optional(Type.Enum([...STOP_CAUSES])),
    notes: texts,
    unreadSteers: texts,
    output: Type.Optional(Type.Object({})),
    evidence: Type.Optional(Evidence),
    spent: Type.Optional(amount),
    costBefore: Type.Optional(amount),
  }),
]);

export interface TaskLog {
  /** Oldest first, without those that were refused. */
  tasks: TaskRecord[];
  /** The last task, if its start is all that there is of it. Only the agent's state can say whether it was accepted. */
  unsure?: TaskRecord;
}

function startIn(entry: FileEntry): (TaskStart & Partial<StoredOrder>) | undefined {
  const isStart = entry.type === "custom" && entry.customType === ENTRY.taskStarted;
  return isStart && Value.Check(Started, entry.data) ? entry.data : undefined;
}

export function endIn(
  entry: FileEntry,
): (TaskRecord & Partial<Remarks> & { costBefore?: number }) | NoOutcome | undefined {
  const isEnd = entry.type === "custom" && entry.customType === ENTRY.taskEnded;
  return isEnd && Value.Check(Ended, entry.data) ? entry.data : undefined;
}

/** Pi records usage on replies, tool results, summaries and entries of its own. */
export function usageIn(entry: FileEntry): Usage {
  const holder = entry.type === "message" ? entry.message : entry;
  const usage = "usage" in holder ? holder.usage : undefined;
  if (!usage) return NO_USAGE;
  const { input, output, cacheRead, cacheWrite, cost } = usage;
  return { input, output, cacheRead, cacheWrite, cost: cost.total };
}

/** A task with no recorded end is charged what the entries that follow from its start have used. */
export function readTasks(entries: FileEntry[]): TaskLog {
  const tasks = new Map<number, TaskRecord>();
  let open: TaskRecord | undefined;
  let own = new Set<string | null>();
  for (const entry of entries) {
    const [started, ended] = [startIn(entry), endIn(entry)];
    if (started) {
      const { number, firstLine, isSideChat, continues } = started;
      open = { number, firstLine, isSideChat, continues, usage: NO_USAGE };
      own = new Set([entry.id]);
    } else if (ended) {
      if (!("refused" in ended)) {
        const {
          notes: _notes,
          unreadSteers: _steers,
          output: _output,
          evidence: _evidence,
          spent: _spent,
          costBefore: _before,
          ...task
        } = ended;
        tasks.set(task.number, task);
      } else if (ended.refused) tasks.delete(ended.number);
      else if (open?.number === ended.number) tasks.set(open.number, open);
      open = undefined;
    } else if (open && entry.type !== "session" && own.has(entry.parentId)) {
      own.add(entry.id);
      open.usage = sum(open.usage, usageIn(entry));
      if (entry.type !== "message") continue;
      tasks.set(open.number, open);
      if (entry.message.role === "assistant")
        open.model = { provider: entry.message.provider, id: entry.message.model };
    }
  }
  return { tasks: [...tasks.values()], unsure: open && !tasks.has(open.number) ? open : undefined };
}

/** A task's result is its last reply with text, or the results of the tools that ended it. */
function resultIn(entries: FileEntry[], isCompleted: boolean): string {
  const messages = entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  const textsOf = (from: number, role: "assistant" | "toolResult"): string[] =>
    messages
      .slice(from)
      .flatMap((message) =>
        message.role === role && "content" in message && textOf(message.content).trim() ? textOf(message.content) : [],
      );
  const byTools = isCompleted
    ? textsOf(
        messages.findLastIndex(({ role }) => role === "assistant"),
        "toolResult",
      )
    : [];
  return byTools.join("\n\n") || (textsOf(0, "assistant").at(-1) ?? "");
}

/** What `readTasks` leaves out. */
export function detailsOf(entries: FileEntry[], task: number): Omit<TaskDetails, "cwd" | "receipts"> {
  const from = entries.findIndex((entry) => startIn(entry)?.number === task);
  const next = entries.findIndex((entry, at) => at > from && startIn(entry));
  const own = from < 0 ? [] : entries.slice(from, next < 0 ? undefined : next);
  const order = own[0] && startIn(own[0]);
  const end = own.map(endIn).find((ended) => ended?.number === task);
  const {
    notes = [],
    unreadSteers = [],
    ending,
    output,
    evidence,
    spent,
  } = end && !("refused" in end) ? end : { ending: undefined };
  const { prompt, timeoutMs, outputSchema, maxCost, spentBefore } = order ?? {};
  const wasSeen = own.some((entry) => entry.type === "message" && entry.message.role === "user");
  return {
    ...{ unseenPrompt: wasSeen ? undefined : prompt, timeoutMs, outputSchema, maxCost, spentBefore },
    ...{ notes, unreadSteers, output, evidence, spent },
    result: resultIn(own, ending?.outcome === "completed"),
  };
}

/**
 * Where the conversation goes on. Pi would take the file's last entry. But a window that was suspended, and lost its
 * lock, may add entries to an older task after a newer one has run. So only what follows from the newest start counts.
 */
export function continuation(entries: SessionEntry[]): { leafId: string | null; nextTask: number } {
  let newest = 0;
  let leafId: string | null = null;
  let descendants = new Set<string | null>([null]);
  for (const entry of entries) {
    const started = startIn(entry)?.number ?? 0;
    if (started > newest) {
      newest = started;
      descendants = new Set();
    } else if (!descendants.has(entry.parentId)) continue;
    descendants.add(entry.id);
    leafId = entry.id;
  }
  return { leafId, nextTask: newest + 1 };
}

/** Writes the header ourselves: Pi would create the file late, readable by all, and an empty one gets another id. */
export async function createHistory(fs: Fs, directory: string, cwd: string): Promise<History> {
  const blank = SessionManager.inMemory(cwd);
  const sessionId = blank.getSessionId();
  const sessionFile = join(directory, `${sessionId}.jsonl`);
  try {
    await fs.promises.writeFile(sessionFile, `${JSON.stringify(blank.getHeader())}\n`, {
      mode: 0o600,
      flag: "wx",
      flush: true,
    });
  } catch (error) {
    await fs.promises.unlink(sessionFile).catch(() => undefined);
    throw error;
  }
  return { identity: { sessionId, sessionFile }, cwd, isTorn: false, leafId: null, nextTask: 1, receipts: [] };
}

/** A line torn by a crash has no successor and does no harm. Any other lost line breaks the chain of parents. */
function checked([header, ...rest]: FileEntry[], sessionId: string): { cwd: string; entries: SessionEntry[] } {
  if (header?.type !== "session" || typeof header.cwd !== "string") throw new Error("it is empty or has no header");
  if (header.id !== sessionId) throw new Error("it belongs to another session");
  const seen = new Set<string | null>([null]);
  const entries = rest.map((entry) => {
    if (entry?.type === "session" || !seen.has(entry?.parentId)) throw new Error("a line is damaged or missing");
    seen.add(entry.id);
    return entry;
  });
  return { cwd: header.cwd, entries };
}

/** Entries in Pi's format that go on from a history's leaf, as text to append, and the id of the last. */
function linesAfter({ leafId, isTorn }: History, contents: object[]): { text: string; lastId: string } {
  const timestamp = new Date().toISOString();
  let text = isTorn ? "\n" : "";
  let lastId = "";
  for (const content of contents) {
    const entry = { ...content, id: randomUUID(), parentId: lastId || leafId, timestamp };
    text += `${JSON.stringify(entry)}\n`;
    lastId = entry.id;
  }
  return { text, lastId };
}

const asEntry = (letter: Letter): object => ({ type: "custom_message", ...letter });

/** Reads histories, and adds to them while no session has them open. */
export class Histories {
  readonly #fs: Fs;
  /** A history can be large, so it is read for its tasks only when its size has changed. */
  readonly #logs = new Map<string, { size: number; log: TaskLog }>();

  constructor(fs: Fs) {
    this.#fs = fs;
  }

  /** Pi's own `open` would start afresh on a missing or empty file, and drop all before a damaged line. */
  async read({ sessionId, sessionFile }: Identity): Promise<History & { entries: SessionEntry[]; size: number }> {
    try {
      if (!(await this.#fs.promises.lstat(sessionFile)).isFile()) throw new Error("it is a symlink or not a file");
      const bytes = await this.#fs.promises.readFile(sessionFile);
      const text = bytes.toString();
      const { cwd, entries } = checked(parseSessionEntries(text), sessionId);
      const state = { isTorn: !text.endsWith("\n"), ...continuation(entries), receipts: receiptsIn(entries) };
      return { identity: { sessionId, sessionFile }, cwd, ...state, entries, size: bytes.length };
    } catch (error) {
      const remedy = "It was left as it is. Restore the file, or create a new subagent under another name.";
      const message = `Cannot use the history ${sessionFile}: ${messageOf(error)}. ${remedy}`;
      throw new SubagentError("SESSION_HISTORY_UNAVAILABLE", message);
    }
  }

  /** A history that cannot be read has no tasks. Only an ask of its own agent fails for that. */
  async tasksOf(history: Identity): Promise<TaskLog> {
    try {
      const known = this.#logs.get(history.sessionFile);
      if (known && known.size === (await this.#fs.promises.lstat(history.sessionFile)).size) return known.log;
      const { entries, size } = await this.read(history);
      return this.#remember(history, entries, size);
    } catch {
      return { tasks: [] };
    }
  }

  async start(history: History, data: TaskStart, letters: Letter[]): Promise<string> {
    const marker = { type: "custom", customType: ENTRY.taskStarted, data };
    const { text, lastId } = linesAfter(history, [marker, ...letters.map(asEntry)]);
    await this.#fs.promises.appendFile(history.identity.sessionFile, text);
    return lastId;
  }

  /** `mayWrite` has the last word, after the file has been read. */
  async end(
    identity: Identity,
    data: TaskRecord | NoOutcome,
    letters: Letter[],
    mayWrite: () => Promise<void>,
  ): Promise<void> {
    const history = await this.read(identity);
    // With this, the last line alone tells what the agent has cost.
    const earlier =
      "refused" in data ? [] : readTasks(history.entries).tasks.filter(({ number }) => number < data.number);
    const costBefore = earlier.length > 0 ? earlier.reduce((sum, { usage }) => sum + usage.cost, 0) : undefined;
    const marker = { type: "custom", customType: ENTRY.taskEnded, data: { ...data, costBefore } };
    const { text } = linesAfter(history, [...letters.map(asEntry), marker]);
    await mayWrite();
    await this.#fs.promises.appendFile(identity.sessionFile, text);
    this.#remember(
      identity,
      [...history.entries, ...parseSessionEntries(text)],
      history.size + Buffer.byteLength(text),
    );
  }

  #remember({ sessionFile }: Identity, entries: FileEntry[], size: number): TaskLog {
    const log = readTasks(entries);
    this.#logs.set(sessionFile, { size, log });
    return log;
  }
}
