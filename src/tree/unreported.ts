/** Which tasks a parent has heard nothing of. The histories say what ended, and its conversation what arrived. */
import type { Agent } from "./agent.ts";
import type { PastTask, Receipt, StopCause, TaskRecord } from "./types.ts";

export function pastTasksOf({ path, record, tasks, status, continuing }: Agent): PastTask[] {
  const over = status === "elsewhere" ? tasks.filter(({ ending }) => ending) : tasks;
  const continued = new Set([continuing, ...tasks.map(({ continues }) => continues)]);
  if (!record) return [];
  const { sessionFile } = record;
  return over.map((task) => ({ ...task, path, sessionFile, isContinued: continued.has(task.number) }));
}

export function taskKey(sessionFile: string, task: number): string {
  return `task ${task} in ${sessionFile}`;
}

export function keyOf({ sessionFile, number }: PastTask): string {
  return taskKey(sessionFile, number);
}

const MEANT: (StopCause | undefined)[] = ["user", "parent", "call", "itself"];

/** Whether it neither came to its own end nor was stopped on purpose. Such a task has no report. */
export function wasCutOff({ ending, stoppedBy }: TaskRecord): boolean {
  return ending === undefined || (ending.outcome === "aborted" && !MEANT.includes(stoppedBy));
}

/**
 * A side chat owes no report, and a task that was continued leaves that to its continuation. A task from before
 * histories numbered them has the number 0, and goes by its name.
 */
export function unreported(tasks: PastTask[], receipts: Receipt[]): PastTask[] {
  const known = new Set(receipts.map((it) => ("name" in it ? it.name : taskKey(it.sessionFile, it.task))));
  return tasks.filter((task) => {
    const isKnown = known.has(keyOf(task)) || (task.number === 0 && known.has(task.path.at(-1) ?? ""));
    return !task.isSideChat && !task.isContinued && !isKnown;
  });
}
