/**
 * The log's account of who owes whom a report. A task is its session, or until it has one a stand-in with no `id`.
 * No two tasks have the same text.
 */
import { hadSession, startsIn } from "./queue.ts";

export const SIDE_CHAT = "Just between us.";

const key = (path) => path.join(" > ");
const remove = (list, item) => list.includes(item) && list.splice(list.indexOf(item), 1);

export class Tasks {
  /** Those that were accepted in a living window. */
  accepted = [];
  #world;
  #prompted = new Set();
  #refused = new Set();
  /** By text, those that were seen to be queued and have not begun. */
  #queued = new Map();
  /** The starts in histories that have been removed. */
  #removed = new Map();

  constructor(world) {
    this.#world = world;
  }

  get hasQueue() {
    return this.#world.settings.max_queued_tasks > 0;
  }

  remember(file) {
    this.#removed.set(file, this.#startsIn(file));
  }

  startOf({ sessionFile, task }) {
    return this.#startsIn(sessionFile).findLast(({ number }) => number === task) ?? {};
  }

  #startsIn(file) {
    return this.#removed.get(file) ?? startsIn(this.#world.disk, file);
  }

  /** The result of a call that gave a task. `life` is the root's when the call was made. */
  answered(owner, life, { name, prompt, wait, isNew }, { error, status, reports = [] }) {
    const { log } = this.#world;
    const path = [...owner.path, name];
    const hasRun = this.#prompted.has(prompt);
    // A foreground call can be aborted after its task was accepted, or lose its report to a stop.
    if (wait && this.hasQueue && !hasRun && reports.length === 0) life.unsure.add(key(path));
    if (wait && error?.code === "ABORTED") return;
    if (error) {
      this.#refused.add(prompt);
      return log.expect(!hasRun, `${key(path)} was refused, and ran`);
    }
    if (hasRun || (wait && this.hasQueue && reports.length === 0)) return;
    log.expect(this.hasQueue && (wait || status === "queued"), `${key(path)} was accepted, and did not run`);
    const files = [...log.storedRecords().keys(), ...this.#removed.keys()];
    const sessionFile = files.find((file) => this.#startsIn(file).some((start) => start.firstLine === prompt));
    log.expect(sessionFile || owner.window.dead || log.lockWasTaken, `${key(path)} is queued, and not on disk`);
    const task = { window: owner.window, path, prompt, owner, history: { sessionFile } };
    this.#queued.set(prompt, task);
    this.#accept(task, life, isNew && sessionFile && !this.#removed.has(sessionFile));
  }

  /** A session's first run. */
  began(task, text, isNew) {
    const { log } = this.#world;
    const { window, history } = task;
    const path = key(task.path);
    const start = this.#startsIn(history.sessionFile).findLast((it) => text.startsWith(it.prompt)) ?? {};
    const prompt = start.firstLine ?? text.split("\n")[0];
    const earlier = start.continues ? this.#carriesOn(task, prompt) : undefined;
    const queued = !start.continues && this.#queued.get(prompt);
    if (!window.dead && !log.lockWasTaken) {
      const { state } = log.storedRecords().get(history.sessionFile) ?? {};
      log.expect(state === "running", `${path} was prompted while stored as ${state}`);
    }
    log.expect(start.continues || !this.#prompted.has(prompt), `${path} was given one task twice`);
    log.expect(!this.#refused.has(prompt) || start.continues, `${path} was refused, and ran`);
    this.#prompted.add(prompt);
    Object.assign(task, { prompt, isContinuation: Boolean(start.continues), isSideChat: prompt.startsWith(SIDE_CHAT) });
    log.spending.begin(task, earlier);
    if (task.isSideChat) log.reached.add("side chat");
    else
      task.owner = [window.party, ...log.openSessions(window)].find(
        (party) => key(party.path) === key(task.path.slice(0, -1)),
      );
    if (!queued) {
      this.#accept(task, window.party, isNew);
      // The model waits for the task that it gave, wherever the user continued it.
      if (start.continues)
        task.acceptedAt = this.accepted.find((first) => first.prompt === prompt && first !== task)?.acceptedAt;
      return;
    }
    log.reached.add("started from the queue");
    log.expect(remove(task.owner.unreported, queued), `${path} left the queue after its end`);
    task.owner.unreported.push(task);
    task.acceptedAt = queued.acceptedAt;
    if (remove(this.accepted, queued)) this.accepted.push(task);
    this.#queued.delete(prompt);
  }

  /** Returns the latest session of the task that is carried on, if it ever had one. */
  #carriesOn(task, prompt) {
    const { log } = this.#world;
    const earlier = log.sessions.findLast((other) => other.prompt === prompt);
    const before = earlier ?? this.#queued.get(prompt) ?? {};
    log.expect(log.hasContinued, `${key(task.path)} was continued unasked`);
    // If the disk refused its ending, a second window has nothing to tell it from a task that was cut off.
    const isUnknown = before.lacksEnding && before.window !== task.window;
    log.expect(
      log.lockWasTaken || isUnknown || before.outcome !== "completed",
      `${key(task.path)} completed and was run again`,
    );
    log.reached.add(task.window.isDetached ? "continued while detached" : "continued");
    if (!earlier) log.reached.add("continued from the queue");
    before.isContinued = true;
    return earlier;
  }

  #accept(task, life, isNew) {
    const { log } = this.#world;
    const { window, history, owner } = task;
    const path = key(task.path);
    if (!window.dead) this.accepted.push(task);
    log.reading.accepted(window, history.sessionFile, task.prompt);
    task.acceptedAt = window.pi?.conversation.entries.at(-1)?.id;
    life.due.push(`started ${path}`, `finished ${path}`);
    if (task.isSideChat) return;
    owner.unreported.push(task);
    if (!isNew) return;
    // While this window stalled, the one that took its lock may have removed the parent.
    if (log.lockWasTaken && log.agents.get(key(owner.path)) !== owner.history?.sessionFile) return;
    const known = log.agents.get(path);
    log.expect(!known || known === history.sessionFile, `the name ${path} was given twice`);
    log.agents.set(path, history.sessionFile);
    log.diskChanged = true;
  }

  receive(party, letters) {
    const { log } = this.#world;
    for (const { customType, content, details } of letters) {
      if (customType === "subagent-reminder") log.reached.add("reminder after a compaction");
      else if (customType === "subagent-notice") log.spending.told(party, content);
      else if (details.message) {
        log.reached.add("question");
        log.expect(party.unread.delete(details.message), `a question from ${details.name} that was not due`);
      } else if (hadSession(details)) this.#reported(party, details);
      else this.#reportedUnstarted(party, details);
    }
    return letters;
  }

  #reported(party, details) {
    const { log } = this.#world;
    const task = party.unreported.find(({ id }) => details.notes.includes(id));
    if (!task) {
      const earlier = log.sessions.find(({ id }) => details.notes.includes(id));
      // It was stopped between getting its session and its first run.
      if (!earlier.prompt) return this.#reportedUnstarted(party, details);
      log.expect(earlier.closed && (log.hasContinued || log.hasLeft), `a report from ${details.name} that was not due`);
      log.reached.add("report from a history");
      earlier.wasHandedOver = true;
      return;
    }
    task.outcome = details.outcome;
    task.lacksEnding = details.notes.some((note) => note.startsWith("Recording its ending failed"));
    remove(party.unreported, task);
    log.reached.add(details.outcome).add(party.path.length > 0 ? "nested report" : "report");
    log.expect(task.closed, `${key(task.path)} reported before its session closed`);
    if (details.outcome === "completed")
      log.expect(
        task.unreported.length + task.unread.size === 0,
        `${key(task.path)} completed without reading every report`,
      );
  }

  #reportedUnstarted(party, details) {
    const { log } = this.#world;
    const { name, outcome, error } = details;
    const { firstLine, continues } = this.startOf(details);
    const path = key([...party.path, name]);
    log.expect(outcome !== "completed", `${path} completed without a session`);
    if (outcome === "aborted") log.reached.add("stopped in the queue");
    if (/cost cap/.test(error)) {
      log.reached.add("capped in the queue");
      log.spending.claimed(party, `${path} was kept from starting`);
    }
    const task = this.#queued.get(firstLine);
    if (!continues && remove(party.unreported, task)) return;
    const isUnknown = !task && !this.#prompted.has(firstLine) && party.window.party.unsure.has(path);
    log.expect(isUnknown || log.hasContinued || log.hasLeft, `a report from ${name} that was not due`);
    if (task) task.wasHandedOver = true;
  }
}
