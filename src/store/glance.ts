/** What the two ends of a session file say. The rest is never read, since it can be many megabytes. */
import { type FileEntry, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { field, textOf } from "../shared/text.ts";
import { ENTRY, type Outcome } from "../tree/types.ts";
import { endIn, usageIn } from "./task-entries.ts";

/** Enough for a header and the start of a first task, or for most tasks' endings. */
const NEAR = 4096;
const FAR = 32_768;

export interface Glance {
  /** When it was last written to. */
  at: number;
  /** The first line of its first task. */
  task: string;
  /** That of its latest, if it has had several. */
  latestTask?: string;
  outcome?: Outcome;
  cost: number;
  /** The part that was not read may have cost more. */
  isCostPartial: boolean;
}

type Slice = (from: number, length: number) => string;

function withFile<T>(fs: Fs, file: string, use: (slice: Slice, size: number, modified: number) => T): T {
  // Opening a pipe would never return.
  const stats = fs.statSync(file);
  if (!stats.isFile()) throw new Error("it is not a file");
  const handle = fs.openSync(file, "r");
  const slice: Slice = (from, length) => {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.toString("utf8", 0, fs.readSync(handle, bytes, 0, length, Math.max(from, 0)));
  };
  try {
    return use(slice, stats.size, stats.mtimeMs);
  } finally {
    fs.closeSync(handle);
  }
}

/** Pi's parser skips a line that was cut, but not one such as `null`. */
const entriesIn = (text: string): FileEntry[] => parseSessionEntries(text).filter((entry) => entry?.type);

function cwdIn(head: string): string {
  const [header] = entriesIn(head.slice(0, head.indexOf("\n") + 1));
  if (header?.type !== "session" || typeof header.cwd !== "string") throw new Error("it is empty or has no header");
  return header.cwd;
}

/** Undefined if the file cannot be read. */
export function cwdOf(fs: Fs, file: string): string | undefined {
  try {
    return withFile(fs, file, (slice) => cwdIn(slice(0, NEAR)));
  } catch {
    return undefined;
  }
}

/** The entry also has the whole prompt, so its line may go on past what was read. */
const FIRST_LINE = new RegExp(`"${ENTRY.taskStarted}","data":\\{"number":\\d+,"firstLine":("(?:[^"\\\\]|\\\\.)*")`);

function firstTaskIn(head: string): string | undefined {
  const [, quoted] = FIRST_LINE.exec(head) ?? [];
  return quoted && String(JSON.parse(quoted));
}

/** For a history from before tasks were recorded. */
function firstPromptIn(head: string): string | undefined {
  for (const entry of entriesIn(head))
    if (entry.type === "message" && entry.message.role === "user")
      return textOf(entry.message.content).trimStart().split("\n")[0];
  return undefined;
}

/** Undefined unless a task's ending is the last thing there, and tells the whole cost. */
function fromEnding(last: FileEntry | undefined): Omit<Glance, "at" | "task"> | undefined {
  const ended = last && endIn(last);
  if (!ended || "refused" in ended) return undefined;
  const { number, firstLine, ending, usage, costBefore } = ended;
  return {
    latestTask: number > 1 ? firstLine : undefined,
    outcome: ending?.outcome,
    cost: usage.cost + (costBefore ?? 0),
    isCostPartial: number > 1 && costBefore === undefined,
  };
}

/** Adds up the endings that are in view, and what was used after the last of them. */
function fromEntries(entries: FileEntry[], isWhole: boolean): Omit<Glance, "at" | "task"> {
  let past: ReturnType<typeof fromEnding>;
  let since = 0;
  let open: { latestTask?: string } | undefined;
  for (const entry of entries) {
    const ended = fromEnding(entry);
    if (ended) {
      const before = ended.isCostPartial ? past : undefined;
      past = before ? { ...ended, cost: ended.cost + before.cost, isCostPartial: before.isCostPartial } : ended;
      [since, open] = [0, undefined];
    } else if (entry.type === "custom" && entry.customType === ENTRY.taskStarted)
      open = { latestTask: field(entry.data, "number") === 1 ? undefined : String(field(entry.data, "firstLine")) };
    else if (field(endIn(entry), "refused")) open = undefined;
    else since += usageIn(entry).cost;
  }
  return {
    ...(open ?? past),
    cost: (past?.cost ?? 0) + since,
    isCostPartial: !isWhole && (past?.isCostPartial ?? true),
  };
}

/** Throws the cause if the history cannot be read. */
export function glanceAt(fs: Fs, file: string): Glance {
  return withFile(fs, file, (slice, size, modified) => {
    const head = slice(0, NEAR);
    cwdIn(head);
    const tail = slice(size - NEAR, NEAR).trimEnd();
    const [last] = entriesIn(tail.slice(tail.lastIndexOf("\n") + 1));
    const ended = fromEnding(last);
    const summary = ended && !ended.isCostPartial ? ended : fromEntries(entriesIn(slice(size - FAR, FAR)), size <= FAR);
    const task = firstTaskIn(head) ?? firstPromptIn(slice(0, FAR)) ?? summary.latestTask ?? "";
    return { ...summary, task, at: Date.parse(last?.timestamp ?? "") || modified };
  });
}
