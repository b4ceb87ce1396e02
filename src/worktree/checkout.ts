/** The checkout that a branch is cut from and merged into: the user's, or the worktree of the agent's parent. */
import { messageOf, SubagentError } from "../tree/errors.ts";
import { type Git, GitFailure, ifNone } from "./git.ts";

/** The first with `merge-tree --write-tree`. Every other option that we use is older. */
const OLDEST = { major: 2, minor: 38 };

export interface Checkout {
  root: string;
  /** The path of the directory that was asked about, below the root. */
  prefix: string;
  /** The Git directory that all worktrees of the repository share. */
  repository: string;
}

export interface Head {
  commit: string;
  /** Absent if it is detached. */
  branch?: string;
}

/** A Git whose version cannot be read is left to fail in its own words. */
export async function refuseOldGit(git: Git, cwd: string): Promise<void> {
  const [found, major, minor] = /(\d+)\.(\d+)[.\d]*/.exec(await git.run(cwd, ["version"]).catch(() => "")) ?? [];
  if (!found || (Number(major) - OLDEST.major || Number(minor) - OLDEST.minor) >= 0) return;
  const cause = `A worktree needs Git ${OLDEST.major}.${OLDEST.minor} or newer, and this is Git ${found}.`;
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    `${cause} Ask the user to update Git, or delegate without worktree isolation.`,
  );
}

export async function inspect(git: Git, directory: string): Promise<Checkout> {
  const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"];
  const [root = "", repository = "", prefix = ""] = await git.lines(directory, args).catch((error: unknown) => {
    if (!(error instanceof GitFailure)) throw error;
    throw new Error(`${directory} is not in a Git repository (${messageOf(error)})`);
  });
  return { root, repository, prefix };
}

/** Empty on a detached HEAD. */
export function currentBranch(git: Git, root: string): Promise<string> {
  return git.run(root, ["branch", "--show-current"]);
}

export async function headOf(git: Git, root: string): Promise<Head> {
  const [commit, branch] = await Promise.all([git.commitOf(root, "HEAD"), currentBranch(git, root)]);
  if (!commit) throw new Error(`${root} has no commit yet`);
  return { commit, branch: branch || undefined };
}

/** Newer Git runs the hooks in its configuration whatever `core.hooksPath` says. Each must be switched off by name. */
export async function hooksOff(git: Git, directory: string): Promise<string[]> {
  const args = ["config", "--null", "--name-only", "--get-regexp", "^hook\\..*\\.command$"];
  const keys = await git.list(directory, args).catch(ifNone);
  return (keys ?? []).map((key) => key.replace(/command$/, "enabled=false"));
}
