/**
 * A history is the record of its agent's tasks. Each has an entry at its start and another at its end, both outside
 * the model's context. In between the history belongs to Pi's session, so checkpoints go into a file of their own.
 */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  type FileEntry,
  parseSessionEntries,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "@sinclair/typebox";
import { Compile } from "@sinclair/typebox/compile";
import { Value } from "@sinclair/typebox/value";
import type { AgentRecord, Identity } from "../model/agent.ts";
import { messageOf, SubagentError } from "../model/errors.ts";
import { ENTRY, type Letter } from "../model/mail.ts";
import type { StopCause } from "../model/stop-cause.ts";
import {
  Checkpoint,
  Ending,
  Findings,
  fromPiUsage,
  NO_USAGE,
  NOTHING_USED,
  StoredOrder,
  sum,
  TaskRecord,
  TaskStart,
  type Usage,
} from "../model/task.ts";
import { type Fs, ifMissing } from "../shared/fs.ts";
import { field, parsedIfJson } from "../shared/json.ts";
import { textOf } from "../shared/text.ts";
import type { History, TaskDetails, TaskEnd } from "../tree/store-port.ts";
import { sessionKey, storeError, storePath } from "./paths.ts";
import { dataOf, receiptsIn } from "./receipts.ts";

const amount = Type.Optional(Type.Number());

const Started = Type.Object({
  ...TaskStart.properties,
  ...Type.Partial(StoredOrder).properties,
  /** Only in older histories, which have no `used`. */
  spentBefore: amount,
});

const Ended = Type.Object({
  ...TaskRecord.properties,
  ...Type.Partial(Findings).properties,
  ...Type.Partial(Checkpoint).properties,
  ending: Ending,
  /** What the agent's earlier tasks cost, so that a list of agents need read only the last line of each history. */
  costBefore: amount,
  /** These two are only in older histories, which have no `used` or `unread`. */
  spent: amount,
  unreadSteers: Type.Optional(Type.Array(Type.String())),
});

const NotEnded = Type.Object({
  number: Type.Integer(),
  refused: Type.Boolean(),
  ...Type.Partial(Checkpoint).properties,
});

const validators = { started: Compile(Started), ended: Compile(Type.Union([NotEnded, Ended])) };

interface TaskLog {
  /** Oldest first, without those that were refused. */
  tasks: TaskRecord[];
  /** The last task, if its start is all that there is of it. Only the agent's state can say whether it was accepted. */
  unsure?: TaskRecord;
}

export function startIn(entry: FileEntry | undefined): Static<typeof Started> | undefined {
  const data = dataOf(entry, ENTRY.taskStarted);
  return validators.started.Check(data) ? data : undefined;
}

export function endIn(entry: FileEntry | undefined): Static<typeof Ended> | Static<typeof NotEnded> | undefined {
  const data = dataOf(entry, ENTRY.taskEnded);
  return validators.ended.Check(data) ? data : undefined;
}

/** Pi records usage on replies, tool results, summaries and entries of its own. */
export function usageIn(entry: FileEntry): Usage {
  const holder = entry.type === "message" ? entry.message : entry;
  return "usage" in holder ? fromPiUsage(holder.usage) : NO_USAGE;
}

/** Older endings, which have no `used`, name a cause only for an abort. The other causes are inferred. */
function causeOf({ stoppedBy, ending }: Static<typeof Ended>): StopCause | undefined {
  const implied = ending.error?.startsWith("It was not started") ? "unstarted" : undefined;
  return stoppedBy ?? (ending.outcome === "failed" ? "fault" : implied);
}

