/** Ends a task's use of its worktree: saves the work, removes whatever holds none, and says what is left. */
import fs from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { messageOf } from "../model/errors.ts";
import { isInside } from "../shared/fs.ts";
import type { Finished, Sibling, Summary } from "../tree/git-port.ts";
import { type Context, mayHoldWork, PREFIX } from "./branch.ts";
import { currentBranch, overlapping, pathList } from "./git.ts";
import { bringBack, keptNotes, removeWorktree, setAside } from "./ignored.ts";
import { isWorktree } from "./opening.ts";
import { rescue, rescueNotes } from "./rescue.ts";
import { commitMessage, deleteBranch, followBase, identityOptions, workNotes, workOf } from "./work.ts";

/** Adds to `notes`. Rejects with the reason if the worktree has to stay. */
export async function saveAndRemove(context: Context, summary: Summary, notes: string[]): Promise<void> {
  await rescue(context);
  if (mayHoldWork(context)) {
    if (!(await isWorktree(context))) throw new Error("Git no longer takes it for a worktree");
    await save(context, summary, notes).catch(async (error: unknown) => {
      await bringBack(context).catch(() => undefined);
      throw error;
    });
  }
  await removeWorktree(context);
}

/** Deletes a branch that holds nothing of its own, unless its worktree stays. Resolves to what to say of any other. */
async function settle(context: Context, siblings: Sibling[]): Promise<string[]> {
  const work = await workOf(context);
  if (work && !work.isHeld) return workNotes(context, work, siblings);
  if (work && !fs.existsSync(context.branch.worktree)) await deleteBranch(context);
  return [];
}

/** Without a summary no task has run, so nothing is committed. Never rejects. */
export async function finish(context: Context, summary: Summary | undefined, siblings: Sibling[]): Promise<Finished> {
  const { branch, state } = context;
  const { name, worktree } = branch;
  const isHalfMade = state.facts.stage === "half-made";
  const remarks =
    isHalfMade || fs.existsSync(worktree)
      ? []
      : ["Its worktree was deleted in mid-task, with whatever was not committed."];
  try {
    if (summary) await saveAndRemove(context, summary, remarks);
    else if (isHalfMade) await removeWorktree(context);
  } catch (error) {
    remarks.push(`Its worktree stays at ${worktree}, because ${messageOf(error)}.`);
  }
  const onBranch = await settle(context, siblings).catch((error: unknown) => [
    `Its branch ${name} stays, and may hold work: ${messageOf(error)}.`,
  ]);
  const elsewhere = await rescueNotes(context).catch(() => []);
  if (state.facts.usedBy) await state.update({ usedBy: undefined }).catch(() => undefined);
  const notes = [...onBranch, ...remarks, ...elsewhere, ...keptNotes(context)];
  return {
    notes: notes.length > 0 ? notes : ["It left no changes, so it has no branch or worktree."],
    unmerged: onBranch.length > 0 ? name : undefined,
    worktree: fs.existsSync(worktree) ? worktree : undefined,
  };
}

// Commits what an agent left in its worktree. Each function throws the reason if some of it cannot be saved.

/** An index entry is its details, a tab and its path. */
const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

function refuseIfAny(what: string, paths: string[]): void {
  if (paths.length > 0) throw new Error(`${what}: ${pathList(paths)}`);
}

/** What we put there, less whatever the checkout has since begun to track. */
async function copiesIn({ git, checkout, state }: Context): Promise<string[]> {
  const provided = state.facts.copies.paths;
  if (provided.length === 0) return [];
  const isTracked = overlapping(await git.tracked(checkout.root));
  return provided.filter((entry) => !isTracked(entry));
}

async function refuseConflicts({ git, branch }: Context): Promise<void> {
  const conflicts = (await git.list(branch.worktree, ["ls-files", "-z", "--unmerged"])).map(pathOf);
  refuseIfAny("it has unresolved conflicts, and nothing was committed for it", conflicts);
}

