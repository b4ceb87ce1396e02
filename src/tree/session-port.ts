/** What the tree needs of a child's session. Apart from abort signals, only JSON crosses this port. */
import type { Conversation, Identity, ModelChoice, ModelRef } from "../model/agent.ts";
import type { Letter } from "../model/mail.ts";
import type { Role, Thinking } from "../model/role.ts";
import type { Status } from "../model/status.ts";
import type { OutputSchema, Progress, ToolUse } from "../model/task.ts";
import type { ToolLimits } from "../model/tool-limits.ts";
import type { WorktreePaths } from "./git-port.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: { type: "object"; properties: Record<string, object>; required?: string[] };
  /** Describes `ToolResult.value`. */
  outputSchema?: object;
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
  /** From a child: the tools that extensions have switched off in its session or above it. */
  switchedOff?: string[];
  /** Another tool made this call, so a script gets the result and not the model. */
  byScript?: boolean;
}

export interface ToolResult {
  text: string;
  details: object;
  isError: boolean;
  /** What a script gets in place of the text. */
  value?: object;
}

export interface MountSpec {
  /** The names from the root down to this agent. */
  path: string[];
  history: Identity;
  /** The entry that the conversation goes on from. A window that lost its lock may have added others after it. */
  leafId?: string;
  /** The authorised directory, whose settings and resources it gets. It works there too, unless it has a worktree. */
  cwd: string;
  worktree?: WorktreePaths;
  trusted: boolean;
  role: Role;
  tools: ToolSpec[];
  /** Absent under `tool_limits: "none"`. */
  toolLimits?: ToolLimits;
  /** The `exclude_extensions` setting. The role may name more. */
  excludeExtensions: string[];
  /** Without it, the model and the thinking level are those of the history. */
  choice?: ModelChoice;
  /** Patterns. When a provider has failed for good, the task goes on with the next. */
  fallbackModels?: string[];
  /** Gives it `submit_result`. */
  outputSchema?: OutputSchema;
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
  /** Nobody was there to be asked. */
  unattended?: boolean;
  /** Its window closed before the user could answer. */
  withdrawn?: boolean;
}

export type NoticeLevel = "info" | "warning" | "error";

export interface TurnEnd {
  /** Whether another turn follows anyway. */
  more: boolean;
  calledTool: boolean;
  /** The tokens left in the model's context window, if it has a known size. */
  room?: number;
  /** The arguments of the turn's last call to `submit_result`, as JSON. Empty if they were no whole JSON. */
  submitted?: string;
}

/** A paid request. Summaries and cache refreshes are not turns. */
export interface ModelRequest {
  /** Tells it from the session's other requests. */
  id: number;
  isTurn: boolean;
  model: ModelRef;
  /** The names of the models that the turn could go to instead, the best first. */
  spares: string[];
}

/** After `switch`, the turn is asked for again with the model of that name. */
export type Verdict = { is: "send" | "refused" } | { is: "switch"; model: string; cause?: string };

/** A provider's refusal. `rate` stands for an overload too, and `usage` for any spent quota or credit. */
export interface ProviderLimit {
  kind: "rate" | "usage";
  error: string;
  /** How long it asks us to wait, if it says. */
  waitMs?: number;
}

export interface Refusal extends ProviderLimit {
  /** Whether the request should outwait a provider that serves nobody: the user allows retries, and it has no fallback. */
  isPatient: boolean;
  /** How often it has been sent. */
  tries: number;
}

export interface RequestEnd {
  id: number;
  isServed: boolean;
  limit?: Refusal;
}

/** A session's calls back into the tree. Bound to one Execution, and inert once that has ended. */
export interface Link {
  /** Call after each successful turn. The model must then answer the letters. */
  endTurn(turn: TurnEnd): Promise<Letter[]>;
  /** The names of this agent's direct children that are at work. */
  runningChildren(): Promise<string[]>;
  /** Call for the last result of a turn that has our tools' results. See `listStatusOnce`. */
  status(): Promise<Status | undefined>;
  /** Ask before each paid request. The answer waits for as long as the provider's limits demand. */
  mayRequest(request: ModelRequest, signal: AbortSignal): Promise<Verdict>;
  /** Call for each request that was sent. Resolves to whether it should be asked for again. */
  requestEnded(end: RequestEnd): Promise<boolean>;
  /** Ask before each tool call. At a cost cap the answer is no. */
  mayUseTools(): Promise<boolean>;
  /** What to tell the model of a result that does not fit the task's schema. `result` is JSON. */
  faultIn(result: string): Promise<string | undefined>;
  toolEnded(use: ToolUse): void;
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
  /** The provider's fault looks temporary. */
  retryable?: boolean;
}

export type SteerResult = { is: "queued" | "handled" | "not-streaming" } | { is: "refused"; reason: string };

export interface SessionFacts {
  model: ModelRef;
  thinking: Thinking;
  /** Set when the model is not the one that the history or the pattern names. */
  fallback?: string;
  /** Its provider is code that only the root has, so no other process could call its model. */
  borrowsProvider?: boolean;
  /** The models that it may use and that have no price, so that no cost cap can stop them. */
  unpriced?: string[];
}

export interface Closed {
  /** Steers that the model never replied to. Absent if the session died: use its last progress instead. */
  unreadSteers?: string[];
  notes: string[];
}

export interface Session {
  readonly facts: SessionFacts;
  /**
   * Never rejects, and resolves only after retries and compaction. Unless it failed or was aborted, the model has
   * answered every letter that the run took: that is the report barrier. Cancellation sticks however early it comes.
   */
  run(input: RunInput, signal: AbortSignal): Promise<RunResult>;
  /** Between runs: adds letters to the conversation, for the next run to read. */
  record(letters: Letter[]): Promise<void>;
  steer(text: string): Promise<SteerResult>;
  /** Rejects if `changeModel` would, and changes nothing. */
  checkModel(choice: ModelChoice): Promise<void>;
  /** From the next request on, and for later tasks too. */
  changeModel(choice: ModelChoice): Promise<SessionFacts>;
  /** Aborts, joins, shuts extensions down and disposes. Idempotent. */
  close(): Promise<Closed>;
}

/** A mount that rejects has left nothing open. */
export type Mount = (spec: MountSpec, link: Link, signal: AbortSignal) => Promise<Session>;

/**
 * Rejects as a mount would, for a task that cannot be mounted yet. It knows the root's providers only.
 * `afresh` reloads the providers, to see a recent login.
 */
export type CheckModels = (
  choice: ModelChoice | undefined,
  fallbackModels: string[],
  afresh?: boolean,
) => Promise<void>;
