/** What the tree needs of Git. */
import { type Static, Type } from "@sinclair/typebox";
import type { Branch, Identity } from "../model/agent.ts";
import type { Progress } from "../model/task.ts";

/** The paths of an agent's worktree. Plain JSON, since they cross the session port. */
export interface WorktreePaths {
  branch: string;
  root: string;
  /** The worktree's copy of the authorised directory. */
  cwd: string;
  /** The worktree's Git directory. */
  gitDir: string;
  /** The roots of the user's checkout, and then of each worktree above this one. */
  checkouts: string[];
  /** The files below `root` that may be skills. A session is mounted before they are on the disk. */
  skills: string[];
  /** For the system prompt, and so the same in every task. */
  briefing: string;
}

/** From the settings of the agent's directory. */
export const WorktreeSettings = Type.Object({
  base: Type.Enum(["head", "working"]),
  setup: Type.Optional(Type.String()),
  /** The directory whose Pi settings choose the shell for `setup`. */
  target: Type.Object({ cwd: Type.String(), trusted: Type.Boolean() }),
  /** For the set-up, and for each Git command. */
  timeoutMs: Type.Number(),
  /** The folder with the project's settings, whose counterpart the set-up runs in. */
  project: Type.Optional(Type.String()),
  /** Whether the project's `.worktreeinclude` may be used. */
  isTrusted: Type.Boolean(),
});
export type WorktreeSettings = Static<typeof WorktreeSettings>;

export interface WorktreeRequest {
  branch: Branch;
  /** The worktree to cut it from, if that is not the user's checkout. */
  parent?: WorktreePaths;
  hadBranch: boolean;
  settings: WorktreeSettings;
  /** The agent whose work it starts from. */
  buildsOn?: Sibling;
  /** The role's check, which a merge runs again. */
  verify?: string;
}

/** How a task ended, for the commit of its work. */
export interface Summary {
  agent: string;
  report: string;
  isUnfinished: boolean;
  isVerified?: boolean;
}

export interface Sibling {
  name: string;
  branch: Branch;
}

/** What a task left for the user: its branch's name, as `unmerged` or `merged`, and its worktree's path. */
export interface Leftover {
  unmerged?: string;
  merged?: string;
  worktree?: string;
}

export interface Finished extends Leftover {
  notes: string[];
  /** What this task changed on the branch, as absolute paths in the user's checkout. */
  files?: string[];
}

export interface Worktree {
  readonly branch: Branch;
  readonly paths: WorktreePaths;
  /** What the agent must know of its branch and its copies, for the prompt. `prepare` adds to it. */
  readonly news: string[];
  /** Checks out, copies ignored files and runs the set-up. Call before any work. `open`'s signal aborts it. */
  prepare(show: (change: Partial<Progress>) => void): Promise<void>;
  /**
   * Commits the changes, unless there is no summary, and removes whatever holds no work. After `stop` it waits only
   * briefly for Git. Never rejects.
   */
  close(summary: Summary | undefined, siblings: Sibling[], stop: AbortSignal): Promise<Finished>;
}

export interface MergeOrder {
  /** By default, the agent's own words. */
  message?: string;
  /** That of the diff which the user read. If the work has changed since, nothing is merged. */
  version?: string;
}

export interface LandingRequest extends MergeOrder {
  branch: Branch;
  /** A directory of the checkout that is to get the work. */
  checkout: string;
  /** False for a lead's worktree, where the user's hooks and signing do not apply. */
  isUsers: boolean;
  timeoutMs: number;
  verifyTimeoutMs: number;
  /** For work that a kill left uncommitted. */
  summary: Summary;
  /** No agent of this tree has the branch, so one of another session may. */
  isStray: boolean;
}

export interface Diff {
  branch: string;
  stat: string;
  /** A sentence on whether it merges cleanly. */
  forecast: string;
  /** In Git's unified format. */
  patch: string;
  /** The patch was too long, and only `command` shows all of it. */
  isCut: boolean;
  command: string;
  version: string;
  /** The message that it would land with. Absent if a merge would make no commit. */
  message?: string;
}

/** A conflict or a failed check has changed nothing. `resolution` is a task for the agent, unless only the user can clear the way. */
export type Merge =
  { is: "merged"; message: string } | { is: "conflict" | "failed"; message: string; resolution?: string };

export interface Worktrees {
  /** Works out the branch's name and the worktree's path, and creates neither. */
  branchFor(name: string, history: Identity, target: string): Promise<Branch>;
  /** Waits for any merge or discard of that branch. If it rejects, it has left nothing new behind. */
  open(request: WorktreeRequest, signal: AbortSignal): Promise<Worktree>;
  /** By branch name. A branch is merged if the target's branch or `orInto` contains it. Read-only; never rejects. */
  survey(branches: Branch[], orInto?: string): Promise<[string, Leftover][]>;
  /** Our branches from any session, in these directories' repositories. Read-only; never rejects. */
  findAll(directories: string[]): Promise<Branch[]>;
  diff(request: LandingRequest, signal: AbortSignal): Promise<Diff>;
  merge(request: LandingRequest, signal: AbortSignal): Promise<Merge>;
  /** Resolves to what the user is told, which includes how to undo it. */
  discard(request: LandingRequest, signal: AbortSignal): Promise<string>;
}
