/** Opens a worktree for a task. */
import fs from "node:fs";
import { join, relative } from "node:path";
import { quote } from "../model/errors.ts";
import type { Progress } from "../model/task.ts";
import { realPath, withheldEnvironments } from "../process/environment.ts";
import { isInside, isSamePath } from "../shared/fs.ts";
import type { Sibling, WorktreeRequest, WorktreeSettings } from "../tree/git-port.ts";
import { type Context, contextOf, gitDirOf, mayHoldWork, placeOf, refOf } from "./branch.ts";
import { commitTree, haveSameFiles, SUBJECTS, snapshot, tryMerge } from "./commits.ts";
import { provide, runSetUp } from "./copies.ts";
import { inFiles, workBelow } from "./forecast.ts";
import { currentBranch, GitFailure, headOf, ifFailed, outermost } from "./git.ts";
import { bringBack, ignoredIn, keepWhole, removeWorktree } from "./ignored.ts";
import { keepCommits, notedFolder, noteStash, refsFolder, rescue, rescueSubmodules } from "./rescue.ts";
import { deleteBranch, isMerged, mergeCommand, newStart, recordBase, type Work, workOf } from "./work.ts";

// The quick part of opening a worktree, which the call waits for: its branch, and an empty folder that Git knows.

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

/** Clears away whatever is in the worktree's place. What may hold work is kept. Resolves to the branch's work. */
export async function clearAway(context: Context): Promise<Work | undefined> {
  await rescue(context);
  await rescueSubmodules(context);
  const work = await recordBase(context);
  if (mayHoldWork(context)) await keepWhole(context);
  await removeWorktree(context);
  return work;
}

/** What a branch starts from if it builds on no other agent's work. */
async function checkoutsFiles(context: Context, { base }: WorktreeSettings, news: string[]): Promise<string> {
  const { git, agentDir, checkout } = context;
  const { root } = checkout;
  const status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
  const [changes, { commit }] = await Promise.all([git.run(root, status).catch(ifFailed), headOf(git, root)]);
  if (changes === "") return commit;
  if (base === "head") {
    if (changes) news.push(`${root} had uncommitted changes, which are not in the worktree (worktree_base is "head").`);
    return commit;
  }
  // Pi's own folder has the user's keys.
  const without = isInside(root, realPath(agentDir)) ? [relative(root, realPath(agentDir))] : [];
  return snapshot(context, root, commit, SUBJECTS.working, without).catch((error: unknown) => {
    if (!(error instanceof GitFailure)) throw error;
    news.push(`The uncommitted changes in ${root} are not in the worktree: ${error.message}.`);
    return commit;
  });
}

/** What became of the work that this agent builds on. `start` is absent if that work is not on a branch any more. */
async function lookBelow(
  context: Context,
  { name, branch }: Sibling,
): Promise<{ start?: string; isGone?: boolean; news: string }> {
  const work = await workBelow(context);
  const whose = `The work of ${quote(work?.name ?? name)}`;
  if (work) {
    await context.state.update({ belowCutAt: work.cutAt });
    const range = [work.since, work.tip].map((commit) => commit.slice(0, 12)).join("..");
    return {
      start: work.tip,
      news: `${whose} is not merged yet. Your directory has it, and it is the diff of the revisions ${range}.`,
    };
  }
  const other = await contextOf(context, branch);
  if (other.state.facts.stage === "merged" || (await workOf(other)))
    return { news: `${whose} has been merged into the checkout.` };
  return {
    isGone: true,
    news: `${quote(name)} has no work to build on: it changed nothing, or its work was discarded.`,
  };
}

/** Moves the agent's work onto a newer start. Resolves to the reason if it cannot. */
async function follow(context: Context, work: Work, start: string): Promise<string | undefined> {
  const { git, checkout, branch } = context;
  const { root } = checkout;
  const hasIt = (await haveSameFiles(context, start, work.since)) || (await git.isAncestor(root, start, work.since));
  if (hasIt) return undefined;
  const commit = await newStart(context, work, start);
  const tip = await git.run(root, ["rev-parse", refOf(branch)]);
  const { tree, conflicts } = await tryMerge(context, tip, commit);
  const isInUse = await git.run(root, ["for-each-ref", "--format=%(worktreepath)", refOf(branch)]);
  if (conflicts || isInUse) {
    const cause = conflicts
      ? `it conflicts with this branch${inFiles(conflicts)}`
      : "the last task's worktree is still open";
    return `The worktree has only an older version of it, because ${cause}. To get the newest, run \`${mergeCommand(commit)}\`.`;
  }
  const merged = await commitTree(context, tree, [tip, commit], SUBJECTS.start);
  await git.run(root, ["update-ref", refOf(branch), merged, tip]);
  return undefined;
}

