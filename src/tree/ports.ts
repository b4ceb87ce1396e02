/** Everything the tree needs from the outside. Apart from signals, only JSON crosses the session port. */
import type { SubagentError } from "./errors.ts";
import type {
  AgentRecord,
  Branch,
  Identity,
  Isolation,
  Limits,
  Mail,
  ModelRef,
  PastTask,
  Progress,
  Receipt,
  Role,
  TaskRecord,
  TaskStart,
  Thinking,
  Toolset,
} from "./types.ts";

export interface Clock {
  now(): number;
  /** Returns the function that cancels the timer. 0 means the next turn of the event loop. */
  after(ms: number, action: () => void): () => void;
}

// A child session

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: { type: "object"; properties: Record<string, object>; required?: string[] };
}

/** A point in a session file. */
export interface Conversation {
  sessionFile: string;
  leafId: string | null;
}

export interface ToolCall {
  tool: string;
  args: unknown;
  /** The caller's model and thinking level at this instant, which a new child inherits. */
  model?: ModelRef;
  thinking: Thinking;
  /** Where the caller's conversation stands, for a fork. */
  conversation?: Conversation;
  /** The tokens left in the caller's context window. */
  room?: number;
  /** Another tool made this call, so a script gets the result and not the model. */
  byScript?: boolean;
}

export interface ToolResult {
  text: string;
  details: object;
  isError: boolean;
}

/** Mail as a custom message in a conversation. */
export interface Letter {
  customType: string;
  content: string;
  display: boolean;
  details: object;
}

/** How a new agent's model and thinking level are chosen. */
export interface ModelChoice {
  pattern?: string;
  thinking?: Thinking;
  parentModel?: ModelRef;
  parentThinking: Thinking;
}

export interface MountSpec {
  /** The names from the root down to this agent. */
  path: string[];
  history: Identity;
  /** The entry that the conversation goes on from. A window that lost its lock may have added others after it. */
  leafId?: string;
  /** The authorised directory, whose settings and resources it gets. It works there too, unless it has a worktree. */
  cwd: string;
  worktree?: Place;
  trusted: boolean;
  role: Role;
  tools: ToolSpec[];
  /** Absent on an ask, which restores both from the history. */
  choice?: ModelChoice;
  /** What a new agent's history starts as a copy of. */
  fork?: Conversation;
}

export type Dialog = { title: string; timeout?: number } & (
  | { kind: "confirm"; message: string }
  | { kind: "select"; options: string[] }
  | { kind: "input"; placeholder?: string }
);

/** No value means no: cancelled, timed out, declined or never shown. */
export interface Answer {
  value?: string | true;
  timedOut?: boolean;
}

export type NoticeLevel = "info" | "warning" | "error";

export interface TurnEnd {
  /** Whether another turn follows anyway. */
  more: boolean;
  /** The tokens left in the model's context window, if it has a known size. */
  room?: number;
}

/** The way back from a session. It is bound to one Execution, and dead once that has ended. */
export interface Link {
  /** Call after each successful turn. The model must then answer the letters. */
  endTurn(turn: TurnEnd): Promise<Letter[]>;
  /** The names of this agent's direct children that are at work. */
  runningChildren(): Promise<string[]>;
  /** Never rejects. */
  call(call: ToolCall, signal: AbortSignal): Promise<ToolResult>;
  dialog(dialog: Dialog, signal: AbortSignal): Promise<Answer>;
  notify(message: string, level: NoticeLevel): void;
  setStatus(key: string, text: string | undefined): void;
  progress(change: Partial<Progress>): void;
  /** The session has died by itself, perhaps between two runs. It must still be closed. */
  crashed(account: string): void;
}

export type RunInput = { task: string } | { letters: Letter[] };

export interface RunResult {
  /** `consumed`: an input hook took the task, and the model never saw it. */
  end: "answered" | "empty" | "non-text" | "cut-off" | "failed" | "aborted" | "consumed";
  /** The last assistant text of this run, or "". */
  text: string;
  error?: string;
}

export type SteerResult = { is: "queued" | "handled" | "not-streaming" } | { is: "refused"; reason: string };

export interface SessionFacts {
  model: ModelRef;
  thinking: Thinking;
  /** Set when Pi could not restore the history's model. */
  fallback?: string;
}

export interface Closed {
  unreadSteers: string[];
  notes: string[];
}

export interface Session {
  readonly facts: SessionFacts;
  /**
   * Never rejects, and resolves only after retries and compaction. Unless it failed or was aborted, the model has
   * answered every letter that the run took: that is the report barrier. Cancellation sticks however early it comes.
   */
  run(input: RunInput, signal: AbortSignal): Promise<RunResult>;
  steer(text: string): Promise<SteerResult>;
  /** Aborts, joins, shuts extensions down and disposes. Idempotent. */
  close(): Promise<Closed>;
}

/** A mount that rejects has left nothing open. */
export type Mount = (spec: MountSpec, link: Link, signal: AbortSignal) => Promise<Session>;

// Worktrees

export interface Place {
  root: string;
  /** The authorised directory's counterpart. */
  cwd: string;
  /** For the system prompt of whoever works there. */
  briefing: string;
}

/** What awaits the user: a branch's name, and a worktree's path. */
export interface Leftover {
  unmerged?: string;
  worktree?: string;
}

