/** One project's agents, from every session. */
import { dirname, join } from "node:path";
import { type FileEntry, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { type Fs, isInside } from "../shared/fs.ts";
import { field, textOf } from "../shared/text.ts";
import { type AgentRecord, ENTRY, type Identity, type Outcome } from "../tree/types.ts";
import { endIn, usageIn } from "./histories.ts";
import { readRemovedCosts, realPathOf, type StoredTree, takeInventory } from "./inventory.ts";
import { isHeld } from "./lock.ts";
import { lockPath } from "./paths.ts";
import type { StoreHost } from "./store.ts";

export interface PastAgent extends Glance {
  /** Empty for an agent that was removed, whose name and role went with its record. */
  path: string[];
  role?: string;
  /** One word, as in `/agents`. */
  standing: string;
  branch?: string;
  history: string;
  root: Identity;
}

interface Past {
  /** Newest first. */
  agents: PastAgent[];
  /** Each a path and what is wrong with it. */
  passedOver: string[];
}

/** The checkout that a directory lies in, or outside Git the directory itself. */
function checkoutOf(fs: Fs, cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder))
    if (fs.existsSync(join(folder, ".git"))) return folder;
  return cwd;
}

/** Where its session was started, or if that is gone, where its first agent worked. */
export function directoryOf(fs: Fs, { root, agents }: StoredTree): string | undefined {
  let cwd = cwdOf(fs, root.sessionFile);
  for (const { record } of agents) cwd ??= cwdOf(fs, record.sessionFile);
  return cwd;
}

function standingOf(record: AgentRecord | undefined, { outcome }: Glance, isLocked: boolean): string {
  const { state, stopped } = record ?? {};
  if (isLocked && (state === "running" || state === "opening")) return "running";
  if (outcome && outcome !== "aborted") return outcome === "completed" ? "done" : outcome;
  if (stopped) return "stopped";
  return outcome || state === "running" || state === "interrupted" ? "interrupted" : "idle";
}

export async function readPast(host: StoreHost, cwd: string): Promise<Past> {
  const { fs, agentDir } = host;
  const project = checkoutOf(fs, realPathOf(fs, cwd));
  const { trees, damaged } = takeInventory(fs, agentDir);
  const agents: PastAgent[] = [];
  const passedOver = damaged.map((path) => `${path}: it is not a valid parent file`);
  for (const tree of trees) {
    const { root } = tree;
    const directory = directoryOf(fs, tree);
    if (!directory || !isInside(project, realPathOf(fs, directory))) continue;
    const isAtWork = tree.agents.some(({ record }) => record.state === "running" || record.state === "opening");
    const isLocked = isAtWork && (await isHeld(host, lockPath(agentDir, root)));
    const add = (history: string, path: string[], record?: AgentRecord): void => {
      try {
        const glance = glanceAt(fs, history);
        const known = { role: record?.roleSnapshot.id, branch: record?.branch?.name };
        agents.push({ ...glance, ...known, path, history, root, standing: standingOf(record, glance, isLocked) });
      } catch (error) {
        passedOver.push(`${history}: ${fs.existsSync(history) ? messageOf(error) : "it is missing"}`);
      }
    };
    const removed = await readRemovedCosts(fs, agentDir, root).catch(() => new Map<string, number>());
    for (const { path, record } of tree.agents) {
      add(record.sessionFile, path, record);
      removed.delete(record.sessionFile);
    }
    for (const history of removed.keys()) if (fs.existsSync(history)) add(history, []);
  }
  return { agents: agents.sort((a, b) => b.at - a.at), passedOver };
}

// What the two ends of a session file say. The rest is never read, since it can be many megabytes.

/** Enough for a header and the start of a first task, or for most tasks' endings. */
const NEAR = 4096;
const FAR = 32_768;

interface Glance {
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