/** A task with no recorded end is charged what the entries that follow from its start have used. */
export function readTasks(entries: FileEntry[]): TaskLog {
  const tasks = new Map<number, TaskRecord>();
  const startOf = ({ number, firstLine, isSideChat, continues, givenAt }: TaskStart): TaskStart => ({
    number,
    firstLine,
    isSideChat,
    continues,
    givenAt,
  });
  let open: TaskRecord | undefined;
  let own = new Set<string | null>();
  for (const entry of entries) {
    const [started, ended] = [startIn(entry), endIn(entry)];
    if (started) {
      open = { ...startOf(started), usage: NO_USAGE };
      own = new Set([entry.id]);
    } else if (ended) {
      if (!("refused" in ended)) {
        const { model, usage, earlierCosts, ending } = ended;
        tasks.set(ended.number, { ...startOf(ended), model, usage, earlierCosts, ending, stoppedBy: causeOf(ended) });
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

/** Stands in for an interrupted task in an early format 1 history, which has no task entries. */
const UNNUMBERED: TaskRecord = { number: 0, firstLine: "", usage: NO_USAGE };

/** The record settles what the history leaves open: whether its last task was accepted, and who aborted an old one. */
function tasksOf({ state, stopped }: AgentRecord, log: TaskLog): TaskRecord[] {
  const tasks = log.tasks.map(
    (task): TaskRecord =>
      task.ending?.outcome === "aborted"
        ? { ...task, stoppedBy: task.stoppedBy ?? (stopped ? "user" : "shutdown") }
        : task,
  );
  if (state !== "running" && state !== "interrupted") return tasks;
  if (log.unsure) return [...tasks, log.unsure];
  return tasks.length > 0 || stopped ? tasks : [UNNUMBERED];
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

/** What `readTasks` leaves out. `checkpoint` is the task's last one, which counts only if the task has no end. */
export function detailsOf(entries: FileEntry[], task: number | undefined, checkpoint?: Checkpoint): TaskDetails {
  const from = entries.findIndex((entry) => task !== undefined && startIn(entry)?.number === task);
  const next = entries.findIndex((entry, at) => at > from && startIn(entry));
  const own = from < 0 ? [] : entries.slice(from, next < 0 ? undefined : next);
  const { prompt, timeoutMs, outputSchema, maxCost, used, continues, spentBefore = 0 } = startIn(own[0]) ?? {};
  const end = own.map(endIn).find((ended) => ended?.number === task);
  const ended = end && !("refused" in end) ? end : undefined;

  // The entries give a minimum cost, since a checkpoint may be one reply behind. Older endings have nothing else.
  const before = used ?? { ...NOTHING_USED, cost: spentBefore };
  const cost = own.reduce((total, entry) => total + usageIn(entry).cost, before.cost);
  const copied = own.findLastIndex((entry) => entry.type === "custom_message" && entry.customType === ENTRY.fork);
  const wasRead = own.slice(copied + 1).some((entry) => entry.type === "message" && entry.message.role === "user");
  const wasConsumed = ended?.ending.outcome === "incomplete" && !causeOf(ended);
  const shown = {
    used: { ...before, cost: ended?.spent ?? cost, ms: before.ms + (ended?.ending.elapsedMs ?? 0) },
    unread: [...(prompt === undefined || wasRead || wasConsumed ? [] : [prompt]), ...(ended?.unreadSteers ?? [])],
  };
  const stored: Checkpoint = Value.Check(Checkpoint, end) ? end : (checkpoint ?? shown);
  return {
    order: prompt === undefined ? undefined : { prompt, timeoutMs, outputSchema, maxCost },
    used: { ...stored.used, cost: Math.max(stored.used.cost, cost) },
    unread: stored.unread,
    notes: ended?.notes ?? stored.notes ?? [],
    earlierAnswers: stored.earlierAnswers,
    output: ended?.output,
    evidence: ended?.evidence,
    result:
      (ended?.output && JSON.stringify(ended.output)) ||
      resultIn(own, ended?.ending.outcome === "completed") ||
      (continues && continues < (task ?? 0) ? detailsOf(entries, continues).result : ""),
  };
}

/**
 * Where the conversation goes on. Pi would take the file's last entry. But a window that was suspended, and lost its
 * lock, may add entries to an older task after a newer one has run. So only what follows from the newest start counts,
 * or from that task's refusal, whose parent is the entry before the start.
 */
export function continuation(entries: SessionEntry[]): { leafId: string | null; nextTask: number } {
  let newest = 0;
  let leafId: string | null = null;
  let descendants = new Set<string | null>([null]);
  for (const entry of entries) {
    const [started = 0, ended] = [startIn(entry)?.number, endIn(entry)];
    if (started > newest || (ended?.number === newest && field(ended, "refused"))) {
      newest = Math.max(started, newest);
      descendants = new Set();
    } else if (!descendants.has(entry.parentId)) continue;
    descendants.add(entry.id);
    leafId = entry.id;
  }
  return { leafId, nextTask: newest + 1 };
}

function branchTo(leafId: string | null, entries: SessionEntry[]): SessionEntry[] {
  const branch: SessionEntry[] = [];
  let id = leafId;
  for (const entry of entries.toReversed()) {
    if (entry.id !== id) continue;
    branch.push(entry);
    id = entry.parentId;
  }
  return branch.reverse();
}

function historyOf(identity: Identity, { cwd, entries, isTorn }: Content, task: TaskDetails): History {
  const { leafId, nextTask } = continuation(entries);
  return { identity, cwd, isTorn, leafId, nextTask, receipts: receiptsIn(branchTo(leafId, entries)), task };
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
  return historyOf({ sessionId, sessionFile }, { cwd, entries: [], isTorn: false, size: 0 }, detailsOf([], undefined));
}

interface Content extends Pick<History, "cwd" | "isTorn"> {
  entries: SessionEntry[];
  size: number;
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
function linesAfter(
  { leafId, isTorn }: Pick<History, "leafId" | "isTorn">,
  contents: object[],
): { text: string; lastId: string } {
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

export const checkpointPath = (agentDir: string, history: Identity): string =>
  storePath(agentDir, "checkpoints", `${sessionKey(history)}.jsonl`);

/** Reads histories, and adds to them while no session has them open. */
export class Histories {
  readonly #fs: Fs;
  readonly #agentDir: string;
  /** A history can be large, so it is read for its tasks only when its size has changed. */
  readonly #logs = new Map<string, { size: number; log: TaskLog }>();

  constructor(fs: Fs, agentDir: string) {
    this.#fs = fs;
    this.#agentDir = agentDir;
  }

  async read(record: AgentRecord, wanted?: number): Promise<History> {
    const identity = { sessionId: record.sessionId, sessionFile: record.sessionFile };
    const content = await this.#content(identity);
    const last = tasksOf(record, readTasks(content.entries)).at(-1);
    const task = wanted ?? last?.number;
    const isOpen = task && !content.entries.some((entry) => endIn(entry)?.number === task);
    const checkpoint = isOpen ? await this.#lastCheckpoint(identity, task) : undefined;
    return { ...historyOf(identity, content, detailsOf(content.entries, task, checkpoint)), last };
  }

  /** A history that cannot be read records no task. Only an ask of its own agent fails for that. */
  async tasksOf(record: AgentRecord): Promise<TaskRecord[]> {
    return tasksOf(record, await this.#logOf(record).catch(() => ({ tasks: [] })));
  }

  async start(history: History, data: TaskStart, letters: Letter[]): Promise<string> {
    const marker = { type: "custom", customType: ENTRY.taskStarted, data };
    const { text, lastId } = linesAfter(history, [marker, ...letters.map(asEntry)]);
    await this.#fs.promises.appendFile(history.identity.sessionFile, text);
    return lastId;
  }

  /** Each checkpoint starts a new line, so one that a crash cut off does not spoil the next. */
  addCheckpoint(history: Identity, number: number, checkpoint: Checkpoint): Promise<void> {
    const line = `\n${JSON.stringify({ number, ...checkpoint })}`;
    return this.#fs.promises.appendFile(checkpointPath(this.#agentDir, history), line, { mode: 0o600 });
  }

  /** `mayWrite` runs just before the write, and throws to prevent it. */
  async end(identity: Identity, data: TaskEnd, letters: Letter[], mayWrite: () => Promise<void>): Promise<void> {
    const { entries, isTorn, size } = await this.#content(identity);
    const isRefused = "refused" in data && data.refused;
    const start = isRefused ? entries.findLast((entry) => startIn(entry)?.number === data.number) : undefined;
    const leafId = start ? start.parentId : continuation(entries).leafId;
    const earlier = "refused" in data ? [] : readTasks(entries).tasks.filter(({ number }) => number < data.number);
    const costBefore = earlier.length > 0 ? earlier.reduce((total, { usage }) => total + usage.cost, 0) : undefined;
    const marker = { type: "custom", customType: ENTRY.taskEnded, data: { ...data, costBefore } };
    const { text } = linesAfter({ leafId, isTorn }, [...letters.map(asEntry), marker]);
    await mayWrite();
    const log = readTasks([...entries, ...parseSessionEntries(text)]);
    // Cache the ending first, so that if the disk is full this window still knows that the task completed.
    if (!("refused" in data) && data.ending?.outcome === "completed")
      this.#logs.set(identity.sessionFile, { size, log });
    await this.#fs.promises.appendFile(identity.sessionFile, text);
    this.#logs.set(identity.sessionFile, { size: size + Buffer.byteLength(text), log });
    const checkpoints = checkpointPath(this.#agentDir, identity);
    // A file that stays does no harm, since its lines name their task.
    if (this.#fs.existsSync(checkpoints))
      await mayWrite()
        .then(() => this.#fs.promises.unlink(checkpoints))
        .catch(() => undefined);
  }

  async #logOf(history: Identity): Promise<TaskLog> {
    const known = this.#logs.get(history.sessionFile);
    if (known && known.size === (await this.#fs.promises.lstat(history.sessionFile)).size) return known.log;
    const { entries, size } = await this.#content(history);
    const log = readTasks(entries);
    this.#logs.set(history.sessionFile, { size, log });
    return log;
  }

  async #lastCheckpoint(history: Identity, task: number): Promise<Checkpoint | undefined> {
    const path = checkpointPath(this.#agentDir, history);
    const text = await this.#fs.promises
      .readFile(path, "utf8")
      .catch(ifMissing)
      .catch((error: unknown) => Promise.reject(storeError(error, path)));
    const lines = (text ?? "").split("\n").map(parsedIfJson);
    return lines.filter((line) => field(line, "number") === task).findLast((line) => Value.Check(Checkpoint, line));
  }

  /** Pi's own `open` would start afresh on a missing or empty file, and drop all before a damaged line. */
  async #content({ sessionId, sessionFile }: Identity): Promise<Content> {
    try {
      if (!(await this.#fs.promises.lstat(sessionFile)).isFile()) throw new Error("it is a symlink or not a file");
      const bytes = await this.#fs.promises.readFile(sessionFile);
      const text = bytes.toString();
      return { ...checked(parseSessionEntries(text), sessionId), isTorn: !text.endsWith("\n"), size: bytes.length };
    } catch (error) {
      const remedy = "It was left as it is. Restore the file, or create a new subagent under another name.";
      const message = `Cannot use the history ${sessionFile}: ${messageOf(error)}. ${remedy}`;
      throw new SubagentError("SESSION_HISTORY_UNAVAILABLE", message);
    }
  }
}
