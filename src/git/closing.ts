/** Ends a task's use of its worktree: saves the work, removes whatever holds none, and says what is left. */
import fs from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { messageOf } from "../model/errors.ts";
import { isInside } from "../shared/fs.ts";
import type { Finished, Sibling, Summary } from "../tree/git-port.ts";
import { type Context, gitDirOf, holdsFiles, mayHoldWork } from "./branch.ts";
import {
  type Change,
  changesBetween,
  commitTree,
  OUR_IDENTITY,
  restored,
  SUBJECTS,
  stageAll,
  stageFrom,
  treeOnDisk,
  treesOf,
  untouched,
} from "./commits.ts";
import { workNotes } from "./forecast.ts";
import { currentBranch, GitFailure, ifFailed, pathList } from "./git.ts";
import { bringBack, copiesAmong, copiesIn, isThere, keep, keptNotes, removeWorktree, setAside } from "./ignored.ts";
import { MAX_REPLY, savingMessage } from "./message.ts";
import { clearAway, isWorktree } from "./opening.ts";
import { rescue, rescueNotes, rescueSubmodules } from "./rescue.ts";
import { deleteBranch, recordBase, type Work, workOf } from "./work.ts";

/** Adds to `notes`. Rejects with the reason if the worktree has to stay. */
export async function saveAndRemove(context: Context, summary: Summary, notes: string[]): Promise<void> {
  await rescue(context);
  if (mayHoldWork(context)) {
    // Something, such as a development server, has written to the folder of a worktree that was removed.
    if (!fs.existsSync(gitDirOf(context))) {
      await clearAway(context);
      return;
    }
    if (!(await isWorktree(context))) throw new Error("Git no longer takes it for a worktree");
    await save(context, summary, notes).catch(async (error: unknown) => {
      await bringBack(context, "kept")
        .then(() => bringBack(context, "parked"))
        .catch(() => undefined);
      throw error;
    });
  }
  await rescueSubmodules(context);
  await recordBase(context);
  await removeWorktree(context);
}

/** Deletes a branch that holds nothing of its own, unless its worktree stays. Resolves to what to say of any other. */
async function settle(context: Context, summary: Summary | undefined, siblings: Sibling[]): Promise<string[]> {
  const work = await workOf(context);
  if (work?.isHeld && !holdsFiles(context.branch.worktree)) await deleteBranch(context, work, "deleted");
  if (!work || work.isHeld) return [];
  if (summary && !summary.isUnfinished) await recordAnswer(context, work, summary);
  return workNotes(context, work, siblings);
}

/** What a merge will need of a task that completed. */
async function recordAnswer(context: Context, { tip }: Work, { report, isVerified }: Summary): Promise<void> {
  const { reply, message } = context.state.facts;
  // The check may have passed only thanks to a file that does not land.
  const isWhole = isVerified && keptNotes(context).length === 0 && !holdsFiles(context.branch.worktree);
  const [verifiedTree] = isWhole ? await treesOf(context, tip) : [];
  await context.state.update({
    reply: (message !== "refused" && reply) || report.slice(0, MAX_REPLY),
    message: message && "rewritten",
    verifiedTree,
  });
}

/** Without a summary no task has run, so nothing is committed. Never rejects. */
export async function finish(context: Context, summary: Summary | undefined, siblings: Sibling[]): Promise<Finished> {
  const { branch, state } = context;
  const { name, worktree } = branch;
  const isHalfMade = state.facts.stage === "half-made";
  const remarks =
    isHalfMade || holdsFiles(worktree)
      ? []
      : ["Its worktree was deleted in mid-task, with whatever was not committed."];
  try {
    if (summary) await saveAndRemove(context, summary, remarks);
    else if (isHalfMade) await removeWorktree(context);
  } catch (error) {
    remarks.push(`Its worktree stays at ${worktree}, because ${messageOf(error)}.`);
  }
  const [onBranch, elsewhere] = await Promise.all([
    settle(context, summary, siblings).catch((error: unknown) => [
      `Its branch ${name} stays, and may hold work: ${messageOf(error)}.`,
    ]),
    rescueNotes(context).catch(() => []),
  ]);
  if (state.facts.usedBy) await state.update({ usedBy: undefined }).catch(() => undefined);
  const notes = [...onBranch, ...remarks, ...elsewhere, ...keptNotes(context)];
  return {
    notes: notes.length > 0 ? notes : ["It left no changes, so it has no branch or worktree."],
    unmerged: onBranch.length > 0 ? name : undefined,
    worktree: holdsFiles(worktree) ? worktree : undefined,
  };
}

// Commits what an agent left in its worktree. Each function throws the reason if some of it cannot be saved.

/** An index entry is its details, a tab and its path. */
const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

function refuseIfAny(what: string, paths: string[]): void {
  if (paths.length > 0) throw new Error(`${what}: ${pathList(paths)}`);
}

/** A file that both sides changed is resolved once its markers are gone. Any other conflict never had markers. */
async function refuseConflicts({ git, branch }: Context): Promise<void> {
  const entries = await git.list(branch.worktree, ["ls-files", "-z", "--unmerged"]);
  const isOpen = (path: string): boolean => {
    const stats = fs.lstatSync(join(branch.worktree, path), { throwIfNoEntry: false });
    if (!stats?.isFile()) return stats !== undefined;
    const bytes = fs.readFileSync(join(branch.worktree, path));
    const hadMarkers =
      [2, 3].every((side) => entries.some((entry) => entry.endsWith(` ${side}\t${path}`))) && !bytes.includes(0);
    return !hadMarkers || /^(<{7,}|>{7,}) /m.test(bytes.toString());
  };
  refuseIfAny("it has unresolved conflicts, and nothing was committed for it", entries.map(pathOf).filter(isOpen));
}