/** Makes sure that the worktree exists. `notes` are for the agent and the report; the result is for the agent alone. */
export async function start(context: Context, request: WorktreeRequest, notes: string[]): Promise<string[]> {
  const { git, checkout, branch, state } = context;
  const { hadBranch, settings, verify, buildsOn, parent } = request;
  await removeStaleLocks(context);
  const isWhole = mayHoldWork(context) && (await isWorktree(context));
  const work = await (isWhole ? workOf(context) : clearAway(context));
  await state.update({ branch, usedBy: process.pid, settings, verify, buildsOn, parent: parent?.branch });
  const below = buildsOn && (await lookBelow(context, buildsOn));
  const startingPoint = async (): Promise<string> => below?.start ?? checkoutsFiles(context, settings, notes);
  const add = (...args: string[]): Promise<string> =>
    context.inTurn(() => git.run(checkout.root, ["worktree", "add", "--quiet", "--no-checkout", ...args]));

  if (isWhole || (work && !(await isMerged(context, work)))) {
    const stale = "The worktree may still have what it had of that, which will not land.";
    const fault = below && work && (below.isGone ? stale : await follow(context, work, await startingPoint()));
    if (fault) notes.push(`${below.news} ${fault}`);
    const news = below && !fault ? [`${below.news} The worktree has it.`] : [];
    const current = isWhole ? await currentBranch(git, branch.worktree) : branch.name;
    if (current !== branch.name)
      notes.push(
        `The worktree had been left on ${current || "a detached HEAD"}, where nothing is committed automatically.`,
      );
    if (isWhole) return news;
    await state.update({ stage: "half-made" });
    await add(branch.worktree, branch.name);
    return news;
  }

  const { stage, copies } = state.facts;
  const commit = await startingPoint();
  // Deleting it fails if the user has it checked out, where moving it would change their files.
  if (work) await deleteBranch(context, work, "landed");
  await keepCommits(context, "base", [commit]);
  await state.update({
    stage: "half-made",
    cutAt: Date.now(),
    base: { commit, tip: commit, made: [] },
    copies: { ...copies, setUp: copies.setUp?.isInBase ? undefined : copies.setUp },
    ...{ reply: undefined, message: undefined, verifiedTree: undefined, landed: undefined },
  });
  await add("--no-track", "-b", branch.name, branch.worktree, commit);
  const fate = work ? "had been merged, or held no work" : `had been ${stage === "merged" ? stage : "deleted"}`;
  if (hadBranch) notes.push(`The branch ${fate}, so this task began on a new one.`);
  if (below?.isGone) notes.push(`${below.news} The worktree has the checkout's files.`);
  return below && !below.isGone ? [`${below.news} The worktree has it.`] : [];
}

// The slow part of opening a worktree, which the call does not wait for: its files, the copies and the set-up.

interface Preparation {
  settings: WorktreeSettings;
  /** The files of the commit that is checked out. */
  tracked: string[];
  signal: AbortSignal;
  show(change: Partial<Progress>): void;
  /** For the agent, and for the report. */
  notes: string[];
}

/** Unlike `Promise.all`, it fails only once all have ended, so that nothing still writes while the caller cleans up. */
async function together(work: Promise<unknown>[]): Promise<void> {
  const failed = (await Promise.allSettled(work)).find((result) => result.status === "rejected");
  if (failed) throw failed.reason;
}

/** What the set-up changes is not the agent's work, so it comes into the branch as a commit of the base. */
async function setUp(context: Context, { settings, signal, show }: Preparation): Promise<void> {
  const { git, branch, state } = context;
  await runSetUp(context, settings, signal, show);
  const { copies } = state.facts;
  const { commit: tip } = await headOf(git, branch.worktree);
  const commit = await snapshot(context, branch.worktree, tip, SUBJECTS.setUp, copies.paths);
  if (commit !== tip) await keepCommits(context, "base", [commit]);
  if (commit !== tip) await git.run(branch.worktree, ["reset", "--quiet", commit]);
  const paths = outermost([...copies.paths, ...(await ignoredIn(context))]);
  const done = { command: settings.setup ?? "", isInBase: commit !== tip };
  await state.update({ copies: { ...copies, paths, at: Date.now(), setUp: done } });
}

export async function prepare(context: Context, preparation: Preparation): Promise<void> {
  const { git, branch, state } = context;
  const { notes, show } = preparation;
  show({ activity: "preparing its worktree" });
  if (state.facts.stage === "half-made") {
    const checkingOut = git.run(branch.worktree, ["reset", "--hard", "--quiet"]);
    const provided = provide(context, { ...preparation, checkingOut });
    await together([checkingOut, provided]);
    if (await provided) await setUp(context, preparation);
    await state.update({ stage: "whole" });
  }
  await bringBack(context, "kept");
  await bringBack(context, "parked");
  await noteStash(git, branch.worktree, gitDirOf(context));
  for (const folder of withheldEnvironments(placeOf(context))) {
    const remedy =
      "The agent can make its own, or the user can have one made by worktree_setup or copied by .worktreeinclude.";
    notes.push(
      `The Python environment ${folder} is not active in the worktree, since it leads to the user's checkout. ${remedy}`,
    );
  }
  show({ activity: "", userCommand: undefined });
}
