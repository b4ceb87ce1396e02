/** Puts an agent's branch in its worktree, for one task. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { Place } from "../tree/ports.ts";
import type { Branch } from "../tree/types.ts";
import { branchOf, git, hasBranch, isAncestor, succeeds } from "./git.ts";

/**
 * The checkout that a branch is cut from: the repository's root, the target directory's path below it, and its HEAD.
 */
export interface Checkout {
  root: string;
  prefix: string;
  head: string;
}

async function inspect(directory: string): Promise<Checkout> {
  const refuse = (fault: string, remedy: string): SubagentError =>
    new SubagentError("SUBAGENT_START_FAILED", `A worktree cannot be made: ${directory} ${fault}. ${remedy}`);
  const root = await git(directory, "rev-parse", "--show-toplevel").catch((error: unknown) => {
    throw refuse(`is not in a Git repository (${messageOf(error)})`, "Delegate without worktree isolation.");
  });
  const head = await git(root, "rev-parse", "--verify", "HEAD^{commit}").catch(() => {
    throw refuse("has no commit yet", "Commit first, or delegate without worktree isolation.");
  });
  return { root, head, prefix: await git(directory, "rev-parse", "--show-prefix") };
}

/** A branch also counts as merged if merging it would change nothing, as after a squash or a cherry-pick. */
async function isMerged({ root, head }: Checkout, branch: string): Promise<boolean> {
  if (await isAncestor(root, branch, head)) return true;
  const merged = await git(root, "merge-tree", "--write-tree", head, `refs/heads/${branch}`).catch(() => "");
  return merged === (await git(root, "rev-parse", `${head}^{tree}`));
}

/**
 * Makes sure that the worktree exists. If the branch is not as the agent left it, resolves to a sentence that says so.
 */
async function checkOut(checkout: Checkout, { name, worktree }: Branch): Promise<string | undefined> {
  const { root, head } = checkout;
  const afresh = "so this task began from the checkout's latest commit.";
  if (!fs.existsSync(worktree)) {
    // Git still knows a worktree whose folder was deleted by hand.
    await succeeds(git(root, "worktree", "remove", worktree));
    const exists = await hasBranch(root, name);
    await git(root, "worktree", "add", "--quiet", ...(exists ? [worktree, name] : ["-b", name, worktree, head]));
    if (!exists) return `The branch had been deleted, ${afresh}`;
  }
  if (!fs.existsSync(join(worktree, ".git"))) throw new Error(`${worktree} is no longer a Git worktree. Move it away`);
  const current = await branchOf(worktree);
  if (current !== name) return `The worktree had been left on ${current}, where nothing is committed automatically.`;
  if ((await git(worktree, "status", "--porcelain")) || !(await isMerged(checkout, name))) return undefined;
  await git(worktree, "checkout", "--quiet", "--no-overwrite-ignore", "-B", name, head);
  return `The branch had been merged, or held no work, ${afresh}`;
}

export async function start(
  directory: string,
  branch: Branch,
  hadBranch: boolean,
): Promise<{ checkout: Checkout; place: Place; notes: string[] }> {
  const checkout = await inspect(directory);
  const dirty = await git(checkout.root, "status", "--porcelain");
  const fate = await checkOut(checkout, branch);
  const news = hadBranch && fate ? [fate] : [];
  const briefing = [
    `You work in a Git worktree, on the branch ${branch.name}. Stay on it: changes are committed for you at the end.`,
    "If you are given a path in another checkout of this repository, use the same file in this worktree.",
    ...news,
  ].join(" ");
  const cwd = join(branch.worktree, checkout.prefix, ".");
  // The worktree lacks this folder if it has no committed files, because Git does not track folders.
  await fs.promises.mkdir(cwd, { recursive: true });
  const warnings = dirty ? [`${checkout.root} had uncommitted changes, which it could not see.`] : [];
  return { checkout, place: { root: branch.worktree, cwd, briefing }, notes: [...news, ...warnings] };
}