/** The user's identity, or ours if they have none. */
function identityOptions({ git, checkout }: Context): Promise<string[]> {
  return git.run(checkout.root, ["var", "GIT_COMMITTER_IDENT"]).then(
    () => [],
    (error: unknown) => (error instanceof GitFailure ? OUR_IDENTITY : Promise.reject(error)),
  );
}

/** Finishes a rebase that stopped at a conflict which is now resolved. */
async function finishRebase(context: Context): Promise<void> {
  const { git, branch } = context;
  if (!fs.existsSync(join(gitDirOf(context), "rebase-merge", "stopped-sha"))) return;
  await stageAll(context, branch.worktree);
  await git.run(branch.worktree, [...(await identityOptions(context)), "rebase", "--continue"]).catch(ifFailed);
  // The commits from before the rebase have just left the branch.
  await rescue(context);
  await refuseConflicts(context);
}

/** Resolves to whether it ended a merge. */
async function commitStaged(context: Context, summary: Summary): Promise<boolean> {
  const { git, branch } = context;
  const [isSame, merging, identity] = await Promise.all([
    git.says(branch.worktree, ["diff-index", "--cached", "--quiet", "HEAD", "--"]),
    git.commitOf(branch.worktree, "MERGE_HEAD"),
    identityOptions(context),
  ]);
  if (isSame && !merging) return false;
  const args = [...identity, "commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  await git.run(branch.worktree, args, { input: savingMessage(summary) });
  return merging !== undefined;
}

/** Resolves to notes. */
async function commit(context: Context, summary: Summary): Promise<string[]> {
  const { worktree } = context.branch;
  await keep(context, await stageAll(context, worktree));
  if (await commitStaged(context, summary)) {
    // Ending a merge brings back what `--autostash` had put aside.
    await refuseConflicts(context);
    return commit(context, summary);
  }
  const work = await workOf(context);
  const { paths = [], links = [], clones = [] } = work ? await notWork(context, work) : {};
  if (!work || paths.length === 0) return [];
  await keep(
    context,
    clones.filter((path) => isThere(join(worktree, path))),
  );
  await stageFrom(context, worktree, work.since, paths);
  await commitStaged(context, summary);
  const described = links.map((link) => `${link} -> ${fs.readlinkSync(join(worktree, link))}`);
  return links.length > 0 ? [`Links that point out of its worktree were left out: ${pathList(described)}`] : [];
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
  const [index, sparse] = await Promise.all([
    git.list(worktree, ["ls-files", "-z", "-v", "--stage"]),
    git.run(worktree, ["config", "--bool", "--default=false", "core.sparseCheckout"]),
  ]);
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
  refuseIfAny("it holds files whose changes Git overlooks", present(sparse === "true" ? /^[a-z] / : /^[Sa-z] /));
  return submodules.length > 0;
}

/** Once this resolves, the worktree holds nothing that would be missed. */
async function save(context: Context, summary: Summary, notes: string[]): Promise<void> {
  const { git, branch, state } = context;
  const [copies] = await Promise.all([copiesIn(context), refuseConflicts(context)]);
  await setAside(context, copies);
  await finishRebase(context);
  const current = await currentBranch(git, branch.worktree);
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

interface NotWork {
  /** All that is to stay as the base has it. */
  paths: string[];
  links: string[];
  /** Repositories that were committed as empty entries. */
  clones: string[];
}

/** The differences from the base that must not land, whoever committed them. */
async function notWork(context: Context, { since, tip }: Work): Promise<NotWork> {
  const { git, branch } = context;
  const { worktree } = branch;
  const changes = await changesBetween(context, since, tip);
  const pathsOf = (test: (change: Change) => boolean): string[] => changes.filter(test).map(({ path }) => path);
  const links = pathsOf(({ mode, path }) => mode === "120000" && pointsOut(worktree, path));
  const added = pathsOf(({ mode, oldMode }) => mode === "160000" && oldMode !== mode);
  const declaration = ["config", "--null", `--blob=${tip}:.gitmodules`, "--get-regexp", "^submodule\\..*\\.path$"];
  const declared = (added.length > 0 && (await git.list(worktree, declaration).catch(ifFailed))) || [];
  const clones = added.filter((path) => !declared.some((entry) => entry.endsWith(`\n${path}`)));
  const copies = await copiesAmong(context, changes);
  return { paths: [...links, ...clones, ...copies, ...(await untouched(context, worktree, changes))], links, clones };
}

/** The work as `save` would commit it, without changing the worktree. */
export async function workOnDisk(context: Context): Promise<Work | undefined> {
  const { git, branch } = context;
  const { worktree } = branch;
  const isOnBranch =
    mayHoldWork(context) && (await isWorktree(context)) && (await currentBranch(git, worktree)) === branch.name;
  const heads = isOnBranch ? await Promise.all(["HEAD", "MERGE_HEAD"].map((name) => git.commitOf(worktree, name))) : [];
  const parents = heads.filter((commit) => commit !== undefined);
  if (parents.length === 0) return workOf(context);
  const workWith = async (tree: string): Promise<Work | undefined> =>
    workOf(context, await commitTree(context, tree, parents, SUBJECTS.working));
  const work = await workWith(await treeOnDisk(context, worktree));
  return work && workWith(await restored(context, work.tip, work.since, (await notWork(context, work)).paths));
}
