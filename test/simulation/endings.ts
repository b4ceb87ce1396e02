/**
 * Judges what became of each accepted task, from the conversations alone. A report is known by the session that its
 * notes name, and a notice by the task's text, so nothing here relies on how the product numbers its tasks.
 */
import { readEntries } from "../support/entries.ts";

function heardIn(entries, { id, prompt }) {
  const letters = (kind) => entries.filter(({ type, customType }) => type === "custom_message" && customType === kind);
  const reports = [
    ...letters("subagent-report").map(({ details }) => details),
    ...entries.flatMap(({ message }) => message?.details?.reports ?? []),
  ];
  return {
    reports: reports.filter(({ notes }) => notes.includes(id)).length,
    notices: letters("subagent-interrupted").filter(({ content }) => content.includes(`"${prompt}"`)).length,
  };
}

const label = ({ path, prompt }) => `"${prompt}" of ${path.join(" > ")}`;

/** `heir` is the last window, in which the root and every agent that has children have just made a request. */
export function checkEndings({ log, windows }, heir) {
  const kept = new Set(log.agents.values());
  for (const task of log.tasks) {
    const parent = task.path.slice(0, -1).join(" > ");
    const conversationsIn = ({ pi, sdk }) =>
      (parent ? sdk.sessions.filter(({ agent }) => agent === parent) : [pi]).map((it) => it.conversation.entries);
    // Two windows branch one file. One branch may have the report and another the notice, but none has both.
    for (const entries of windows.filter(({ dead }) => !dead).flatMap(conversationsIn)) {
      const { reports, notices } = heardIn(entries, task);
      log.expect(reports + notices <= 1, `${label(task)} was reported ${reports} and named ${notices} times`);
      log.expect(!task.isSideChat || reports + notices === 0, `the side chat ${label(task)} reached its parent`);
    }
    if (task.isSideChat || !kept.has(task.history.sessionFile)) continue;
    const { reports, notices } = heardIn(conversationsIn(heir).at(-1) ?? [], task);
    log.expect(reports + notices > 0, `${label(task)} was neither reported nor named`);
    if (notices > 0) log.reached.add(parent ? "notice to a lead" : "notice to the root");
    if (reports > 0 && task.owner.unreported.includes(task)) log.reached.add("report kept by a closing lead");
  }
}

/** The note of a usage entry names its task and that task's history. */
export function checkCosts({ log, disk }, rootFile) {
  const charges = readEntries(disk, rootFile).filter(({ type }) => type === "usage");
  const notes = charges.map(({ note }) => note);
  const repeated = notes.find((note, at) => notes.indexOf(note) !== at);
  log.expect(!repeated, `the cost of ${repeated} was counted twice`);
  const tokens = (holders) => holders.reduce((sum, holder) => sum + (holder?.usage?.input ?? 0), 0);
  for (const [path, file] of log.agents) {
    const used = tokens(readEntries(disk, file).map(({ message }) => message));
    const charged = tokens(charges.filter(({ note }) => note.includes(file)));
    log.expect(charged <= used, `${path} used ${used} tokens and was charged for ${charged}`);
  }
}
