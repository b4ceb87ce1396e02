/** Whether a report arrived is not stored anywhere. It is read off the parent's conversation. */
import type { FileEntry } from "@earendil-works/pi-coding-agent";
import { field, listAt } from "../shared/text.ts";
import { ENTRY, type Receipt } from "../tree/types.ts";

function receiptOf(report: unknown): Receipt[] {
  const [sessionFile, task] = [field(report, "sessionFile"), field(report, "task")];
  return typeof sessionFile === "string" && typeof task === "number" ? [{ sessionFile, task }] : [];
}

function noticed(details: unknown): Receipt[] {
  if (field(details, "tasks")) return listAt(details, "tasks").flatMap(receiptOf);
  return listAt(details, "names").map((name) => ({ name: String(name) }));
}

/** Earlier versions marked each task's start in the root's session. A notice from before that is about an older task. */
function isCurrent(receipt: Receipt, entries: FileEntry[], at: number): boolean {
  if (!("name" in receipt)) return true;
  const restarts = (entry: FileEntry): boolean =>
    entry.type === "custom" && entry.customType === "subagent-started" && field(entry.data, "name") === receipt.name;
  return !entries.slice(at).some(restarts);
}

export function receiptsIn(entries: FileEntry[]): Receipt[] {
  const results = entries.flatMap((entry) =>
    entry.type === "message" && entry.message.role === "toolResult" ? [entry.message] : [],
  );
  const finishedCalls = new Set<unknown>(results.filter(({ isError }) => !isError).map(({ toolCallId }) => toolCallId));
  const reportsIn = (details: unknown): Receipt[] => listAt(details, "reports").flatMap(receiptOf);
  return [
    ...results.flatMap(({ details }) => reportsIn(details)),
    ...entries.flatMap((entry, at) => {
      if (entry.type === "custom_message" && entry.customType === ENTRY.report) return receiptOf(entry.details);
      if (entry.type === "custom_message" && entry.customType === ENTRY.notice)
        return noticed(entry.details).flatMap((it) => (isCurrent(it, entries, at) ? { ...it, isNotice: true } : []));
      if (entry.type === "custom" && entry.customType === ENTRY.consumed) return reportsIn(entry.data);
      if (entry.type !== "custom" || entry.customType !== ENTRY.returned) return [];
      // What a script was given has arrived only if the script came to its end.
      return finishedCalls.has(field(entry.data, "toolCallId")) ? reportsIn(entry.data) : [];
    }),
  ];
}
