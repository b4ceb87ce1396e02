import { basename, join } from "node:path";
import { shellWord } from "../shared/text.ts";
import type { Branch } from "../tree/types.ts";
import type { Checkout } from "./checkout.ts";
import type { Git } from "./git.ts";
import type { BranchState } from "./state.ts";

/** What each step on one agent's branch is given. */
export interface Context {
  git: Git;
  agentDir: string;
  branch: Branch;
  checkout: Checkout;
  state: BranchState;
  /** For short work that reads or changes the list of worktrees. Git fails if it meets the half-made entry of another. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
}

export const refOf = ({ name }: Pick<Branch, "name">): string => `refs/heads/${name}`;

/** Git's own folder for the worktree, with its index and reflog. It is still there if the worktree was deleted. */
export function gitDirOf({ checkout, branch }: Context): string {
  return join(checkout.repository, "worktrees", basename(branch.worktree));
}

/** The start of a command that the user can paste. */
export function gitIn(path: string): string {
  return `git -C ${shellWord(path)}`;
}
