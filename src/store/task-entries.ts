/**
 * A history is the record of its agent's tasks. Each has an entry at its start and another at its end, both outside
 * the model's context.
 */
import type { FileEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { NoOutcome } from "../tree/ports.ts";
import { ENTRY, NO_USAGE, sum, type TaskRecord, type TaskStart, type Usage } from "../tree/types.ts";

const number = Type.Integer({ minimum: 1 });
const start = { number, firstLine: Type.String(), isSideChat: Type.Optional(Type.Boolean()) };
const amount = Type.Number();
const Started = Type.Object(start);
const Ended = Type.Union([
  Type.Object({ number, refused: Type.Boolean() }),
  Type.Object({
    ...start,
    model: Type.Object({ provider: Type.String(), id: Type.String() }),
    usage: Type.Object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount, cost: amount }),
    ending: Type.Object({
      outcome: Type.Enum(["completed", "failed", "aborted", "incomplete"]),
      error: Type.Optional(Type.String()),
      elapsedMs: amount,
    }),
  }),
]);

export interface TaskLog {
  /** Oldest first, without those that were refused. */
  tasks: TaskRecord[];
  /** The last task, if its start is all that there is of it. Only the agent's state can say whether it was accepted. */
  unsure?: TaskRecord;
}

function startIn(entry: FileEntry): TaskStart | undefined {
  const isStart = entry.type === "custom" && entry.customType === ENTRY.taskStarted;
  return isStart && Value.Check(Started, entry.data) ? entry.data : undefined;
}

function endIn(entry: FileEntry): TaskRecord | NoOutcome | undefined {
  const isEnd = entry.type === "custom" && entry.customType === ENTRY.taskEnded;
  return isEnd && Value.Check(Ended, entry.data) ? entry.data : undefined;
}

/** Pi records usage on replies, tool results, summaries and entries of its own. */
function usageIn(entry: FileEntry): Usage {
  const holder = entry.type === "message" ? entry.message : entry;
  const usage = "usage" in holder ? holder.usage : undefined;
  if (!usage) return NO_USAGE;
  const { input, output, cacheRead, cacheWrite, cost } = usage;
  return { input, output, cacheRead, cacheWrite, cost: cost.total };
}

/** A task with no recorded end is charged what the entries after its start have used. */
export function readTasks(entries: FileEntry[]): TaskLog {
  const tasks = new Map<number, TaskRecord>();
  let open: TaskRecord | undefined;
  for (const entry of entries) {
    const [started, ended] = [startIn(entry), endIn(entry)];
    if (started) open = { ...started, usage: NO_USAGE };
    else if (ended) {
      if (!("refused" in ended)) tasks.set(ended.number, ended);
      else if (ended.refused) tasks.delete(ended.number);
      else if (open?.number === ended.number) tasks.set(open.number, open);
      open = undefined;
    } else if (open) {
      open.usage = sum(open.usage, usageIn(entry));
      if (entry.type !== "message") continue;
      tasks.set(open.number, open);
      if (entry.message.role === "assistant")
        open.model = { provider: entry.message.provider, id: entry.message.model };
    }
  }
  return { tasks: [...tasks.values()], unsure: open && !tasks.has(open.number) ? open : undefined };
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
