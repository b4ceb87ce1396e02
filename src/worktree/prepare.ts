/** The slow part of opening a worktree, which the call does not wait for: its files, the copies and the set-up. */
import fs from "node:fs";
import { join, relative } from "node:path";
import { runCommand } from "../process/command.ts";
import { oneLine } from "../shared/text.ts";
import type { Progress } from "../tree/types.ts";
import type { WorktreeSettings } from "../tree/worktree-port.ts";
import { BASE_SUBJECTS, snapshot } from "./commit.ts";
import { type Context, gitDirOf } from "./context.ts";
import { copyIn, findIncluded, includeOptions } from "./copying.ts";
import { bringBack, dropParked, folderOf, ignoredIn } from "./ignored.ts";
import { named, outermost, overlapping } from "./paths.ts";
import { noteStash } from "./stash.ts";

export interface Preparation {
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
  const base = await snapshot(context, branch.worktree, tip, BASE_SUBJECTS.setUp, state.facts.provided);
  if (base === tip) return false;
  if (tip !== state.facts.cutFrom) {
    const changed = await git.differing(branch.worktree, tip, base);
    notes.push(`worktree_setup ran again, and what it changed counts as the agent's work: ${named(changed)}`);
    return false;
  }
  await state.update({ cutFrom: base, formerBase: tip, hasBase: true });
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
  const provided = outermost([...(state.facts.provided ?? []), ...(await ignoredIn(context))]);
  await state.update({ provided, setUp: { command, isInBase } });
}

async function fill(context: Context, preparation: Preparation): Promise<void> {
  const { git, branch, state } = context;
  const { settings, usersRoot, tracked, signal, notes } = preparation;
  const checkOut = (): Promise<string> => git.run(branch.worktree, ["reset", "--hard", "--quiet"]);
  if (fs.existsSync(folderOf(context, "parked")) && state.facts.setUp?.command === settings.setup) {
    await checkOut();
    return state.update({ isHalfMade: undefined });
  }
  const copy = async (): Promise<void> => {
    await dropParked(context);
    const isTracked = overlapping(tracked);
    const included = await findIncluded(context, includeOptions(usersRoot, settings.isTrusted, notes));
    const provided = included.filter((entry) => !isTracked(entry));
    await together([copyIn(context, provided, signal), state.update({ provided, setUp: undefined })]);
  };
  await together([checkOut(), copy()]);
  if (settings.setup) await setUp(context, settings.setup, preparation);
  await state.update({ isHalfMade: undefined, providedAt: Date.now() });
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
  await together([...(state.facts.isHalfMade ? [fill(context, preparation)] : []), warnOfUnseen()]);
  await bringBack(context);
  await noteStash(git, branch.worktree, gitDirOf(context));
  show({ activity: "", userCommand: undefined });
}