async function commit(context: Context, summary: Summary): Promise<string[]> {
  const { git, branch } = context;
  const { worktree } = branch;
  await git.run(worktree, ["add", "--all", "--sparse"]);
  const notes = await unstageOutwardLinks(context);
  const isSame = await git.says(worktree, ["diff-index", "--cached", "--quiet", "HEAD", "--"]);
  const isMerging = await git.commitOf(worktree, "MERGE_HEAD");
  if (isSame && !isMerging) return notes;
  const args = [...(await identityOptions(context)), "commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  await git.run(worktree, args, { input: commitMessage(summary) });
  if (!isMerging) return notes;
  // Ending a merge brings back what `--autostash` had put aside.
  await refuseConflicts(context);
  return [...new Set([...notes, ...(await commit(context, summary))])];
}

/** One that was only checked out, as a set-up does, can be checked out again. */
async function holdsWork({ git }: Context, submodule: string): Promise<boolean> {
  if (!fs.existsSync(join(submodule, ".git"))) return true;
  const changes = await git.run(submodule, ["status", "--porcelain", "--untracked-files=normal"]);
  const local = ["rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes"];
  return changes !== "" || (await git.run(submodule, local)) !== "";
}

/** Git would silently delete these with the worktree. Resolves to whether any submodule is checked out. */
async function checkNothingUnsaved(context: Context): Promise<boolean> {
  const { git } = context;
  const { worktree } = context.branch;
  const index = await git.list(worktree, ["ls-files", "-z", "-v", "--stage"]);
  const present = (pattern: RegExp): string[] =>
    index
      .filter((entry) => pattern.test(entry))
      .map(pathOf)
      .filter((path) => fs.existsSync(join(worktree, path)));
  const submodules = present(/^. 160000 /).filter((path) => fs.readdirSync(join(worktree, path)).length > 0);
  for (const path of submodules)
    if (await holdsWork(context, join(worktree, path)))
      refuseIfAny("a submodule may hold work that exists only there", [path]);
  // A sparse checkout marks all its absent files so, and itself unmarks those that are present.
  const isSparse = (await git.run(worktree, ["config", "--bool", "--default=false", "core.sparseCheckout"])) === "true";
  refuseIfAny("it holds files whose changes Git overlooks", present(isSparse ? /^[a-z] / : /^[Sa-z] /));
  return submodules.length > 0;
}

/** Once this resolves, the worktree holds nothing that would be missed. */
async function save(context: Context, summary: Summary, notes: string[]): Promise<void> {
  const { git, branch, state } = context;
  await refuseConflicts(context);
  const current = await currentBranch(git, branch.worktree);
  await followBase(context);
  await setAside(context, await copiesIn(context));
  if (current === branch.name) {
    const failure = (error: unknown): Error => new Error(`its changes could not be committed: ${messageOf(error)}`);
    notes.push(...(await commit(context, summary).catch((error: unknown) => Promise.reject(failure(error)))));
  } else if (await git.run(branch.worktree, ["status", "--porcelain", "--untracked-files=normal"]))
    throw new Error(`it left its branch for ${current || "a detached HEAD"}, and nothing was committed for it`);
  // Submodules cannot wait outside the worktree, so the next task runs the set-up again.
  if (await checkNothingUnsaved(context)) await state.update({ copies: { ...state.facts.copies, setUp: undefined } });
}

// Merging a link such as `node_modules` would replace the user's folder with a link to itself.

function pointsOut(worktree: string, link: string): boolean {
  const path = join(worktree, link);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const text = fs.readlinkSync(path);
  if (isAbsolute(text) || !isInside(worktree, resolve(dirname(path), text))) return true;
  return fs.existsSync(path) && !isInside(fs.realpathSync(worktree), fs.realpathSync(path));
}

/** The staged links that the commit does not have. */
async function linksSince({ git, branch }: Context, commit: string): Promise<string[]> {
  const changes = await git.list(branch.worktree, ["diff-index", "--cached", "-z", "--no-renames", commit, "--"]);
  return changes.filter((_, at) => at % 2 === 1 && /^:\d+ 120000 /.test(changes[at - 1] ?? ""));
}

/** Any other link came with the user's commits, and leaving it out would delete theirs. `head` is the checkout's. */
async function madeByAgent(context: Context, links: string[], head: string): Promise<string[]> {
  const { git, branch, state } = context;
  const log = ["log", "-z", "-c", "--name-only", "--no-renames", "--format=", "--ignore-missing"];
  const users = [head, state.facts.base?.commit ?? head, `--exclude=${PREFIX}/*`, "--branches", "--remotes"];
  const merging = await git.commitOf(branch.worktree, "MERGE_HEAD");
  const [notUsers, staged, notMerged, ...committed] = await Promise.all([
    linksSince(context, head),
    linksSince(context, "HEAD"),
    merging ? linksSince(context, merging) : links,
    git.list(branch.worktree, [...log, "HEAD", "--not", ...users, "--"]),
    // The agent may have made a branch of its own, which would pass for the user's.
    git.list(branch.worktree, [...log, "--walk-reflogs", "--grep-reflog=^commit", "HEAD", "--"]),
  ]);
  const made = new Set([...staged.filter((link) => notMerged.includes(link)), ...committed.flat()]);
  return links.filter((link) => made.has(link) && notUsers.includes(link));
}

/** Resolves to notes. */
async function unstageOutwardLinks(context: Context): Promise<string[]> {
  const { git } = context;
  const { worktree } = context.branch;
  const { since = "HEAD", head } = (await workOf(context)) ?? {};
  const added = (await linksSince(context, since)).filter((link) => pointsOut(worktree, link));
  const outward = added.length > 0 && head ? await madeByAgent(context, added, head.commit) : added;
  if (outward.length === 0) return [];
  await git.run(worktree, ["--literal-pathspecs", "reset", "--quiet", since, "--", ...outward]);
  const described = outward.map((link) => `${link} -> ${fs.readlinkSync(join(worktree, link))}`);
  return [`Links that point out of its worktree were not committed: ${pathList(described)}`];
}
