/** Which tasks a parent has heard nothing of. The histories say what ended, and its conversation what arrived. */
import type { Agent } from "./agent.ts";
import type { PastTask, Receipt } from "./types.ts";

export function pastTasksOf({ path, record, tasks, status }: Agent): PastTask[] {
  const over = status === "elsewhere" ? tasks.filter(({ ending }) => ending) : tasks;
  return record ? over.map((task) => ({ ...task, path, sessionFile: record.sessionFile })) : [];
}

export function taskKey(sessionFile: string, task: number): string {
  return `task ${task} in ${sessionFile}`;
}

/** A side chat owes no report. A task from before histories numbered them has the number 0, and goes by its name. */
export function unreported(tasks: PastTask[], receipts: Receipt[]): PastTask[] {
  const known = new Set(receipts.map((it) => ("name" in it ? it.name : taskKey(it.sessionFile, it.task))));
  return tasks.filter(({ isSideChat, number, path, sessionFile }) => {
    const isKnown = known.has(taskKey(sessionFile, number)) || (number === 0 && known.has(path.at(-1) ?? ""));
    return !isSideChat && !isKnown;
  });
}
