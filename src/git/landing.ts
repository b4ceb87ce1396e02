/** Diff, merge and discard. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf, quote, SubagentError } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import type { Diff, LandingRequest, Merge } from "../tree/git-port.ts";
import { type Context, gitIn, holdsFiles } from "./branch.ts";
import { saveAndRemove, workOnDisk } from "./closing.ts";
import { haveSameFiles, treesOf } from "./commits.ts";
import { CheckFailure, commitChecked } from "./committing.ts";
import { type Forecast, forecastOf, forecastText, inFiles, statOf } from "./forecast.ts";
import { GitFailure, headOf, overlapping, pathList, withoutSlash } from "./git.ts";
import { dropParked, keptNotes } from "./ignored.ts";
import { landingMessage } from "./message.ts";
import { clearAway, removeStaleLocks } from "./opening.ts";
import { rescueNotes } from "./rescue.ts";
import { deleteBranch, isMerged, mergeCommand, newStart, type Work, workOf } from "./work.ts";

const MAX_PATCH_BYTES = 2_000_000;

const refuse = (cause: string): SubagentError => new SubagentError("MERGE_FAILED", `Nothing was merged: ${cause}`);

function branchGone({ branch }: Context): SubagentError {
  return new SubagentError("MERGE_FAILED", `The branch ${branch.name} no longer exists: it was merged or discarded.`);
}

/** Changes with the agent's work and with whether it can land, but not with the user's other commits. */
async function versionOf(context: Context, { since, tip }: Work, { conflicts, after }: Forecast): Promise<string> {
  return [...(await treesOf(context, since, tip)), !conflicts && !after].join();
}

/** While the agent has a worktree, this includes what it has not committed. */
export async function diff(context: Context): Promise<Diff> {
  const { git, checkout, branch } = context;
  const work = await workOnDisk(context);
  if (!work) throw branchGone(context);
  const forecast = await forecastOf(context, work);
  const plain = [
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--find-renames",
    "--src-prefix=a/",
    "--dst-prefix=b/",
  ];
  const args = ["diff", ...plain, "--ignore-submodules=none", "--submodule=short", ...forecast.range, "--"];
  const patch = await git.run(checkout.root, args, { maxBytes: MAX_PATCH_BYTES + 2 });
  const isCut = Buffer.byteLength(patch) > MAX_PATCH_BYTES;
  const canLand = !forecast.conflicts && !forecast.after && !(await isMerged(context, work));
  return {
    branch: branch.name,
    stat: await statOf(context, forecast),
    forecast: [forecastText(forecast), ...keptNotes(context)].join(" "),
    patch: isCut ? patch.slice(0, patch.lastIndexOf("\n")) : patch,
    command: `${gitIn(checkout.root)} diff ${forecast.range.map((id) => id.slice(0, 12)).join(" ")}`,
    isCut,
    version: await versionOf(context, work, forecast),
    message: canLand ? await landingMessage(context, work) : undefined,
  };
}

/** The user's uncommitted files, and with `--ignored=matching` their ignored ones too. */
async function uncommitted({ git, checkout }: Context, ...options: string[]): Promise<string[]> {
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ...options];
  return (await git.list(checkout.root, status)).map((entry) => withoutSlash(entry.slice(3)));
}

function inTheWay({ branch }: Context, files: string[]): Merge {
  const message = `Merging ${branch.name} would overwrite uncommitted changes in ${pathList(files)}. Nothing was changed.`;
  return { is: "conflict", message: `${message} Commit, stash or move them, then merge again.` };
}

/** The first step of a task that is to fix something in the merged result. */
async function catchUp(context: Context, work: Work): Promise<string> {
  return `Run \`${mergeCommand(await newStart(context, work, work.head.commit))}\` in your worktree.`;
}

async function conflict(context: Context, work: Work, files: string[]): Promise<Merge> {
  const resolution = [
    `Resolve the conflicts with ${work.head.branch}.`,
    `They are${inFiles(files) || " in how folders were renamed"}. ${await catchUp(context, work)}`,
    "Keep the intent of both sides, and run the tests.",
  ].join(" ");
  const message = `${context.branch.name} conflicts with ${work.head.branch}${inFiles(files)}. Nothing was changed.`;
  return { is: "conflict", message, resolution };
}

async function failed(
  context: Context,
  work: Work,
  { check, message }: CheckFailure,
  isDirty: boolean,
): Promise<Merge> {
  const [{ branch }, { head }] = [context, work];
  const isBehind = !(await haveSameFiles(context, work.since, head.commit));
  const task =
    check === "commit-msg"
      ? "Change no file. Reply with nothing but a commit message for your work that it accepts."
      : joined([isBehind && `To have that result: ${await catchUp(context, work)}`, "Fix the cause."], " ");
  const hint =
    isDirty &&
    check !== "commit-msg" &&
    "It ran without your uncommitted changes. If the work needs them, commit them first.";
  return {
    is: "failed",
    message: joined(
      [`${branch.name} was not merged, and nothing was changed. On the merged result, ${message}`, hint],
      "\n",
    ),
    resolution: `Your work was tried on ${head.branch}. ${task}\nOn the merged result, ${message}`,
  };
}

