/** The contract's vocabulary. Everything here is plain JSON. */

export type Thinking = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export interface Identity {
  sessionId: string;
  sessionFile: string;
}

export interface ModelRef {
  provider: string;
  id: string;
}

export type Isolation = "none" | "process" | "worktree" | "both";

/** A whole role. An agent keeps the one it was created with. */
export interface Role {
  id: string;
  source: string;
  contentHash: string;
  prompt: string;
  description?: string;
  tools?: string[];
  disallowedTools?: string[];
  readonly?: boolean;
  thinking?: Thinking;
  model?: string;
  allowSubagents?: boolean;
  extensions?: string[];
  contextFiles?: boolean;
  systemPromptMode?: "append" | "replace";
  maxTurns?: number;
  timeoutMs?: number;
  isolation?: Isolation;
}

/** Where the work of an agent with worktree isolation is. */
export interface Branch {
  name: string;
  /** The agent's authorised directory, which is in the same repository. */
  target: string;
  worktree: string;
}

/** What a parent's file holds about one child. */
export interface AgentRecord extends Identity {
  roleSnapshot: Role;
  state: "opening" | "running" | "idle" | "interrupted";
  hasChildren?: boolean;
  /** It is `interrupted` on purpose or in a side chat, so a restart need not point it out. */
  stopped?: boolean;
  /** Absent after a task that left neither a branch nor a worktree. */
  branch?: Branch;
}

export interface Limits {
  maxDepth: number;
  maxLiveAgents: number;
  maxChildrenPerAgent: number;
}

/** The stages of an Execution. A new agent is `reserved` instead of `opening`, since it may yet be rolled back. */
export type Phase = "reserved" | "opening" | "working" | "waiting" | "closing";

/**
 * How an agent stands. `elsewhere` is running in another window. `stopped` was somebody's choice, and `interrupted`
 * was not. `idle` is at rest with no outcome on record.
 */
export type AgentStatus =
  Phase | Exclude<Outcome, "aborted"> | "stopped" | "interrupted" | "idle" | "elsewhere" | "removing";

export type AgentState = "running" | "done" | "interrupted";

export type Toolset = "minimal" | "full";

interface DelegationStatus {
  activeDirectSubagents: { name: string; agentType: string }[];
  activeDirectSubagentCount: number;
  directSubagents: { name: string; agentType: string; state: AgentState }[];
  directSubagentCount: number;
  omittedCount: number;
  liveAgents: number;
  maxLiveAgents: number;
}

export interface Status {
  delegation: DelegationStatus;
  /** How many of the live agents have no accepted task yet. */
  opening: number;
}

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost: number;
}

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

export function sum(a: Usage, b: Usage): Usage {
  const both = (key: keyof Usage): number => a[key] + b[key];
  return {
    input: both("input"),
    output: both("output"),
    cacheRead: both("cacheRead"),
    cacheWrite: both("cacheWrite"),
    cost: both("cost"),
  };
}

export type Outcome = "completed" | "failed" | "aborted" | "incomplete";

/** How an Execution ended. */
export interface Ending {
  outcome: Outcome;
  /** The last assistant text of this Execution. */
  result: string;
  error?: string;
}

/** How a task ended, without its text. */
export interface TaskEnding extends Omit<Ending, "result"> {
  elapsedMs: number;
}

/** What a history records when a task starts. */
export interface TaskStart {
  /** Counts an agent's tasks from 1. With the history's path, it tells one task from all others. */
  number: number;
  firstLine: string;
  isSideChat?: boolean;
}

/** A task that is over, as its agent's history records it. */
export interface TaskRecord extends TaskStart {
  model?: ModelRef;
  usage: Usage;
  /** Absent if Pi was killed before it could record one. */
  ending?: TaskEnding;
}

export interface PastTask extends TaskRecord {
  path: string[];
  sessionFile: string;
}

/** A parent's conversation has a task's report, or a notice in its place. Older notices give only a name. */
export type Receipt = { sessionFile: string; task: number } | { name: string };

/** The types of our entries in a conversation or a history. Stored sessions have them, so they never change. */
export const ENTRY = {
  report: "subagent-report",
  question: "subagent-question",
  /** The notice of reports that never arrived. */
  notice: "subagent-interrupted",
  /** Reports that a call returned to a script, whose result Pi does not keep. */
  returned: "subagent-returned",
  taskStarted: "subagent-task-started",
  taskEnded: "subagent-task-ended",
} as const;

export interface Report extends Ending {
  kind: "report";
  name: string;
  agentType: string;
  /** Which of that agent's tasks this was. */
  task: number;
  cwd: string;
  /** Absent when the history is no longer there. */
  sessionFile?: string;
  /** The branch that holds its unmerged work. */
  branch?: string;
  /** Whatever else the parent should know: a model fallback, an unread steer, a failed clean-up. */
  notes: string[];
  usage: Usage;
  elapsedMs: number;
  status: Status;
}

/** A child's message in mid-task. */
export interface Question {
  kind: "question";
  name: string;
  agentType: string;
  message: string;
  sessionFile?: string;
}

export type Mail = Report | Question;

/** What a session says about itself while it works. */
export interface Progress {
  activity: string;
  /** The total since it was mounted. */
  usage: Usage;
  /** Queued, and not yet read. */
  steers: string[];
  /** The reply that is streaming. */
  draft: { text: string; thinking: string };
  /** What each running tool has put out so far, by call id. */
  outputs: Record<string, string>;
}
