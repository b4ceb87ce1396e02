/** The middle of an Execution: its session's runs, and what goes to its model between two turns. */
import { unlessAborted } from "../shared/async.ts";
import type { Caller } from "./caller.ts";
import type { Checks } from "./checks.ts";
import type { TaskLimits } from "./limits.ts";
import type { Observer } from "./observer.ts";
import type { Mounted, Task } from "./opening.ts";
import type { Services } from "./services.ts";
import type { Letter, RunInput, RunResult, TurnEnd } from "./session-port.ts";
import { asNotice, ENTRY, type Phase } from "./types.ts";

/** The Execution that does the work. */
interface Working {
  readonly signal: AbortSignal;
  /** Undefined once the task is cancelled. */
  readonly caller: Caller | undefined;
  readonly limits: TaskLimits;
  readonly checks: Checks;
  readonly observer: Pick<Observer, "showProgress">;
  enter(phase: Phase): void;
  hasQueuedSteer(): boolean;
}

export class Work {
  /** Steers and answers that came while it had no run to steer. */
  readonly texts: string[] = [];
  /** The tokens left in its model's context window, when last heard. */
  room: number | undefined;
  isVerifying = false;
  readonly #services: Services;
  readonly #execution: Working;

  constructor(services: Services, execution: Working) {
    this.#services = services;
    this.#execution = execution;
  }

  /** Runs the task, then whatever mail, texts and failed checks it causes, until no child and nothing unread is left. */
  async run(mounted: Mounted, task: Task): Promise<RunResult> {
    const { session, caller, worktree } = mounted;
    const execution = this.#execution;
    const { signal, limits, checks } = execution;
    const hasInput = (): boolean => caller.hasMail || this.texts.length > 0;
    if (worktree) {
      execution.enter("working");
      await worktree.prepare((change) => execution.observer.showProgress(change));
    }
    const news = task.continues ? await unlessAborted(task.continues.news, signal) : [];
    const first = [task.prompt, ...(worktree?.news ?? []), ...news, ...this.texts.splice(0)];
    let input: RunInput = { task: [...first, ...limits.beforeTurn().map(asNotice)].join("\n\n") };
    let text = "";
    for (;;) {
      execution.enter("working");
      const run: RunResult = await session.run(input, signal);
      text = run.text || text;
      if (run.end === "failed" || run.end === "aborted") return { ...run, text };
      execution.enter("waiting");
      await this.#services.changes.until(() => hasInput() || caller.owned.size === 0, { signal });
      await caller.gatherMail(signal);
      const faults = hasInput() || signal.aborted ? [] : await this.#check(run, mounted);
      const notices = hasInput() || faults.length > 0 ? [...faults, ...(await this.#beforeTurn(caller))] : [];
      if ((!hasInput() && faults.length === 0) || signal.aborted)
        return checks.output ? { end: "answered", text: JSON.stringify(checks.output) } : { ...run, text };
      checks.output = undefined;
      checks.verified = undefined;
      const texts = this.texts.splice(0);
      input =
        texts.length > 0
          ? { task: [...texts, ...notices.map(asNotice)].join("\n\n") }
          : { letters: this.#takeLetters(caller, notices) };
    }
  }

  async endTurn({ more, room, submitted }: TurnEnd): Promise<Letter[]> {
    const { changes, handover, takeTurn } = this.#services;
    const execution = this.#execution;
    const { signal, limits, checks } = execution;
    await takeTurn();
    // Between two turns, a hand-over cuts nothing short.
    if (more && handover.aborted) await changes.until(() => signal.aborted);
    const { caller } = execution;
    if (!caller) return [];
    this.room = room;
    limits.turnEnded();
    const faults = submitted === undefined || signal.aborted ? [] : checks.submit(submitted);
    const isTold = faults.length > 0 || caller.hasMail;
    const notices = more || isTold ? [...faults, ...(await this.#beforeTurn(caller))] : [];
    if (caller.hasMail || execution.hasQueuedSteer()) checks.output = undefined;
    changes.emit();
    return signal.aborted ? [] : this.#takeLetters(caller, notices);
  }

  async #check({ end }: RunResult, { target, place }: Mounted): Promise<string[]> {
    const execution = this.#execution;
    const { signal, checks } = execution;
    if (end === "consumed") return [];
    const missing = checks.atEnd();
    if (missing.length > 0 || signal.aborted || !checks.wanted.verify || !(checks.output || end === "answered"))
      return missing;
    this.isVerifying = true;
    execution.enter("working");
    try {
      return await checks.verify({ cwd: (place ?? target).cwd, target }, signal, (change) =>
        execution.observer.showProgress(change),
      );
    } catch (error) {
      // A stop must not lose the answer that was being checked.
      if (signal.aborted) return [];
      throw error;
    } finally {
      this.isVerifying = false;
    }
  }

  /** At a cost cap its children are making their last calls too, and its own should have their reports. */
  async #beforeTurn(caller: Caller): Promise<string[]> {
    const { limits, signal } = this.#execution;
    if (limits.budget.reached) await this.#services.changes.until(() => caller.owned.size === 0, { signal });
    return signal.aborted ? [] : limits.beforeTurn();
  }

  #takeLetters({ mailbox }: Caller, notices: string[]): Letter[] {
    const { wording, attached } = this.#services;
    return [
      ...wording.letters(mailbox.take(), this.room, attached.config.toolset),
      ...notices.map((text) => ({ customType: ENTRY.reminder, content: asNotice(text), display: true, details: {} })),
    ];
  }
}
