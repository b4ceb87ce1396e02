/** One project's agents, from every session. */
import type { FileEntry, SessionHeader } from "@earendil-works/pi-coding-agent";
import type { AgentRecord, Identity } from "../model/agent.ts";
import { messageOf } from "../model/errors.ts";
import { ENTRY } from "../model/mail.ts";
import { type AgentStatus, stateAfter, stateAfterKill, statusAtRest } from "../model/status.ts";
import type { Outcome } from "../model/task.ts";
import { checkoutOf } from "../settings/files.ts";
import { type Fs, isInside, realPathOf } from "../shared/fs.ts";
import { field } from "../shared/json.ts";
import { textOf } from "../shared/text.ts";
import { endIn, startIn, usageIn } from "./histories.ts";
import { readRemovedCosts, type StoredTree, takeInventory } from "./inventory.ts";
import { isHeld } from "./lock.ts";
import { lockPath } from "./paths.ts";
import type { StoreHost } from "./store.ts";
import { entriesIn, readPart } from "./tail.ts";

export interface PastAgent extends Glance {
  /** Empty for an agent that was removed, whose name and role went with its record. */
  path: string[];
  role?: string;
  status: AgentStatus;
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

/** Where its session was started, or if that is gone, where its first agent worked. */
export function directoryOf(fs: Fs, { root, agents }: StoredTree): string | undefined {
  let cwd = headerOf(fs, root.sessionFile)?.cwd;
  for (const { record } of agents) cwd ??= headerOf(fs, record.sessionFile)?.cwd;
  return cwd;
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
    const statuses = new Map<string, AgentStatus>();
    const add = (history: string, path: string[], record?: AgentRecord): void => {
      try {
        const glance = glanceAt(fs, history);
        const known = { role: record?.roleSnapshot.id, branch: record?.branch?.name };
        const stored = record ?? stateAfter(glance.outcome === "aborted" ? "parent" : undefined);
        const state = isLocked ? stored : stateAfterKill(stored, glance.outcome);
        const status = statusAtRest(state, glance.outcome, statuses.get(JSON.stringify(path.slice(0, -1))));
        if (record) statuses.set(JSON.stringify(path), status);
        agents.push({ ...glance, ...known, path, history, root, status });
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

// Summarises a history from its first and last bytes, without reading the rest.

/** Enough for a header and the start of a first task, or for most tasks' endings. */
const NEAR = 4096;
const FAR = 32_768;

interface Glance {
  /** When it was last written to. */
  at: number;
  /** The first line of its first task. */
  task: string;
  /** The first line of its latest task, if it has had several. */
  latestTask?: string;
  outcome?: Outcome;
  cost: number;
  /** The part that was not read may have cost more. */
  isCostPartial: boolean;
}

function headerIn(head: string): SessionHeader {
  const [header] = entriesIn(head.slice(0, head.indexOf("\n") + 1));
  if (header?.type !== "session" || typeof header.cwd !== "string") throw new Error("it is empty or has no header");
  return header;
}

/** Undefined if the file cannot be read. */
export function headerOf(fs: Fs, file: string): SessionHeader | undefined {
  try {
    return headerIn(readPart(fs, file, 0, NEAR).toString());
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
    const [started, ended] = [startIn(entry), fromEnding(entry)];
    if (ended) {
      const before = ended.isCostPartial ? past : undefined;
      past = before ? { ...ended, cost: ended.cost + before.cost, isCostPartial: before.isCostPartial } : ended;
      [since, open] = [0, undefined];
    } else if (started) open = { latestTask: started.number === 1 ? undefined : started.firstLine };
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
  const part = (from: number, length?: number): string => readPart(fs, file, from, length).toString();
  const { size, mtimeMs } = fs.statSync(file);
  const head = part(0, NEAR);
  headerIn(head);
  const tail = part(-NEAR).trimEnd();
  const [last] = entriesIn(tail.slice(tail.lastIndexOf("\n") + 1));
  const ended = fromEnding(last);
  const summary = ended && !ended.isCostPartial ? ended : fromEntries(entriesIn(part(-FAR)), size <= FAR);
  const task = firstTaskIn(head) ?? firstPromptIn(part(0, FAR)) ?? summary.latestTask ?? "";
  return { ...summary, task, at: Date.parse(last?.timestamp ?? "") || mtimeMs };
}
