/**
 * One parent's mail, and where the report of each of its children's tasks is. Whether a report has arrived is never
 * stored: the parent's conversation is asked each time, as it then stands.
 */
import type { Mail, Receipts } from "../model/mail.ts";
import { keyOf, type PastTask, taskKey } from "../model/task.ts";

/**
 * - `due`: the parent has heard nothing of the task.
 * - `told`: it has a notice that the report is missing.
 * - `posted`: the report is on its way.
 * - `none`: no report is owed.
 */
export type ReportState = "due" | "told" | "posted" | "arrived" | "none";

const keysOf = (mail: Mail[]): string[] =>
  mail.flatMap((piece) => (piece.kind === "report" && piece.sessionFile ? taskKey(piece.sessionFile, piece.task) : []));

export class Ledger {
  #waiting: Mail[] = [];
  /** The reports that have left `#waiting`, and that Pi may not have recorded yet. */
  readonly #taken = new Set<string>();
  /** The tasks that a continue is about to carry on, or to hand over. */
  readonly #expected = new Set<string>();

  get waiting(): readonly Mail[] {
    return this.#waiting;
  }

  get hasMail(): boolean {
    return this.#waiting.length > 0;
  }

  post(mail: Mail): void {
    this.#waiting.push(mail);
  }

  /** Removes and returns waiting mail. Nothing else removes it, so each piece arrives once. */
  take(wanted: (mail: Mail) => boolean = () => true): Mail[] {
    const taken = this.#waiting.filter(wanted);
    this.#waiting = this.#waiting.filter((mail) => !wanted(mail));
    this.noteTaken(taken);
    return taken;
  }

  /** For mail that goes straight to a call. */
  noteTaken(mail: Mail[]): void {
    for (const key of keysOf(mail)) this.#taken.add(key);
  }

  /** Counts the tasks as posted until the returned function is called. */
  expect(tasks: PastTask[]): () => void {
    const keys = tasks.map(keyOf);
    for (const key of keys) this.#expected.add(key);
    return () => {
      for (const key of keys) this.#expected.delete(key);
    };
  }

  /** Call when Pi has no more mail to record. Returns whether a report was taken but never recorded. */
  settle(receipts: () => Receipts): boolean {
    if (this.#taken.size === 0) return false;
    const { current } = receipts();
    const isLost = [...this.#taken].some((key) => current.get(key) !== "report");
    this.#taken.clear();
    return isLost;
  }

  /** Drops reports that another window delivered from the histories while this session was not showing here. */
  dropArrived({ current }: Receipts): void {
    this.take((mail) => keysOf([mail]).some((key) => current.get(key) === "report"));
  }

  stateOf(task: PastTask, { current, ever, inView }: Receipts): ReportState {
    if (task.isSideChat || task.isContinued) return "none";
    const key = keyOf(task);
    // A task from before histories numbered them has the number 0, and goes by its agent's name.
    const keys = task.number === 0 ? [key, ...task.path.slice(-1)] : [key];
    if (current.get(key) === "report") return "arrived";
    if (this.#taken.has(key) || this.#expected.has(key) || keysOf(this.#waiting).includes(key)) return "posted";
    if (keys.some((known) => current.has(known))) return "told";
    // The user has gone back with /tree to before the task was given, so the model is not waiting for it.
    const isOutOfView = task.givenAt === undefined || (task.givenAt !== "" && !inView.has(task.givenAt));
    return isOutOfView && keys.some((known) => ever.has(known)) ? "none" : "due";
  }

  due(tasks: PastTask[], receipts: Receipts): PastTask[] {
    return tasks.filter((task) => this.stateOf(task, receipts) === "due");
  }
}
