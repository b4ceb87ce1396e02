/** What an agent's branch holds, as seen from a checkout. Nothing here changes a branch or a file. */
import { type Head, headOf } from "./checkout.ts";
import { commitTree } from "./commit.ts";
import { type Context, refOf } from "./context.ts";
import { GitFailure, ifFailed, ifNone } from "./git.ts";

export interface Work {
  tip: string;
  head: Head;
  /** The agent's own changes are those after this commit. */
  since: string;
  /** That commit is ours, and must not land. */
  hasBase: boolean;
  /** The branch can go: the agent added nothing, or the checkout's branch has all of it. A detached HEAD is no branch. */
  isHeld: boolean;
}

export interface Trial {
  tree: string;
  /** Undefined if the merge is clean. */
  conflicts?: string[];
}

/** Undefined if the branch is gone. `tip` stands in for the branch's. */
export async function workOf(context: Context, tip?: string): Promise<Work | undefined> {
  const { git, checkout, branch, state } = context;
  const { root } = checkout;
  const { cutFrom, formerBase, hasBase } = state.facts;
  tip ??= await git.commitOf(root, refOf(branch));
  if (!tip) return undefined;
  const head = await headOf(git, root);
  const fork = await git.run(root, ["merge-base", head.commit, tip]).catch(ifNone);
  const isBare = tip === cutFrom || tip === formerBase;
  const isHeld = isBare || (fork === tip && head.branch !== undefined && head.branch !== branch.name);
  // A rebase leaves the base behind, and Git may since have pruned it.
  const start = cutFrom && (await git.commitOf(root, cutFrom)) && (await git.isAncestor(root, cutFrom, tip)) && cutFrom;
  if (start && hasBase && !(await git.isAncestor(root, start, head.commit)))
    return { tip, head, since: start, hasBase: true, isHeld };
  const since = fork === tip && !isHeld ? start : fork;
  return { tip, head, since: since || start || head.commit, hasBase: false, isHeld };
}

/** Merges two commits in Git's object store alone. */
export async function tryMerge({ git, checkout }: Context, ours: string, theirs: string): Promise<Trial> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  try {
    const [tree = ""] = await git.list(checkout.root, args);
    return { tree };
  } catch (error) {
    if (!(error instanceof GitFailure) || error.status !== 1 || !error.output) throw error;
    const [tree = "", ...conflicts] = error.output.split("\0").filter(Boolean);
    return { tree, conflicts };
  }
}

/** What merging the agent's own changes into the checkout would give. */
export async function tryLanding(context: Context, { tip, head, since, hasBase }: Work): Promise<Trial> {
  // With the base as a second parent, Git takes what is in the base as merged already, and leaves it out.
  const ours = hasBase
    ? await commitTree(context, `${head.commit}^{tree}`, [head.commit, since], "Trial")
    : head.commit;
  return tryMerge(context, ours, tip);
}

/** Also true if merging would change nothing, as after a squash or a cherry-pick. */
export async function isMerged(context: Context, work: Work): Promise<boolean> {
  const { git, checkout, branch } = context;
  if (work.isHeld) return true;
  if (!work.head.branch || work.head.branch === branch.name) return false;
  const trial = await tryLanding(context, work).catch(ifFailed);
  if (!trial || trial.conflicts) return false;
  return trial.tree === (await git.run(checkout.root, ["rev-parse", `${work.head.commit}^{tree}`]));
}

/** Git refuses if it is checked out anywhere. */
export async function deleteBranch({ git, checkout, branch, inTurn }: Context): Promise<void> {
  await inTurn(() => git.run(checkout.root, ["branch", "--delete", "--force", branch.name]));
}
