/** Everything the tree needs from the outside. Apart from signals, only JSON crosses the session port. */
import type { Caller } from "./caller.ts";
import type { SubagentError } from "./errors.ts";
import type {
  AgentRecord,
  Branch,
  Identity,
  Isolation,
  Limits,
  Mail,
  ModelRef,
  Outcome,
  Progress,
  Role,
  Thinking,
  Usage,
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
  children: StoredAgent[];
}

/** The store under its lock. Every write first checks that the lock is still ours. */
export interface Writer {
  readonly root: Identity;
  restore(): Promise<StoredAgent[]>;
  /** Makes sure that a parent's file exists. */
  createBranch(lineage: Lineage): Promise<void>;
  /** Sets or removes one child. A save that rejects has changed nothing. */
  save(lineage: Lineage, name: string, record: AgentRecord | undefined): Promise<void>;
  createHistory(cwd: string): Promise<Identity>;
  /** Checks that a history is whole, and returns its cwd. */
  checkHistory(history: Identity): Promise<string>;
  hasHistory(history: Identity): Promise<boolean>;
  removeHistory(history: Identity): Promise<void>;
  /** Never rejects. */
  release(): Promise<void>;
}

export interface Store {
  acquire(onLost: () => void): Promise<Writer>;
  /** The tree as a restore would find it, or as another window has it. Takes no lock and writes nothing. */
  peek(): Promise<StoredAgent[]>;
}

// What one caller may do

export interface Delegation {
  readonly cwd: string;
  readonly roles: Role[];
  readonly externalDirectories: string[];
  role(id: string): Role;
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

// The model's side and the person's

export interface Toolbox {
  specs(caller: Caller): ToolSpec[];
  /** Never rejects. */
  call(caller: Caller, call: ToolCall, signal: AbortSignal): Promise<ToolResult>;
  letter(mail: Mail): Letter;
}

/** The root's UI, as agents reach it. Nothing here throws. */
export interface Person {
  dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer>;
  notify(path: string[], message: string, level: NoticeLevel): void;
  setStatus(path: string[], key: string, text: string | undefined): void;
}

/** Hears of each accepted Execution's start and end, once each. Nothing here throws. */
export interface Observer {
  started(agent: { path: string[]; role: string }): void;
  finished(agent: { path: string[]; role: string; model: ModelRef; outcome: Outcome; usage: Usage }): void;
}

export interface Ports {
  clock: Clock;
  store: Store;
  mount: Mount;
  worktrees: Worktrees;
  toolbox: Toolbox;
  person: Person;
  observer: Observer;
  /** The root's settings and roles. Read on use, because a yes to the trust question can come late. */
  config(): { limits: Limits; mandate: Mandate; toolset: "minimal" | "full"; isolation?: Isolation };
}
