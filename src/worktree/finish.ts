/** Ends a task's use of its worktree: saves the work, removes whatever holds none, and says what is left. */
import fs from "node:fs";
import { messageOf } from "../tree/errors.ts";
import type { Finished, Sibling, Summary } from "../tree/worktree-port.ts";
import type { Context } from "./context.ts";
import { workNotes } from "./forecast.ts";
import { bringBack, keptNotes } from "./ignored.ts";
import { removeWorktree } from "./removal.ts";
import { rescue, rescueNotes } from "./rescue.ts";
import { save } from "./saving.ts";
import { isWorktree } from "./start.ts";
import { deleteBranch, workOf } from "./work.ts";

/** Adds to `notes`. Rejects with the reason if the worktree has to stay. */
export async function saveAndRemove(context: Context, summary: Summary, notes: string[]): Promise<void> {
  const { branch, state } = context;
  await rescue(context);
  if (!state.facts.isHalfMade && fs.existsSync(branch.worktree)) {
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
  const { isHalfMade } = state.facts;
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