export interface Worktree {
  readonly branch: Branch;
  readonly place: Place;
  /** Commits the changes, and removes whatever holds no work. Never rejects. */
  close(): Promise<Leftover & { notes: string[] }>;
}

export interface Worktrees {
  /** `checkout` is what the branch is cut from: the target, or its counterpart in the parent's worktree. */
  open(
    agent: { name: string; history: Identity; target: string; checkout: string; hadBranch: boolean },
    signal: AbortSignal,
  ): Promise<Worktree>;
  /** By branch name. One merged into its target's HEAD, or into `orInto`, is merged. Writes nothing; never rejects. */
  survey(branches: Branch[], orInto?: string): Promise<[string, Leftover][]>;
}

// Storage

/** Says whose file is meant: `parent` is null for the root's. */
export interface Lineage {
  owner: Identity;
  parent: Identity | null;
}

export interface StoredAgent {
  name: string;
  record: AgentRecord;
  tasks: TaskRecord[];
  children: StoredAgent[];
}

/** What a new task needs to know of its agent's history. */
export interface History {
  identity: Identity;
  cwd: string;
  /** A crash cut its last line off, so that line must be ended before another is added. */
  isTorn: boolean;
  /** The entry that the conversation goes on from. */
  leafId: string | null;
  nextTask: number;
  /** What the agent has heard of its own children's tasks. */
  receipts: Receipt[];
}

/** Ends a task that has no outcome. One that was refused counts as none. */
export interface NoOutcome {
  number: number;
  /** False for a task that was accepted, and cut off before its model replied. */
  refused: boolean;
}

/** The store under its lock. Every write first checks that the lock is still ours. */
export interface Writer {
  readonly root: Identity;
  /** Why this window no longer has the lock, once that is so. */
  readonly lost: SubagentError | undefined;
  restore(): Promise<StoredAgent[]>;
  /** Makes sure that a parent's file exists. */
  createParentFile(lineage: Lineage): Promise<void>;
  /** Sets or removes one child. A save that rejects has changed nothing. */
  save(lineage: Lineage, name: string, record: AgentRecord | undefined): Promise<void>;
  createHistory(cwd: string): Promise<History>;
  /** Rejects unless the history is whole. */
  readHistory(history: Identity): Promise<History>;
  /** Appends the start of a task, and then the letters. Resolves to the id of the last entry. */
  startTask(history: History, start: TaskStart, letters: Letter[]): Promise<string>;
  /** Appends the letters, and then the end of the task. Resolves false if the history is no longer there. */
  endTask(history: Identity, end: TaskRecord | NoOutcome, letters: Letter[]): Promise<boolean>;
  removeHistory(history: Identity): Promise<void>;
  /** Never rejects. */
  release(): Promise<void>;
}

export interface Store {
  acquire(onLost: (loss: SubagentError) => void): Promise<Writer>;
  /** The tree as a restore would find it, or as another window has it. Takes no lock and writes nothing. */
  peek(): Promise<{ agents: StoredAgent[]; inUse: boolean }>;
}

// What one caller may do

export interface Delegation {
  readonly cwd: string;
  readonly roles: Role[];
  readonly externalDirectories: string[];
  /** With `tools`, the role is narrowed to those. */
  role(id: string, tools?: string[]): Role;
  /** Authorises a directory, then settles its trust. Reads nothing inside it. */
  enter(cwd: string, signal: AbortSignal): Promise<Target>;
}

export interface Target {
  readonly cwd: string;
  readonly external: boolean;
  readonly trusted: boolean;
  /** Reads the target's own roles and directories, for a child that will delegate. */
  delegation(): Delegation;
}

/** A caller either may delegate, or has the reason why not. */
export type Mandate = Delegation | SubagentError;

// The model's side

/** One caller's tools. */
export interface Tools {
  specs(): ToolSpec[];
  /** Never rejects. */
  call(call: ToolCall, signal: AbortSignal): Promise<ToolResult>;
}

export interface Wording {
  /** Together they take at most half of `room`, the tokens left in their reader's context window. */
  letters(mail: Mail[], room: number | undefined, toolset: Toolset): Letter[];
  /** Tells a parent of its children's tasks whose reports it never got. */
  notice(tasks: PastTask[]): Letter;
}

// The window's side

/** The root's settings and roles. */
export interface Config {
  limits: Limits;
  mandate: Mandate;
  toolset: Toolset;
  isolation?: Isolation;
}

export type TreeEvent =
  | { is: "notice"; path: string[]; message: string; level: NoticeLevel }
  | { is: "status"; path: string[]; key: string; text: string | undefined }
  | { is: "started"; path: string[]; role: string }
  /** `isOurs` is false if the lock was lost, and with it the right to count the task's cost. */
  | { is: "finished"; role: string; task: PastTask; isOurs: boolean }
  /** An agent has just been told of these tasks of its children. */
  | { is: "unreported"; tasks: PastTask[] }
  | { is: "lock-lost"; message: string };

/** One life of Pi's extension instance, as the tree knows it. */
export interface Attachment {
  /** Read on each use, because a yes to the trust question can come late. */
  config(): Config;
  /** Children get the providers and the command line of the window that they are opened from. */
  mount: Mount;
  /** Whether the user has written to the root, and its model has not read that yet. */
  hasQueuedSteer(): boolean;
  /** Never rejects. */
  dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer>;
  announce(event: TreeEvent): void;
}
