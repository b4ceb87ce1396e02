/** What the tree needs from the outside, apart from sessions, the store and worktrees, which have a file each. */

import type { ModelRef } from "../model/agent.ts";
import type { SubagentError } from "../model/errors.ts";
import type { Letter, Mail, Report } from "../model/mail.ts";
import type { Role } from "../model/role.ts";
import type { Settings, Toolset } from "../model/settings.ts";
import type { Status } from "../model/status.ts";
import type { StopCause } from "../model/stop-cause.ts";
import type { OutputSchema, PastTask } from "../model/task.ts";
import type { ToolLimits } from "../model/tool-limits.ts";
import type { WorktreePaths, WorktreeSettings } from "./git-port.ts";
import type {
  Answer,
  CheckModels,
  Dialog,
  Mount,
  NoticeLevel,
  ToolCall,
  ToolResult,
  ToolSpec,
} from "./session-port.ts";

// Checks on a task's result

export interface Command {
  command: string;
  cwd: string;
  /** The agent's authorised directory. Pi's settings there name the shell. */
  target: Pick<Target, "cwd" | "trusted">;
  /** The worktree that it runs in, if any. */
  worktree?: Pick<WorktreePaths, "root" | "checkouts">;
  timeoutMs: number;
  /** The setting that `timeoutMs` comes from. */
  timeoutKey: string;
  signal: AbortSignal;
  /** Called with the tail of the output so far. */
  show(output: string): void;
}

/** Resolves to undefined if it succeeded, and otherwise to how it ended and its last output. A stop rejects. */
export type RunCommand = (command: Command) => Promise<{ cause: string; output: string } | undefined>;

/** In `output`, JSON text has been read as its value wherever the schema allows no string. */
export type Judged = { output: object } | { fault: string };

/** Rejects with INVALID_ARGUMENT for a bad schema. */
export type CompileSchema = (schema: OutputSchema) => Promise<(value: unknown) => Judged>;

// What one caller may do

export interface Delegation {
  readonly cwd: string;
  readonly roles: Role[];
  /** Those of `roles` that come from each listed folder and package. */
  readonly collections: Role[][];
  readonly externalDirectories: string[];
  /** With `tools`, the role is narrowed to those. */
  role(id: string, tools?: string[]): Role;
  /**
   * Authorises a directory, then settles its trust. Reads nothing inside it. A refusal lists the directories that
   * would do, unless it is given another `remedy`.
   */
  enter(cwd: string, signal: AbortSignal, remedy?: string): Promise<Target>;
}

export interface Target {
  readonly cwd: string;
  readonly external: boolean;
  readonly trusted: boolean;
  /** Reads the target's own roles and directories, for a child that will delegate. */
  delegation(): Delegation;
  worktreeSettings(): WorktreeSettings;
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

export interface Reading {
  /** The tokens left in the reader's context window. Letters that are read together take at most half. */
  room: number | undefined;
  toolset: Toolset;
  status: Status;
  /** Whether the last report ends with the status list. It would be out of date in one that is not read at once. */
  hasList: boolean;
}

export interface Wording {
  letters(mail: Mail[], reading: Reading): Letter[];
  /** Starts the turn for reports that were recorded without one. */
  wake(status: Status): Letter;
  /** Tells a parent of its children's tasks whose reports it never got. */
  notice(tasks: PastTask[]): Letter;
}

// The window's side

/** The root's settings and roles. */
export interface Config {
  settings: Settings;
  mandate: Mandate;
  /** A flag can overrule the setting. */
  toolset: Toolset;
  toolLimits: ToolLimits | undefined;
  /** In a detached Pi, neither the user nor the root's model is there to answer. */
  isDetached?: boolean;
}

/** A child's session is about to be opened, or is gone. */
export interface SessionEvent {
  is: "session";
  isOpen: boolean;
  sessionId: string;
  path: string[];
}

/** Calls the user, who may be in another window or asleep. */
export interface Alert {
  is: "alert";
  event: "needs_you" | "paused" | "done";
  summary: string;
  /** The agent that needs them. */
  path?: string[];
}

export type TreeEvent =
  | SessionEvent
  | Alert
  | { is: "notice"; path: string[]; message: string; level: NoticeLevel }
  | { is: "status"; path: string[]; key: string; text: string | undefined }
  | { is: "started"; path: string[]; role: string; isSideChat: boolean }
  /** `isOurs` is false if the lock was lost, and with it the right to count the task's cost. */
  | { is: "finished"; role: string; task: PastTask; result: string; earlierAnswers?: string[]; isOurs: boolean }
  /** The report of a task of the root's that ended while its session was closed. */
  | { is: "recovered"; report: Report; stoppedBy: StopCause | undefined }
  /** What a task under way has used so far. */
  | { is: "spent"; task: PastTask }
  /** An agent has just been told of these tasks of its children. */
  | { is: "unreported"; tasks: PastTask[] }
  | { is: "lock-lost"; message: string };

/** A window that shows the tree. It may be showing another session. */
export interface Viewer {
  /** Children get the providers and the command line of the window that they are opened from. */
  mount: Mount;
  checkModels: CheckModels;
  /** Never rejects. */
  dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer>;
  announce(event: TreeEvent): void;
  /** Whether the root has nothing left to do here about the tree's mail. */
  isAtRest(): boolean;
}

/** One life of Pi's extension instance, in the tree's own session. */
export interface Attachment extends Viewer {
  /** Its values can change, because a yes to the trust question can come late. */
  readonly config: Config;
  /** The id of the last entry of the root's conversation, or "". */
  leafId(): string;
  model(): ModelRef | undefined;
  /** Whether the user has written to the root, and its model has not read that yet. */
  hasQueuedSteer(): boolean;
  /** How long after an abort of the root's turn a switch or quit that keeps agents may follow. 0 if none can. */
  leavesWithinMs(): number;
}
