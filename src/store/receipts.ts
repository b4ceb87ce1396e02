/** Whether a report has arrived is not stored anywhere. It is read off the parent's conversation. */

import type { ExtensionContext, FileEntry, SessionEntry } from "@earendil-works/pi-coding-agent";
import { ENTRY, type Receipts } from "../model/mail.ts";
import { taskKey } from "../model/task.ts";
import { field, listAt } from "../shared/json.ts";

function keyIn(report: unknown): string[] {
  const [sessionFile, task] = [field(report, "sessionFile"), field(report, "task")];
  return typeof sessionFile === "string" && typeof task === "number" ? [taskKey(sessionFile, task)] : [];
}

/** Early format 1 notices have only agent names. A name is ignored if that agent was started again later. */
function noticed(details: unknown, later: () => SessionEntry[]): string[] {
  if (field(details, "tasks")) return listAt(details, "tasks").flatMap(keyIn);
  const restarted = later().map((entry) => field(dataOf(entry, "subagent-started"), "name"));
  return listAt(details, "names").flatMap((name) => (restarted.includes(name) ? [] : String(name)));
}

/** The data of one of our entries of this type. */
export const dataOf = (entry: FileEntry | undefined, type: string): unknown =>
  entry?.type === "custom" && entry.customType === type ? entry.data : undefined;

function heardIn(entries: SessionEntry[]): Receipts["current"] {
  const results = entries.flatMap((entry) =>
    entry.type === "message" && entry.message.role === "toolResult" ? [entry.message] : [],
  );
  const finishedCalls = new Set<unknown>(results.filter(({ isError }) => !isError).map(({ toolCallId }) => toolCallId));
  const reports = results.flatMap(({ details }) => listAt(details, "reports"));
  const notices: string[] = [];
  for (const [at, entry] of entries.entries()) {
    const letter = entry.type === "custom_message" ? entry : undefined;
    if (letter?.customType === ENTRY.report) reports.push(letter.details);
    if (letter?.customType === ENTRY.notice) notices.push(...noticed(letter.details, () => entries.slice(at)));
    reports.push(...listAt(dataOf(entry, ENTRY.consumed), "reports"));
    // A report returned to a script counts as arrived only if the script ended without an error.
    const returned = dataOf(entry, ENTRY.returned);
    if (returned && finishedCalls.has(field(returned, "toolCallId"))) reports.push(...listAt(returned, "reports"));
  }
  const heard: Receipts["current"] = new Map(notices.map((key) => [key, "notice"]));
  for (const key of reports.flatMap(keyIn)) heard.set(key, "report");
  return heard;
}

/** `all` has the entries of every branch. An agent has only its one branch, since nobody goes back in its history. */
export function receiptsIn(branch: SessionEntry[], all = branch): Receipts {
  const current = heardIn(branch);
  const ever = new Set((all.length > branch.length ? heardIn(all) : current).keys());
  return { current, ever, inView: new Set(branch.map(({ id }) => id)) };
}

export function receiptsOf({ sessionManager }: ExtensionContext): Receipts {
  return receiptsIn(sessionManager.getBranch(), sessionManager.getEntries());
}
