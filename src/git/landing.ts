/** Diff, merge and discard. */
import fs from "node:fs";
import { messageOf, SubagentError } from "../model/errors.ts";
import { oneLine } from "../shared/text.ts";
import type { Diff, Merge, Summary } from "../tree/git-port.ts";
import { type Context, gitIn, mayHoldWork, refOf } from "./branch.ts";
import { saveAndRemove } from "./closing.ts";
import { GitFailure, overlapping, pathList, withoutSlash } from "./git.ts";
import { dropParked, keptNotes } from "./ignored.ts";
import { clearAway, isWorktree, removeStaleLocks } from "./opening.ts";
import { keepCommits, rescueNotes } from "./rescue.ts";
import {
  commitTree,
  deleteBranch,
  forecast,
  inFiles,
  isMerged,
  snapshot,
  statOf,
  tryLanding,
  type Work,
  workOf,
} from "./work.ts";

const MAX_PATCH_BYTES = 2_000_000;

function branchGone({ branch }: Context): SubagentError {
  return new SubagentError("MERGE_FAILED", `The branch ${branch.name} no longer exists: it was merged or discarded.`);
}

/** While the agent has a worktree, this includes what it has not committed. */
export async function diff(context: Context): Promise<Diff> {
  const { git, checkout, branch, state } = context;
  const provided = state.facts.copies.paths;
  const isWhole = mayHoldWork(context) && (await isWorktree(context));
  const head = isWhole ? await git.commitOf(branch.worktree, "HEAD") : undefined;
  const work = await workOf(context, head && (await snapshot(context, branch.worktree, head, "Uncommitted", provided)));
  if (!work) throw branchGone(context);
  const plain = [
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--find-renames",
    "--src-prefix=a/",
    "--dst-prefix=b/",
  ];
  const args = ["diff", ...plain, "--submodule=short", work.since, work.tip, "--"];
  const patch = await git.run(checkout.root, args, { maxBytes: MAX_PATCH_BYTES + 2 });
  const isCut = Buffer.byteLength(patch) > MAX_PATCH_BYTES;
  return {
    branch: branch.name,
    stat: await statOf(context, work),
    forecast: await forecast(context, work, []),
    patch: isCut ? patch.slice(0, patch.lastIndexOf("\n")) : patch,
    command: `${gitIn(checkout.root)} diff ${work.since.slice(0, 12)} ${work.tip.slice(0, 12)}`,
    isCut,
  };
}

function conflict({ branch }: Context, { head, since, hasBase }: Work, files: string[]): Merge {
  const hint = hasBase ? " If you had not committed these files when the agent began, commit them first." : "";
  const command = hasBase ? `git rebase --onto ${head.commit} ${since}` : `git merge --no-edit ${head.commit}`;
  const resolution = [
    `Resolve the conflicts with ${head.branch}.`,
    `They are${inFiles(files) || " in how folders were renamed"}. Run \`${command}\` in your worktree.`,
    `Keep the intent of both sides, run the tests, and finish the ${hasBase ? "rebase" : "merge"}.`,
  ].join(" ");
  const message = `${branch.name} conflicts with ${head.branch}${inFiles(files)}. Nothing was changed.${hint}`;
  return { is: "conflict", message, resolution };
}

/** The commit that the checkout's branch is to move to. */
async function landingCommit(context: Context, work: Work, tree: string): Promise<string> {
  const { git, checkout, branch, state } = context;
  const { head, since, tip } = work;
  const provided = state.facts.copies.paths;
  const log = (...args: string[]): Promise<string> =>
    git.run(checkout.root, ["--literal-pathspecs", "log", "--reverse", `${since}..${tip}`, `^${head.commit}`, ...args]);
  // The agent may itself have committed a copy, such as `.env`, which its history would carry along.
  if (work.hasBase || (provided.length > 0 && (await log("--format=%H", "--", ...provided))))
    return commitTree(context, tree, [head.commit], `${(await log("--no-merges", "--format=%B")).trim()}\n`);
  if (await git.isAncestor(checkout.root, head.commit, tip)) return tip;
  const [subject = ""] = (await log("--format=%s")).split("\n");
  return commitTree(
    context,
    tree,
    [head.commit, tip],
    `Merge "${oneLine(subject)}"\n\nFrom the branch ${branch.name}.\n`,
  );
}