/** The one step that changes the checkout. Resolves to the user's files that were in its way, if any. */
async function moveCheckout(context: Context, { head }: Work, commit: string, changed: string[]): Promise<string[]> {
  const { git, checkout, state } = context;
  const { root } = checkout;
  // Git would stop halfway at a filter that fails or hangs, so the files are first written somewhere else.
  const folder = join(state.folder, "trial.tmp");
  const env = { GIT_INDEX_FILE: join(folder, "index") };
  try {
    await fs.promises.mkdir(folder, { recursive: true });
    await git.run(root, ["read-tree", commit], { env });
    const input = (await git.differing(root, "--diff-filter=d", head.commit, commit)).join("\0");
    await git.run(root, ["checkout-index", "--force", `--prefix=${folder}/files/`, "-z", "--stdin"], { env, input });
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
  const now = await headOf(git, root);
  if (now.commit !== head.commit || now.branch !== head.branch)
    throw refuse(`${head.branch} has moved meanwhile. Merge again.`);
  const exactly = ["--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash", "--no-verify-signatures"];
  try {
    // In a lead's worktree, this entry in the reflog makes the commit the lead's own.
    await git.run(root, ["merge", "--quiet", ...exactly, commit], {
      env: { GIT_REFLOG_ACTION: "commit (subagent)" },
      outlastsStop: true,
    });
    return [];
  } catch (error) {
    const files =
      error instanceof GitFailure ? changed.filter(overlapping(await uncommitted(context, "--ignored=matching"))) : [];
    if (files.length === 0) throw error;
    return files;
  }
}

async function land(context: Context, work: Work, request: LandingRequest): Promise<Merge> {
  const { git, checkout, branch, state } = context;
  const { root } = checkout;
  const forecast = await forecastOf(context, work);
  const { tree, conflicts, after } = forecast;
  if (after) throw refuse(`${branch.name} builds on the work of ${quote(after)}. Merge or discard that first.`);
  const [dirty, changed] = await Promise.all([uncommitted(context), git.differing(root, work.head.commit, tree)]);
  const overwritten = [...changed, ...(conflicts ?? [])].filter(overlapping(dirty));
  if (overwritten.length > 0) return inTheWay(context, overwritten);
  if (conflicts) return conflict(context, work, conflicts);
  if (request.version && request.version !== (await versionOf(context, work, forecast)))
    throw refuse(`the work on ${branch.name} has changed since it was shown. Read its diff again.`);

  const message = request.message?.trim() || (await landingMessage(context, work));
  const commit = await commitChecked(context, { ...request, head: work.head, tree, message }).catch((error: unknown) =>
    error instanceof CheckFailure ? error : Promise.reject(error),
  );
  if (commit instanceof CheckFailure) {
    if (commit.check === "commit-msg") await state.update({ message: "refused" });
    return failed(context, work, commit, dirty.length > 0);
  }
  const byHooks = await git.differing(root, tree, commit);
  const [title, ...totals] = await git.lines(root, [
    "show",
    "--no-ext-diff",
    "--shortstat",
    "--format=%h %s",
    commit,
    "--",
  ]);
  await state.update({ landed: { tip: work.tip, commit } });
  const refused = await moveCheckout(context, work, commit, [...changed, ...byHooks]);
  if (refused.length > 0) return inTheWay(context, refused);
  const text = `Merged ${branch.name} into ${work.head.branch}: ${totals.join().trim()}. ${title}`;
  return {
    is: "merged",
    message: joined([text, byHooks.length > 0 && `Your pre-commit hook changed ${pathList(byHooks)}.`], "\n"),
  };
}

/** Resolves to what is left to say. */
async function cleanUp(context: Context, work: Work | undefined, as: "landed" | "deleted"): Promise<string[]> {
  if (work) await deleteBranch(context, work, as);
  await dropParked(context);
  return [...(await rescueNotes(context)), ...keptNotes(context)];
}

/** The commit is made and checked away from the checkout, which changes in one last step or not at all. */
export async function merge(context: Context, request: LandingRequest): Promise<Merge> {
  const { checkout, branch, state } = context;
  const notes: string[] = [];
  await removeStaleLocks(context);
  await saveAndRemove(context, request.summary, notes).catch((error: unknown) => {
    throw refuse(`its worktree ${branch.worktree} holds unsaved work, because ${messageOf(error)}. Ask it to finish.`);
  });
  const work = await workOf(context);
  if (!work) throw branchGone(context);
  const into = work.head.branch;
  if (!into || into === branch.name)
    throw refuse(`${checkout.root} is on ${into ?? "a detached HEAD"}. Switch to the branch that is to get the work.`);

  const already: Merge = { is: "merged", message: `${into} already has the work of ${branch.name}.` };
  const result = (await isMerged(context, work)) ? already : await land(context, work, request);
  if (result.is !== "merged") return result;
  try {
    await state.update({ stage: "merged" });
    notes.push(...(await cleanUp(context, work, "landed")));
  } catch (error) {
    notes.push(`The branch could not be deleted: ${messageOf(error)}.`);
  }
  return { is: "merged", message: [result.message, ...notes].join("\n") };
}

/** Resolves to what the user is told. */
export async function discard(context: Context, { summary }: LandingRequest): Promise<string> {
  const { checkout, branch } = context;
  const hadWorktree = holdsFiles(branch.worktree);
  await removeStaleLocks(context);
  await saveAndRemove(context, summary, []).catch(() => clearAway(context));
  const work = await workOf(context);
  if (!work && !hadWorktree) throw branchGone(context);
  const notes = await cleanUp(context, work, "deleted");
  const undo =
    work && work.tip !== work.since
      ? ` To undo: ${gitIn(checkout.root)} branch ${branch.name} ${work.tip.slice(0, 12)}`
      : "";
  return [`Discarded ${branch.name}.${undo}`, ...notes].join("\n");
}
