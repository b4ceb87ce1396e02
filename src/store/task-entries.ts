/**
 * A history is the record of its agent's tasks. Each has an entry at its start and another at its end, both outside
 * the model's context.
 */
import type { FileEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { textOf } from "../shared/text.ts";
import type { NoOutcome, Remarks, StoredOrder, TaskDetails } from "../tree/store-port.ts";
import {
  ENTRY,
  NO_USAGE,
  OUTCOMES,
  STOP_CAUSES,
  sum,
  type TaskRecord,
  type TaskStart,
  type Usage,
} from "../tree/types.ts";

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