/** The user's uncommitted and ignored files that moving to this commit would overwrite. */
async function inTheWay({ git, checkout: { root } }: Context, commit: string): Promise<string[]> {
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"];
  const isUsers = overlapping((await git.list(root, status)).map((entry) => withoutSlash(entry.slice(3))));
  return (await git.differing(root, "HEAD", commit)).filter(isUsers);
}

/** Resolves to what is left to say. `isHeld` says that a branch has all of its commits. */
async function cleanUp(context: Context, tip: string | undefined, isHeld: boolean): Promise<string[]> {
  if (tip && !isHeld) await keepCommits(context, "deleted", [tip]);
  if (tip) await deleteBranch(context);
  await dropParked(context);
  return [...(await rescueNotes(context)), ...keptNotes(context)];
}

/** The merge is worked out in Git's object store. The checkout changes only in one last step, whole or not at all. */
export async function merge(context: Context, summary: Summary): Promise<Merge> {
  const { git, checkout, branch, state } = context;
  const refuse = (cause: string): SubagentError => new SubagentError("MERGE_FAILED", `Nothing was merged: ${cause}`);
  const notes: string[] = [];
  await removeStaleLocks(context);
  await saveAndRemove(context, summary, notes).catch((error: unknown) => {
    throw refuse(`its worktree ${branch.worktree} holds unsaved work, because ${messageOf(error)}. Ask it to finish.`);
  });
  const work = await workOf(context);
  if (!work) throw branchGone(context);
  const into = work.head.branch;
  if (!into || into === branch.name)
    throw refuse(`${checkout.root} is on ${into ?? "a detached HEAD"}. Switch to the branch that is to get the work.`);

  let text = `${into} already has the work of ${branch.name}.`;
  if (!(await isMerged(context, work))) {
    const { tree, conflicts } = await tryLanding(context, work);
    if (conflicts) return conflict(context, work, conflicts);
    const commit = await landingCommit(context, work, tree);
    const totals = await git.run(checkout.root, [
      "diff",
      "--no-ext-diff",
      "--shortstat",
      work.head.commit,
      commit,
      "--",
    ]);
    const exactly = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash", "--no-verify-signatures"];
    try {
      await git.run(checkout.root, ["merge", "--quiet", ...exactly, commit]);
    } catch (error) {
      const files = error instanceof GitFailure ? await inTheWay(context, commit) : [];
      if (files.length === 0) throw error;
      const message = `Merging ${branch.name} would overwrite uncommitted changes in ${pathList(files)}. Nothing was changed.`;
      return { is: "conflict", message: `${message} Commit, stash or move them, then merge again.` };
    }
    text = `Merged ${branch.name} into ${into}: ${totals.trim()}.`;
  }
  try {
    await state.update({ stage: "merged" });
    notes.push(...(await cleanUp(context, work.tip, await git.isAncestor(checkout.root, work.tip, "HEAD"))));
  } catch (error) {
    notes.push(`The branch could not be deleted: ${messageOf(error)}.`);
  }
  return { is: "merged", message: [text, ...notes].join("\n") };
}

/** Resolves to what the user is told. */
export async function discard(context: Context, summary: Summary): Promise<string> {
  const { git, checkout, branch } = context;
  const hadWorktree = fs.existsSync(branch.worktree);
  await removeStaleLocks(context);
  await saveAndRemove(context, summary, []).catch(() => clearAway(context));
  const tip = await git.commitOf(checkout.root, refOf(branch));
  if (!tip && !hadWorktree) throw branchGone(context);
  const notes = await cleanUp(context, tip, false);
  const undo = tip ? ` To undo: ${gitIn(checkout.root)} branch ${branch.name} ${tip.slice(0, 12)}` : "";
  return [`Discarded ${branch.name}.${undo}`, ...notes].join("\n");
}
