/** Everything after an accepted task's last run. A step that fails becomes a note, and the others still happen. */

import { messageOf, quote } from "../model/errors.ts";
import type { Agent } from "./agent.ts";
import { relativeTo } from "./evidence.ts";
import type { Summary, Worktree } from "./git-port.ts";
import type { Enrolled, Mounted } from "./opening.ts";
import type { Services } from "./services.ts";
import type { Remarks, TaskDetails, Writer } from "./store-port.ts";
import type { AgentRecord, PastTask, Report, TaskEnding } from "./types.ts";

/** The Execution that is being closed. */
interface Closing {
  readonly agent: Agent;
  /** Aborted once somebody waits for it to end, even if that is after its work has. */
  readonly hurry: AbortSignal;
  readonly work: { room?: number };
  readonly observer: { changed(files: string[]): void };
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

/**
 * Ends its children, its session and its worktree, and saves how it stands. Resolves to the steers that it never
 * read. Never rejects.
 */
export async function close(
  services: Services,
  writer: Writer,
  execution: Closing,
  mounted: Mounted | undefined,
  state: Pick<AgentRecord, "state" | "stopped">,
  summary: Summary,
): Promise<string[]> {
  const { agent } = execution;
  const save = (change: Partial<AgentRecord>): Promise<void> =>
    attempt(execution, "Saving its state", () => agent.update(writer, change));
  if (!mounted) return save(state).then(() => []);
  const { session, caller, link, worktree } = mounted;
  const cutOff = caller.runningChildren.map(quote).join(", ");
  if (cutOff)
    execution.addNote(`Its subagents that were still at work ended with it, and can be asked again: ${cutOff}.`);
  await caller.dismiss();
  const saved = save({ ...state, pending: undefined });
  const unread: string[] = [];
  await attempt(execution, "Closing its session", async () => {
    const { notes, unreadSteers } = await session.close();
    unread.push(...unreadSteers);
    for (const note of [...notes, ...unreadSteers.map(unreadNote)]) execution.addNote(note);
  });
  link.close();
  await saved;
  // Whoever took the lock may be using the worktree by now.
  if (worktree && !writer.lost)
    await attempt(execution, "Closing its worktree", () =>
      closeWorktree(services, writer, execution, worktree, summary),
    );
  await attempt(execution, "Looking for its subagents' branches", async () => {
    for (const note of await services.leftovers.notesBelow(agent)) execution.addNote(note);
  });
  return unread;
}

async function closeWorktree(
  { leftovers }: Services,
  writer: Writer,
  execution: Closing,
  worktree: Worktree,
  summary: Summary,
): Promise<void> {
  const { agent, hurry } = execution;
  const others = [...agent.parent.children.values()].filter((other) => other !== agent);
  const siblings = others.flatMap(({ name, record }) => (record?.branch ? { name, branch: record.branch } : []));
  const { notes, files = [], ...leftover } = await worktree.close(summary, siblings, hurry);
  execution.observer.changed(files);
  for (const note of notes) execution.addNote(note);
  leftovers.set(worktree.branch.name, leftover);
  if (!leftover.unmerged && !leftover.worktree) await agent.update(writer, { branch: undefined });
}

/**
 * Writes the ending into the history, after any mail that the agent never read, so that its next task has that too.
 * Resolves to whether the history is still there. Never rejects.
 */
export async function recordEnding(
  { attached, wording }: Services,
  writer: Writer,
  execution: Closing,
  { history }: Enrolled,
  mounted: Mounted | undefined,
  { path: _path, sessionFile: _file, ...task }: PastTask,
  remarks: Remarks,
): Promise<boolean> {
  let isThere = true;
  await attempt(execution, "Recording its ending", async () => {
    const letters = wording.letters(mounted?.caller.mailbox.take() ?? [], execution.work.room, attached.config.toolset);
    isThere = await writer.endTask(history, { ...task, ...remarks }, letters);
  });
  return isThere;
}

/** What a report has beside the task's record. */
export type Reported = Pick<TaskDetails, "cwd" | "result" | "notes" | "output" | "evidence">;

export function reportOf(
  { leftovers }: Services,
  agent: Agent,
  { number, ending, sessionFile, usage }: PastTask & { ending: TaskEnding },
  { cwd, result, notes, output, evidence }: Reported,
): Omit<Report, "status"> {
  const facts = { cwd, ...ending, sessionFile, branch: leftovers.of(agent)?.unmerged, notes, usage };
  const said = output ? { result: JSON.stringify(output), output } : { result };
  const seen = evidence && { evidence: relativeTo(cwd, evidence) };
  return { kind: "report", name: agent.name, agentType: agent.role.id, task: number, ...facts, ...said, ...seen };
}
