import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  type FileEntry,
  parseSessionEntries,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { type Fs, ifMissing } from "../shared/fs.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { History, Letter, Refused } from "../tree/ports.ts";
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

/** Pi's own `open` would start afresh on a missing or empty file, and drop all before a damaged line. */
export async function readHistory(fs: Fs, { sessionId, sessionFile }: Identity): Promise<History> {
  try {
    if (!(await fs.promises.lstat(sessionFile)).isFile()) throw new Error("it is a symlink or not a file");
    const text = await fs.promises.readFile(sessionFile, "utf8");
    const { cwd, entries } = checked(parseSessionEntries(text), sessionId);
    const isTorn = !text.endsWith("\n");
    return {
      identity: { sessionId, sessionFile },
      cwd,
      isTorn,
      ...continuation(entries),
      receipts: receiptsIn(entries),
    };
  } catch (error) {
    const remedy = "It was left as it is. Restore the file, or create a new subagent under another name.";
    throw new SubagentError(
      "SESSION_HISTORY_UNAVAILABLE",
      `Cannot use the history ${sessionFile}: ${messageOf(error)}. ${remedy}`,
    );
  }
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

/** Appends entries in Pi's format, in one write, while no session has the file open. Resolves to the last one's id. */
async function append(fs: Fs, { identity, leafId, isTorn }: History, contents: object[]): Promise<string> {
  const timestamp = new Date().toISOString();
  let parentId = leafId;
  const lines = contents.map((content) => {
    const entry = { ...content, id: randomUUID(), parentId, timestamp };
    parentId = entry.id;
    return `${JSON.stringify(entry)}\n`;
  });
  await fs.promises.appendFile(identity.sessionFile, `${isTorn ? "\n" : ""}${lines.join("")}`);
  return parentId ?? "";
}

const asEntry = (letter: Letter): object => ({ type: "custom_message", ...letter });

export function appendStart(fs: Fs, history: History, data: TaskStart, letters: Letter[]): Promise<string> {
  return append(fs, history, [{ type: "custom", customType: ENTRY.taskStarted, data }, ...letters.map(asEntry)]);
}

export function appendEnd(fs: Fs, history: History, data: TaskRecord | Refused, letters: Letter[]): Promise<string> {
  return append(fs, history, [...letters.map(asEntry), { type: "custom", customType: ENTRY.taskEnded, data }]);
}

/** Reads the tasks of histories, and reads a file again only when it has changed. */
export class TaskLogs {
  readonly #fs: Fs;
  readonly #read = new Map<string, { size: number; log: TaskLog }>();

  constructor(fs: Fs) {
    this.#fs = fs;
  }

  /** A history that cannot be read has no tasks. Only an ask of its own agent fails for it. */
  async of(file: string): Promise<TaskLog> {
    try {
      const stats = await this.#fs.promises.lstat(file).catch(ifMissing);
      const known = this.#read.get(file);
      if (!stats?.isFile()) return { tasks: [] };
      if (known?.size === stats.size) return known.log;
      const log = readTasks(parseSessionEntries(await this.#fs.promises.readFile(file, "utf8")));
      this.#read.set(file, { size: stats.size, log });
      return log;
    } catch {
      return { tasks: [] };
    }
  }
}
