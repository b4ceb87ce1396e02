import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  type FileEntry,
  parseSessionEntries,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { Letter } from "../tree/session-port.ts";
import type { History, NoOutcome } from "../tree/store-port.ts";
import { ENTRY, type Identity, type TaskRecord, type TaskStart } from "../tree/types.ts";
import { receiptsIn } from "./receipts.ts";
import { continuation, readTasks, type TaskLog } from "./task-entries.ts";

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
