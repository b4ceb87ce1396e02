/**
 * An agent's work is the difference between its branch and its base. The base begins as the commit that the branch was
 * cut from, and takes in whatever reaches the branch from elsewhere: by a merge, a rebase or a reset.
 */
import { basename } from "node:path";
import { type Context, holdsFiles, PREFIX, parentsOf, refOf } from "./branch.ts";
import { commitTree, haveSameFiles, SUBJECTS, type Trial, tryApplying, tryMerge } from "./commits.ts";
import { type Head, headOf, ifFailed } from "./git.ts";
import { dropCommits, hasOnlyCommitted, keepCommits, madeInWorktree, refsFolder } from "./rescue.ts";

export interface Work {
  tip: string;
  /** The base. The agent's work is the difference between this commit and `tip`. */
  since: string;
  /** The checkout's. */
  head: Head;
  /** The agent changed nothing, or the checkout's branch has all of its commits. A detached HEAD is no branch. */
  isHeld: boolean;
}

/** The newest commits of everybody but this agent and those below it, with those that they have since given up. */
async function othersCommits(context: Context, isInTask: boolean): Promise<string[]> {
  const { git, agentDir, checkout, branch } = context;
  const refs = await git.lines(checkout.root, ["for-each-ref", "--format=%(refname)"]);
  const ownerOf = (ref: string): string | undefined => new RegExp(`/${PREFIX}/([^/]+)`).exec(ref)?.[1];
  const family = new Set<string | undefined>([basename(branch.name)]);
  for (const owner of new Set(refs.map(ownerOf)))
    if (owner && (await parentsOf(agentDir, owner)).includes(branch.name)) family.add(owner);
  const others = refs.filter((ref) => !family.has(ownerOf(ref)) || ref.startsWith(`${refsFolder(context)}/base/`));
  // Between two tasks the user may have committed on the agent's branch, which adds to its work.
  const logs = [...others.filter((ref) => /^refs\/(heads|remotes)\//.test(ref)), ...(isInTask ? ["HEAD"] : [])];
  const input = `${logs.join("\n")}\n`;
  const past = await git.lines(checkout.root, ["rev-list", "--walk-reflogs", "--stdin"], { input }).catch(ifFailed);
  return [...others, ...new Set(past)];
}

/** The newest of the commits that have come into the branch from elsewhere since `known` was its tip. */
async function takenIn(context: Context, tip: string, known: string[], head: Head): Promise<string[]> {
  const { git, checkout, branch, state } = context;
  const list = (commits: string[], without: string[], ...options: string[]): Promise<string[]> => {
    const input = [...commits, ...without.map((commit) => `^${commit}`), ""].join("\n");
    return git.lines(checkout.root, ["rev-list", ...options, "--ignore-missing", "--stdin"], { input });
  };
  const made = await madeInWorktree(context);
  const own = new Set([...made, ...(state.facts.base?.made ?? [])]);
  const unknown = (await list([tip], known)).filter((commit) => !own.has(commit));
  if (unknown.length === 0) return [];
  // Where nothing records what the agent made, only what the checkout's branch has is surely not its work.
  const inCheckout = head.branch && head.branch !== branch.name ? [head.commit] : [];
  const others = state.facts.base?.tip ? await othersCommits(context, holdsFiles(branch.worktree)) : inCheckout;
  // A commit that nobody else has is the agent's, however it was made.
  const nobodys = new Set(await list(unknown, [...known, ...others]));
  const foreign = unknown.filter((commit) => !nobodys.has(commit));
  const lines = foreign.length > 0 ? await list(foreign, known, "--parents") : [];
  const older = new Set(lines.flatMap((line) => line.split(" ").slice(1)));
  return foreign.filter((commit) => !older.has(commit)).reverse();
}

/** Adds to a base what merging these commits added to the branch, whose tip was `known`. */
async function extended(context: Context, base: string, known: string, commits: string[]): Promise<string> {
  const { git, checkout } = context;
  let since = base;
  for (const [at, commit] of commits.entries()) {
    const shared = await git.mergeBase(checkout.root, known, commit);
    // The newer lines replace the older ones, unless they were written over the agent's own.
    const winner = shared && !(await git.isAncestor(checkout.root, shared, base)) ? "ours" : "theirs";
    const ours = await commitTree(context, since, [known, ...commits.slice(0, at)], "Trial");
    const { tree } = await tryMerge(context, ours, commit, winner);
    const isPlain = at === 0 && (await haveSameFiles(context, tree, commit));
    since = isPlain ? commit : await commitTree(context, tree, [since, commit], SUBJECTS.start);
  }
  return since;
}

async function sizeOf({ git, checkout }: Context, since: string, tip: string): Promise<number> {
  const lines = await git.lines(checkout.root, ["diff-tree", "-r", "--numstat", since, tip]);
  return lines.flatMap((line) => line.split("\t", 2)).reduce((sum, count) => sum + (Number(count) || 1), 0);
}

async function baseOf(context: Context, tip: string, head: Head): Promise<string> {
  const { git, checkout, state } = context;
  const { root } = checkout;
  const { base } = state.facts;
  if (base && (tip === base.tip || tip === base.commit)) return tip === base.tip ? base.commit : tip;
  if (!base || !(await git.commitOf(root, base.commit)))
    return (await git.mergeBase(root, head.commit, tip)) ?? head.commit;

  const known = (base.tip && (await git.commitOf(root, base.tip))) || base.commit;
  const commits = await takenIn(context, tip, [known, base.commit], head);
  const kept = await extended(context, base.commit, known, commits);
  const isIntact = (await git.isAncestor(root, known, tip)) || (await git.isAncestor(root, base.commit, tip));
  const fork =
    isIntact || (await hasOnlyCommitted(context, known)) ? undefined : await git.mergeBase(root, base.commit, tip);
  if (!fork) return kept;
  // A rebase or a reset may have copied the base's changes, or left them behind. One file of the base's that is still
  // there shows a copy. Otherwise the reading with the smaller difference is the likelier.
  const dropped = await extended(context, fork, fork, commits);
  const changed = await git.differing(root, kept, tip);
  if ((await git.differing(root, dropped, kept)).some((path) => !changed.includes(path))) return kept;
  return (await sizeOf(context, dropped, tip)) < (await sizeOf(context, kept, tip)) ? dropped : kept;
}

/** Undefined if the branch is gone. `tip` stands in for the branch's. */
export async function workOf(context: Context, tip?: string): Promise<Work | undefined> {
  const { git, checkout, branch } = context;
  tip ??= await git.commitOf(checkout.root, refOf(branch));
  if (!tip) return undefined;
  const head = await headOf(git, checkout.root);
  const since = await baseOf(context, tip, head);
  const isOther = head.branch !== undefined && head.branch !== branch.name;
  const isHeld =
    (await haveSameFiles(context, since, tip)) || (isOther && (await git.isAncestor(checkout.root, tip, head.commit)));
  return { tip, since, head, isHeld };
}

/** Stores the base as it is now. Call before the worktree goes, since its reflog says which commits the agent made. */
export async function recordBase(context: Context): Promise<Work | undefined> {
  const { base } = context.state.facts;
  const work = await workOf(context);
  const made = [...new Set([...(base?.made ?? []), ...(await madeInWorktree(context))])];
  if (!work || (work.tip === base?.tip && made.length === base.made?.length)) return work;
  if (work.since !== base?.commit) await keepCommits(context, "base", [work.since]);
  await context.state.update({ base: { commit: work.since, tip: work.tip, made } });
  return work;
}

/**
 * A commit that moves the agent's work onto another start, when it is merged into the branch. With the base as a
 * parent, Git also takes out what the base has and the new start has not.
 */
export async function newStart(context: Context, { since, tip }: Work, start: string): Promise<string> {
  const { git, checkout, branch } = context;
  // That needs the base in the branch's history, which it is not after a rebase or a squash.
  if (!(await git.isAncestor(checkout.root, since, tip))) {
    await git.run(checkout.root, [
      "update-ref",
      refOf(branch),
      await commitTree(context, tip, [tip, since], SUBJECTS.start),
      tip,
    ]);
    await recordBase(context);
  }
  const commit = await commitTree(context, start, [start, since], SUBJECTS.start);
  await keepCommits(context, "base", [commit]);
  return commit;
}

/** It works whatever the user's merge settings, and leaves the commit to us. */
export const mergeCommand = (commit: string): string =>
  `git merge --no-ff --no-commit --no-verify-signatures ${commit.slice(0, 12)}`;

/** What merging the work into the checkout would give. */
export const tryLanding = (context: Context, work: Work): Promise<Trial> =>
  tryApplying(context, work, work.head.commit);

/** Also true if merging would change nothing, as after a squash or a cherry-pick. */
export async function isMerged(context: Context, work: Work): Promise<boolean> {
  const { git, checkout, branch, state } = context;
  const { head, tip } = work;
  if (work.isHeld) return true;
  if (!head.branch || head.branch === branch.name) return false;
  // A hook may have changed the files that landed.
  const { landed } = state.facts;
  if (landed?.tip === tip && (await git.isAncestor(checkout.root, landed.commit, head.commit).catch(ifFailed)))
    return true;
  const trial = await tryLanding(context, work).catch(ifFailed);
  return !!trial && !trial.conflicts && (await haveSameFiles(context, trial.tree, head.commit));
}

/** Keeps the agent's commits reachable, if it made any. Git refuses if the branch is checked out anywhere. */
export async function deleteBranch(context: Context, { tip, since }: Work, as: "landed" | "deleted"): Promise<void> {
  const { git, checkout, branch, inTurn } = context;
  if (tip !== since) await keepCommits(context, as, [tip]);
  await inTurn(() => git.run(checkout.root, ["branch", "--delete", "--force", branch.name]));
  // A discard can be undone, and the work is then measured from its base again.
  if (tip === since || as === "landed") await dropCommits(context, "base");
}
