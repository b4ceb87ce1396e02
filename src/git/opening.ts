/** Opens a worktree for a task. */
import fs from "node:fs";
import { join, relative } from "node:path";
import type { Progress } from "../model/task.ts";
import { runCommand } from "../process/processes.ts";
import { isSamePath } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";
import type { WorktreeRequest, WorktreeSettings } from "../tree/git-port.ts";
import { type Context, gitDirOf, mayHoldWork, refOf } from "./branch.ts";
import { currentBranch, headOf, ifFailed, outermost, overlapping, pathList } from "./git.ts";
import {
  bringBack,
  copyIn,
  dropParked,
  findIncluded,
  folderOf,
  ignoredIn,
  includeOptions,
  keepWhole,
  removeWorktree,
} from "./ignored.ts";
import { keepCommits, notedFolder, noteStash, refsFolder, rescue } from "./rescue.ts";
import { BASE_SUBJECTS, deleteBranch, isMerged, snapshot, workOf } from "./work.ts";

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

/** Clears away whatever is in the worktree's place. What may hold work is kept. */
export async function clearAway(context: Context): Promise<void> {
  await rescue(context);
  if (mayHoldWork(context)) await keepWhole(context);
  await removeWorktree(context);
}

/** Makes sure that the worktree exists. Resolves to a sentence, if the branch is not as the agent left it. */
export async function start(context: Context, { hadBranch, settings }: WorktreeRequest): Promise<string | undefined> {
  const { git, checkout, branch, state } = context;
  const inUse = { branch, usedBy: process.pid };
  await removeStaleLocks(context);
  if (mayHoldWork(context) && (await isWorktree(context))) {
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
    await state.update({ ...inUse, stage: "half-made" });
    await add(branch.worktree, branch.name);
    return undefined;
  }

  const { stage, copies } = state.facts;
  const { commit } = work?.head ?? (await headOf(git, checkout.root));
  const isWorking = settings.base === "working";
  const cutFrom = isWorking ? await snapshot(context, checkout.root, commit, BASE_SUBJECTS.working) : commit;
  if (work && !work.isHeld) await keepCommits(context, "deleted", [work.tip]);
  // Deleting it fails if the user has it checked out, where moving it would change their files.
  if (work) await deleteBranch(context);
  const base = { commit: cutFrom, isOurs: cutFrom !== commit };
  const setUp = copies.setUp?.isInBase ? undefined : copies.setUp;
  await state.update({ ...inUse, stage: "half-made", base, copies: { ...copies, setUp } });
  await add("--no-track", "-b", branch.name, branch.worktree, cutFrom);
  if (!hadBranch) return undefined;
  const fate = work ? "had been merged, or held no work" : `had been ${stage === "merged" ? stage : "deleted"}`;
  return `The branch ${fate}, so this task began from the checkout's latest commit.`;
}

// The slow part of opening a worktree, which the call does not wait for: its files, the copies and the set-up.

interface Preparation {
  settings: WorktreeSettings;
  /** The root of the user's own checkout, whose `.worktreeinclude` applies. */
  usersRoot: string;
  /** The files of the commit that is checked out. */
  tracked: string[];
  signal: AbortSignal;
  show(change: Partial<Progress>): void;
  /** For the report. */
  notes: string[];
}

/** Unlike `Promise.all`, it fails only once all have ended, so that nothing still writes while the caller cleans up. */
async function together(work: Promise<unknown>[]): Promise<void> {
  const failed = (await Promise.allSettled(work)).find((result) => result.status === "rejected");
  if (failed) throw failed.reason;
}

/** What the set-up changes is not the agent's work, so it joins the base. That is only possible before any work. */
async function addToBase(context: Context, notes: string[]): Promise<boolean> {
  const { git, branch, state } = context;
  const tip = await git.commitOf(branch.worktree, "HEAD");
  if (!tip) return false;
  const base = await snapshot(context, branch.worktree, tip, BASE_SUBJECTS.setUp, state.facts.copies.paths);
  if (base === tip) return false;
  if (tip !== state.facts.base?.commit) {
    const changed = await git.differing(branch.worktree, tip, base);
    notes.push(`worktree_setup ran again, and what it changed counts as the agent's work: ${pathList(changed)}`);
    return false;
  }
  await state.update({ base: { commit: base, isOurs: true, former: tip } });
  await git.run(branch.worktree, ["reset", "--quiet", base]);
  return true;
}

async function setUp(
  context: Context,
  command: string,
  { settings, usersRoot, signal, show, notes }: Preparation,
): Promise<void> {
  const { branch, state } = context;
  const cwd = join(branch.worktree, relative(usersRoot, settings.project ?? usersRoot));
  await fs.promises.mkdir(cwd, { recursive: true });
  show({ activity: `worktree_setup ${command}` });
  const failure = await runCommand({
    command,
    cwd,
    target: settings.target,
    timeoutMs: settings.timeoutMs,
    timeoutKey: "worktree_timeout_ms",
    signal,
    show: (output) => show({ userCommand: { command, output } }),
  });
  if (failure) {
    const { cause, output } = failure;
    throw new Error(`worktree_setup (${oneLine(command)}) ${cause}${output && `:\n${output}`}`);
  }
  const isInBase = await addToBase(context, notes);
  const { copies } = state.facts;
  const paths = outermost([...copies.paths, ...(await ignoredIn(context))]);
  await state.update({ copies: { ...copies, paths, setUp: { command, isInBase } } });
}

async function fill(context: Context, preparation: Preparation): Promise<void> {
  const { git, branch, state } = context;
  const { settings, usersRoot, tracked, signal, notes } = preparation;
  const checkOut = (): Promise<string> => git.run(branch.worktree, ["reset", "--hard", "--quiet"]);
  if (fs.existsSync(folderOf(context, "parked")) && state.facts.copies.setUp?.command === settings.setup) {
    await checkOut();
    return state.update({ stage: "whole" });
  }
  const copy = async (): Promise<void> => {
    await dropParked(context);
    const isTracked = overlapping(tracked);
    const included = await findIncluded(context, includeOptions(usersRoot, settings.isTrusted, notes));
    const provided = included.filter((entry) => !isTracked(entry));
    await together([
      copyIn(context, provided, signal),
      state.update({ copies: { paths: provided, at: state.facts.copies.at } }),
    ]);
  };
  await together([checkOut(), copy()]);
  if (settings.setup) await setUp(context, settings.setup, preparation);
  await state.update({ stage: "whole", copies: { ...state.facts.copies, at: Date.now() } });
}

export async function prepare(context: Context, preparation: Preparation): Promise<void> {
  const { git, checkout, branch, state } = context;
  const { settings, notes, show } = preparation;
  const warnOfUnseen = async (): Promise<void> => {
    const isSeen = settings.base === "working";
    if (!isSeen && (await git.run(checkout.root, ["status", "--porcelain"]).catch(() => "")))
      notes.push(`${checkout.root} had uncommitted changes, which it could not see.`);
  };
  show({ activity: "preparing its worktree" });
  await together([...(state.facts.stage === "half-made" ? [fill(context, preparation)] : []), warnOfUnseen()]);
  await bringBack(context);
  await noteStash(git, branch.worktree, gitDirOf(context));
  show({ activity: "", userCommand: undefined });
}
