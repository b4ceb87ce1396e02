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

/** A point in a session file. */
export interface Conversation {
  sessionFile: string;
  leafId: string | null;
  /** A digest of the model, the directory and the system prompt that its last request was made with. */
  sentWith?: string;
}

/** How an agent's model and thinking level are chosen. Without a pattern it gets its parent's model. */
export interface ModelChoice {
  pattern?: string;
  thinking?: Thinking;
  parentModel?: ModelRef;
  /** Absent for a change of model, which keeps the agent's level. */
  parentThinking?: Thinking;
}

/** A JSON Schema that describes an object. */
export type OutputSchema = Record<string, unknown>;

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
  excludeExtensions?: string[];
  skills?: string[];
  inheritSkills?: boolean;
  contextFiles?: boolean;
  systemPromptMode?: "append" | "replace";
  maxTurns?: number;
  timeoutMs?: number;
  isolation?: Isolation;
  outputSchema?: OutputSchema;
  maxCost?: number;
  fallbackModels?: string[];
  verify?: string;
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
  /** What its next session is to start with, and its history does not say yet. */
  pending?: { choice: ModelChoice; fork?: Conversation };
}

export interface Limits {
  maxDepth: number;
  maxLiveAgents: number;
  maxChildrenPerAgent: number;
  maxQueuedTasks: number;
  /** In dollars. */
  maxTaskCost?: number;
  maxSessionCost?: number;
}

/** The stages of an Execution. A new agent is `reserved` instead of `opening`, since it may yet be rolled back. */
export type Phase = "reserved" | "queued" | "opening" | "working" | "waiting" | "closing";

/**
 * How an agent stands. `elsewhere` is running in another window. `stopped` was somebody's choice, and `interrupted`
 * was not. `idle` is at rest with no outcome on record.
 */
export type AgentStatus =
  Phase | Exclude<Outcome, "aborted"> | "stopped" | "interrupted" | "idle" | "elsewhere" | "removing";

export type AgentState = "running" | "queued" | "done" | "interrupted";

export type Toolset = "minimal" | "full";

interface DelegationStatus {
  activeDirectSubagents: { name: string; agentType: string }[];
  activeDirectSubagentCount: number;
  directSubagents: { name: string; agentType: string; state: AgentState }[];
  directSubagentCount: number;
  omittedCount: number;
  liveAgents: number;
  maxLiveAgents: number;
  /** In the whole tree. Absent if there are none. */
  queuedTasks?: number;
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

export const OUTCOMES = ["completed", "failed", "aborted", "incomplete"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** How an Execution ended. */
export interface Ending {
  outcome: Outcome;
  /** The last assistant text of this Execution. */
  result: string;
  error?: string;
  /** For a failure: whether the same task is likely to work if it is tried again. */
  retryable?: boolean;
}

/** What an agent was seen to do, whatever it says. */
export interface Evidence {
  filesChanged: string[];
  commands: number;
  /** The last few. */
  failedCommands: string[];
  /** Those of its files that a sibling changed while it worked. */
  overlaps: { file: string; agent: string }[];
  /** Its role's `verify` command, if that passed after its last turn. */
  verified?: string;
}

/** A tool call that has ended. */
export interface ToolUse {
  /** The same for the same call with the same result. */
  digest: string;
  /** The tool and its key argument. */
  label: string;
  /** The file that it changed, as an absolute path. For one in a worktree, that of its counterpart in the checkout. */
  file?: string;
  command?: string;
  isError: boolean;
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
  /** The number of the task that this one carries on. */
  continues?: number;
}

export const STOP_CAUSES = ["shutdown", "handover", "owner", "lock", "call", "user", "parent", "itself"] as const;

export type StopCause = (typeof STOP_CAUSES)[number];

/** A task that is over, as its agent's history records it. */
export interface TaskRecord extends TaskStart {
  model?: ModelRef;
  usage: Usage;
  /** Absent if Pi was killed before it could record one. */
  ending?: TaskEnding;
  /** Why it was aborted. Earlier versions did not record that. */
  stoppedBy?: StopCause;
}

export interface PastTask extends TaskRecord {
  path: string[];
  sessionFile: string;
  /** A later task carries it on. */
  isContinued?: boolean;
}

/** A parent's conversation has a task's report, or a notice in its place. Older notices give only a name. */
export type Receipt = ({ sessionFile: string; task: number } | { name: string }) & { isNotice?: boolean };

/** The types of our entries in a conversation or a history. Stored sessions have them, so they never change. */
export const ENTRY = {
  report: "subagent-report",
  question: "subagent-question",
  /** The notice of reports that never arrived. */
  notice: "subagent-interrupted",
  /** Reports that a call returned to a script, whose result Pi does not keep. */
  returned: "subagent-returned",
  /** Reports that another extension took in the root's place. */
  consumed: "subagent-consumed",
  /** What we tell a child in mid-task, such as that a check failed. */
  reminder: "subagent-notice",
  /** Tells the model of a fork or a clone that the agents in its conversation are not its own. */
  copied: "subagent-copied",
  taskStarted: "subagent-task-started",
  taskEnded: "subagent-task-ended",
} as const;

/** What we ourselves tell a model, which Pi sends in the user's role. */
export const asNotice = (text: string): string => `[Subagent notice, not the user's words] ${text}`;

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
  /** Only if it completed a task that had a schema. */
  output?: object;
  /** Absent for a task of an earlier version. */
  evidence?: Evidence;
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
  /** Whether a shell command of its model's is running. */
  runsCommand?: boolean;
  /** The total since it was mounted. */
  usage: Usage;
  /** Set once it is no longer the one that the session was mounted with. */
  model?: ModelRef;
  /** Queued, and not yet read. */
  steers: string[];
  /** The reply that is streaming. */
  draft: { text: string; thinking: string };
  /** What each running tool has put out so far, by call id. */
  outputs: Record<string, string>;
  /** The `worktree_setup` or `verify` that is running, and the end of what it has put out. */
  userCommand?: { command: string; output: string };
}
