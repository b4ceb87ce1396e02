/** Everything after an accepted task's last run. A step that fails becomes a note, and the others still happen. */
import type { Agent } from "./agent.ts";
import { messageOf, quote } from "./errors.ts";
import type { Mounted } from "./opening.ts";
import type { Worktree, Writer } from "./ports.ts";
import type { Services } from "./services.ts";
import type { AgentRecord, TaskRecord } from "./types.ts";

/** The Execution that is being closed. */
export interface Closing {
  readonly agent: Agent;
  addNote(note: string): void;
}

export async function attempt(execution: Closing, what: string, step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    execution.addNote(`${what} failed: ${messageOf(error)}`);
  }
}

export function unreadNote(steer: string): string {
  return `It never read this steer: ${quote(steer)}`;
}

/** Ends its children, its session and its worktree, and saves how it stands. Never rejects. */
export async function close(
  services: Services,
  writer: Writer,
  execution: Closing,
  { session, caller, link, worktree }: Mounted,
  state: Pick<AgentRecord, "state" | "stopped">,
): Promise<void> {
  const { agent } = execution;
  const cutOff = caller.runningChildren.map(quote).join(", ");
  if (cutOff)
    execution.addNote(`Its subagents that were still at work ended with it, and can be asked again: ${cutOff}.`);
  await caller.dismiss();
  const saved = attempt(execution, "Saving its state", () => agent.update(writer, state));
  await attempt(execution, "Closing its session", async () => {
    const { notes, unreadSteers } = await session.close();
    for (const note of [...notes, ...unreadSteers.map(unreadNote)]) execution.addNote(note);
  });
  link.close();
  await saved;
  // Whoever took the lock may be using the worktree by now.
  if (worktree && !writer.lost)
    await attempt(execution, "Closing its worktree", () => closeWorktree(services, writer, execution, worktree));
  await attempt(execution, "Looking for its subagents' branches", async () => {
    for (const note of await services.leftovers.notesBelow(agent)) execution.addNote(note);
  });
}

async function closeWorktree(
  { leftovers }: Services,
  writer: Writer,
  execution: Closing,
  worktree: Worktree,
): Promise<void> {
  const { notes, ...leftover } = await worktree.close();
  for (const note of notes) execution.addNote(note);
  leftovers.set(worktree.branch.name, leftover);
  if (!leftover.unmerged && !leftover.worktree) await execution.agent.update(writer, { branch: undefined });
}

/**
 * Writes the ending into the history, after any mail that the agent never read, so that its next task has that too.
 * Resolves to whether the history is still there. Never rejects.
 */
export async function recordEnding(
  { attached, wording }: Services,
  writer: Writer,
  execution: Closing,
  { history, caller }: Mounted,
  task: TaskRecord,
  room: number | undefined,
): Promise<boolean> {
  let isThere = true;
  await attempt(execution, "Recording its ending", async () => {
    const letters = wording.letters(caller.mailbox.take(), room, attached.config.toolset);
    isThere = await writer.endTask(history, task, letters);
  });
  return isThere;
}
