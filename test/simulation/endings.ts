/**
 * Judges what became of each accepted task, from the conversations alone. A report is known by the session that its
 * notes name, and a notice by the task's text. Only a report of a task that never left the queue goes by its number.
 */
import { readEntries } from "../support/entries.ts";
import { hadSession } from "./queue.ts";

function heardIn(entries, { id, prompt, isContinuation }, tasks) {
  const letters = (kind) => entries.filter(({ type, customType }) => type === "custom_message" && customType === kind);
  const reports = [
    ...letters("subagent-report").map(({ details }) => details),
    ...entries.flatMap(({ message }) => message?.details?.reports ?? []),
  ];
  const unstarted = reports.flatMap((it) => (hadSession(it) ? [] : tasks.startOf(it)));
  const ofTask = unstarted.filter(({ firstLine }) => firstLine === prompt);
  const own = ofTask.filter(({ continues }) => !continues && !isContinuation);
  return {
    reports: reports.filter(({ notes }) => notes.includes(id)).length + own.length,
    isSuperseded: reports
      .map((it) => tasks.startOf(it))
      .some(({ firstLine, continues }) => continues && firstLine === prompt),
    notices: letters("subagent-interrupted").filter(({ content }) => content.includes(`"${prompt}"`)).length,
  };
}

const label = ({ path, prompt }) => `"${prompt}" of ${path.join(" > ")}`;

/** `heir` is the last window, in which the root and every agent that has children have just made a request. */
export function checkEndings({ log, processes }, heir) {
  const kept = new Set(log.agents.values());
  for (const task of log.tasks.accepted) {
    const parent = task.path.slice(0, -1).join(" > ");
    const conversationsIn = ({ pi, sdk }) =>
      (parent ? sdk.sessions.filter(({ agent }) => agent === parent) : [pi ?? []].flat()).map(
        (it) => it.conversation.entries,
      );
    // Two windows branch one file. One branch may have the report and another the notice, but none has both.
    for (const entries of processes.filter(({ dead }) => !dead).flatMap(conversationsIn)) {
      const { reports, notices } = heardIn(entries, task, log.tasks);
      // A task that is continued keeps its text, and the user may ask for a report after its notice.
      // A window that was showing another session may hold a report that a second window has called missing.
      log.expect(
        reports + (log.hasContinued || log.hasSwitched ? 0 : notices) <= 1,
        `${label(task)} was reported ${reports} and named ${notices} times`,
      );
      log.expect(!task.isSideChat || reports + notices === 0, `the side chat ${label(task)} reached its parent`);
    }
    if (task.isSideChat || task.isContinued || !kept.has(task.history.sessionFile)) continue;
    const entries = conversationsIn(heir).at(-1) ?? [];
    const { reports, notices, isSuperseded } = heardIn(entries, task, log.tasks);
    // On a branch that does not have the task's call, the root is owed nothing.
    const isOutOfView = !parent && !entries.some(({ id }) => id === task.acceptedAt);
    if (notices > 0 && task.outcome && log.hasGoneBack && !parent) log.reached.add("notice of a report left behind");
    log.expect(
      reports + notices > 0 || isSuperseded || (log.hasGoneBack && isOutOfView),
      `${label(task)} was neither reported nor named`,
    );
    if (notices > 0) log.reached.add(parent ? "notice to a lead" : "notice to the root");
    if (notices > 0 && !task.id) log.reached.add("notice of a queued task");
    if (reports > 0 && task.owner.unreported.includes(task)) log.reached.add("report kept by a closing lead");
  }
}

/** A task may have come and gone in the queue without our knowing. Its events must still be a pair. */
export function checkEvents(log, { due, heard, unsure }) {
  const count = (events, event) => events.filter((it) => it === event).length;
  const mayBeUnknown = (path) => unsure.has(path) || (log.hasContinued && log.tasks.hasQueue);
  const holds = [...due, ...heard].every((event) => {
    const path = event.replace(/^\w+ /, "");
    const surplus = count(heard, event) - count(due, event);
    const isPaired = count(heard, `started ${path}`) === count(heard, `finished ${path}`);
    return isPaired && (surplus === 0 || (surplus > 0 && mayBeUnknown(path)));
  });
  log.expect(holds, `the events were [${heard.toSorted().join(", ")}], not [${due.toSorted().join(", ")}]`);
}

/** A task is charged as it spends. The note of each usage entry names the task and its history. */
export function checkCosts({ log, disk }, rootFile) {
  const charges = readEntries(disk, rootFile).filter(({ type }) => type === "usage");
  const tokens = (holders) => holders.reduce((sum, holder) => sum + (holder?.usage?.input ?? 0), 0);
  for (const [path, file] of log.agents) {
    const used = tokens(readEntries(disk, file).map(({ message }) => message));
    const charged = tokens(charges.filter(({ note }) => note.includes(file)));
    log.expect(charged <= used, `${path} used ${used} tokens and was charged for ${charged}`);
  }
}
