/** The quick part of opening a worktree, which the call waits for: its branch, and an empty folder that Git knows. */
import fs from "node:fs";
import { join } from "node:path";
import { isSamePath } from "../shared/fs.ts";
import type { WorktreeRequest } from "../tree/worktree-port.ts";
import { currentBranch, headOf } from "./checkout.ts";
import { BASE_SUBJECTS, snapshot } from "./commit.ts";
import { type Context, gitDirOf, refOf } from "./context.ts";
import { ifFailed } from "./git.ts";
import { keepWhole } from "./ignored.ts";
import { removeWorktree } from "./removal.ts";
import { keepCommits, refsFolder, rescue } from "./rescue.ts";
import { notedFolder } from "./stash.ts";
import { deleteBranch, isMerged, workOf } from "./work.ts";

/** Whether Git still takes the folder for this worktree. If not, a command there could reach another repository. */
export async function isWorktree(context: Context): Promise<boolean> {
  const found = await context.git.run(context.branch.worktree, ["rev-parse", "--absolute-git-dir"]).catch(ifFailed);
  const expected = gitDirOf(context);
  return !!found && fs.existsSync(expected) && isSamePath(fs, fs.realpathSync(found), fs.realpathSync(expected));
}

/** A Git that was killed leaves its locks. Call only while no task has the worktree. */
export async function removeStaleLocks(context: Context): Promise<void> {
  const { repository } = context.checkout;
  const gitDir = gitDirOf(context);
  const locksIn = async (folder: string): Promise<string[]> => {
    const paths = await fs.promises.readdir(folder, { recursive: true }).catch(() => []);
    return paths.filter((path) => path.endsWith(".lock")).map((path) => join(folder, path));
  };
  const folders = [gitDir, join(repository, refsFolder(context)), join(repository, notedFolder(gitDir))];
  const locks = [
    join(repository, `${refOf(context.branch)}.lock`),
    ...(await Promise.all(folders.map(locksIn))).flat(),
  ];
  await Promise.all(locks.map((file) => fs.promises.rm(file, { force: true }).catch(() => undefined)));
}

/** Clears away whatever is in the worktree's place. What may hold work is kept. */
export async function clearAway(context: Context): Promise<void> {
  const { branch, state } = context;
  await rescue(context);
  if (!state.facts.isHalfMade && fs.existsSync(branch.worktree)) await keepWhole(context);
  await removeWorktree(context);
}

/** Makes sure that the worktree exists. Resolves to a sentence, if the branch is not as the agent left it. */
export async function start(context: Context, { hadBranch, settings }: WorktreeRequest): Promise<string | undefined> {
  const { git, checkout, branch, state } = context;
  const inUse = { branch, usedBy: process.pid };
  await removeStaleLocks(context);
  if (!state.facts.isHalfMade && fs.existsSync(branch.worktree) && (await isWorktree(context))) {
    await state.update(inUse);
    const current = await currentBranch(git, branch.worktree);
    if (current === branch.name) return undefined;
    return `The worktree had been left on ${current || "a detached HEAD"}, where nothing is committed automatically.`;
  }

  await clearAway(context);
  const work = await workOf(context);
  const add = (...args: string[]): Promise<string> =>
    context.inTurn(() => git.run(checkout.root, ["worktree", "add", "--quiet", "--no-checkout", ...args]));
  if (work && !(await isMerged(context, work))) {
    await state.update({ ...inUse, isHalfMade: true, wasMerged: undefined });
    await add(branch.worktree, branch.name);
    return undefined;
  }

  const { wasMerged, setUp } = state.facts;
  const { commit } = work?.head ?? (await headOf(git, checkout.root));
  const isWorking = settings.base === "working";
  const cutFrom = isWorking ? await snapshot(context, checkout.root, commit, BASE_SUBJECTS.working) : commit;
  if (work && !work.isHeld) await keepCommits(context, "deleted", [work.tip]);
  // Deleting it fails if the user has it checked out, where moving it would change their files.
  if (work) await deleteBranch(context);
  const afresh = {
    cutFrom,
    formerBase: undefined,
    hasBase: cutFrom !== commit,
    setUp: setUp?.isInBase ? undefined : setUp,
    wasMerged: undefined,
  };
  await state.update({ ...inUse, ...afresh, isHalfMade: true });
  await add("--no-track", "-b", branch.name, branch.worktree, cutFrom);
  if (!hadBranch) return undefined;
  const fate = work ? "had been merged, or held no work" : `had been ${wasMerged ? "merged" : "deleted"}`;
  return `The branch ${fate}, so this task began from the checkout's latest commit.`;
}
