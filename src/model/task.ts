/** A task: its order, what it uses, what is seen of it, and how it ends. The schemas are those of its stored record. */
import type { Usage as PiUsage } from "@earendil-works/pi-ai";
import { type Static, Type } from "@sinclair/typebox";
import { ModelRef, nameOf } from "./agent.ts";
import { roleKeys } from "./role.ts";
import { STOP_CAUSES } from "./stop-cause.ts";

const amount = Type.Number();
const texts = Type.Array(Type.String());

/** A JSON Schema that describes an object. */
export type OutputSchema = Record<string, unknown>;

/** What one session's requests were billed, in tokens and dollars. */
const Usage = Type.Object({ input: amount, output: amount, cacheRead: amount, cacheWrite: amount, cost: amount });
export type Usage = Static<typeof Usage>;

/** Sums of small prices are not exact. */
export const ROUNDING = 1e-9;

function usageOf(value: (key: keyof Usage) => number): Usage {
  const [input, output, cost] = [value("input"), value("output"), value("cost")];
  return { input, output, cacheRead: value("cacheRead"), cacheWrite: value("cacheWrite"), cost };
}

export const NO_USAGE = usageOf(() => 0);
export const sum = (a: Usage, b: Usage): Usage => usageOf((key) => a[key] + b[key]);

/** `a - b` for each field, never below zero. */
export const beyond = (a: Usage, b: Usage): Usage =>
  usageOf((key) => (a[key] - b[key] > ROUNDING ? a[key] - b[key] : 0));

export function fromPiUsage(usage: PiUsage | undefined): Usage {
  return usageOf((key) => (key === "cost" ? usage?.cost?.total : usage?.[key]) ?? 0);
}

/** The parts of the cost can be zero, because Pi adds up only the total. */
export function piUsage({ cost, ...tokens }: Usage): PiUsage {
  const totalTokens = tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite;
  return { ...tokens, totalTokens, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: cost } };
}

/** What counts against a task's limits, from its first start on. The cost includes that of its descendants. */
export const Used = Type.Object({ cost: amount, ms: amount, turns: amount });
export type Used = Static<typeof Used>;
export const NOTHING_USED: Used = { cost: 0, ms: 0, turns: 0 };

/** What must outlast a task's session. It is stored while the task runs, and for the last time with its ending. */
export const Checkpoint = Type.Object({
  used: Used,
  /** The prompt and the steers that have not reached its model, oldest first. */
  unread: texts,
  /** For its report. */
  notes: Type.Optional(texts),
  earlierAnswers: Type.Optional(texts),
});
export type Checkpoint = Static<typeof Checkpoint>;

/** The part of an order that is stored, so that the task can be continued. */
export const StoredOrder = Type.Object({
  prompt: Type.String(),
  timeoutMs: Type.Optional(amount),
  outputSchema: roleKeys.outputSchema,
  maxCost: Type.Optional(amount),
  /** For a continuation, what the task had used before. */
  used: Type.Optional(Used),
});
export type StoredOrder = Static<typeof StoredOrder>;

export const TaskStart = Type.Object({
  /** Counts an agent's tasks from 1. With the history's path, it tells one task from all others. */
  number: Type.Integer({ minimum: 1 }),
  firstLine: Type.String(),
  isSideChat: Type.Optional(Type.Boolean()),
  /** The number of the task that this one carries on. */
  continues: Type.Optional(Type.Integer()),
  /** For a child of the root, the last entry of the root's conversation when the task was given, or "" for none. */
  givenAt: Type.Optional(Type.String()),
});
export type TaskStart = Static<typeof TaskStart>;

export const OUTCOMES = ["completed", "failed", "aborted", "incomplete"] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const Ending = Type.Object({
  outcome: Type.Enum([...OUTCOMES]),
  error: Type.Optional(Type.String()),
  /** For a failure: whether the same task is likely to work if it is tried again. */
  retryable: Type.Optional(Type.Boolean()),
  elapsedMs: amount,
});
export type Ending = Static<typeof Ending>;

/** A task that is over. Its usage and time are those of this one Execution. */
export const TaskRecord = Type.Object({
  ...TaskStart.properties,
  model: Type.Optional(ModelRef),
  usage: Usage,
  /** By model, what it cost before it changed to `model`. */
  earlierCosts: Type.Optional(Type.Record(Type.String(), amount)),
  /** Absent if Pi was killed before it could record one. */
  ending: Type.Optional(Ending),
  /** Absent if nothing ended it early. */
  stoppedBy: Type.Optional(Type.Enum(STOP_CAUSES)),
});
export type TaskRecord = Static<typeof TaskRecord>;

export type Spending = Pick<TaskRecord, "model" | "usage" | "earlierCosts">;

/** In dollars, by the model's name. */
export function costsByModel(tasks: Spending[]): Record<string, number> {
  const costs: Record<string, number> = {};
  for (const { model, usage, earlierCosts = {} } of tasks) {
    const earlier = Object.entries(earlierCosts);
    const last = earlier.reduce((rest, [, cost]) => rest - cost, usage.cost);
    for (const [name, cost] of earlier.concat(model ? [[nameOf(model), last]] : []))
      if (cost > ROUNDING) costs[name] = (costs[name] ?? 0) + cost;
  }
  return costs;
}

export interface PastTask extends TaskRecord {
  path: string[];
  sessionFile: string;
  /** A later task carries it on. */
  isContinued?: boolean;
}

export const taskKey = (sessionFile: string, task: number): string => `task ${task} in ${sessionFile}`;
export const keyOf = ({ sessionFile, number }: PastTask): string => taskKey(sessionFile, number);

/** What an agent's tool calls show that it did, as opposed to what its reply claims. */
const Evidence = Type.Object({
  filesChanged: texts,
  commands: amount,
  /** Only the most recent few. */
  failedCommands: texts,
  /** Those of its files that a sibling changed while it worked. */
  overlaps: Type.Array(Type.Object({ file: Type.String(), agent: Type.String() })),
  /** Its role's `verify` command, if that passed after its last turn. */
  verified: Type.Optional(Type.String()),
});
export type Evidence = Static<typeof Evidence>;

/** What a report has beside the task's record and its text. */
export const Findings = Type.Object({
  /** Whatever else the parent should know: a model fallback, an unread steer, a failed clean-up. */
  notes: texts,
  /** Only if it completed a task that had a schema. */
  output: Type.Optional(Type.Object({})),
  evidence: Type.Optional(Evidence),
  /** The answers that a check sent back. A later one often only adds to them. */
  earlierAnswers: Type.Optional(texts),
});
export type Findings = Static<typeof Findings>;

/** A tool call that has ended. */
export interface ToolUse {
  /** A hash of the tool, its arguments and its result, to detect repeats. */
  digest: string;
  /** The tool and its key argument. */
  label: string;
  /** The absolute path of the file that it changed. A file in a worktree is given by its path in the checkout. */
  file?: string;
  command?: string;
  isError: boolean;
}

/** What a session says about itself while it works. */
export interface Progress {
  activity: string;
  /** Whether the model is running a shell command. */
  runsCommand?: boolean;
  /** The total since it was mounted. */
  usage: Usage;
  /** Set once the session has changed model since it was mounted. */
  model?: ModelRef;
  /** Queued, and not yet in the conversation. */
  steers: string[];
  /** The reply that is streaming. */
  draft: { text: string; thinking: string };
  /** What each running tool has put out so far, by call id. */
  outputs: Record<string, string>;
  /** The `worktree_setup` or `verify` that is running, and the end of what it has put out. */
  userCommand?: { command: string; output: string };
}
