import { unlessAborted } from "../shared/async.ts";
import type { Agent } from "./agent.ts";
import type { Caller, OwnedTask } from "./caller.ts";
import { sleep } from "./changes.ts";
import { attempt, close, recordEnding, unreadNote } from "./closing.ts";
import { type Cancellation, endingOf, refusalFor, stateAfter } from "./ending.ts";
import { asRefusal, callAborted, messageOf } from "./errors.ts";
import { Mailbox } from "./mailbox.ts";
import { type Mounted, type Opening, open, type Task, type Undo } from "./opening.ts";
import type { Letter, RunInput, RunResult, SteerResult, TurnEnd, Writer } from "./ports.ts";
import type { Services } from "./services.ts";
import {
  type Mail,
  NO_USAGE,
  type Phase,
  type Progress,
  type Status,
  type TaskEnding,
  type TaskRecord,
} from "./types.ts";

/** An Execution's place among the live agents of a period. */
export interface Slot {
  readonly writer: Writer;
  /** Its parent's children and the tree's slots, at this instant. */
  status(): Status;
  /** Called once, in the same synchronous step in which the report is posted. */
  release(): void;
}

/** One task of an agent, from its reservation to its report. Read `#live` first. */
export class Execution implements OwnedTask, Opening {
  readonly agent: Agent;
  /** Who cancels it, waits for it and gets its mail. In a side chat that is the user, who gets none. */
  readonly owner: Caller;
  readonly startedAt: number;
  /** Resolves once the task is handed over. Rejects only after the rollback. */
  readonly accepted: Promise<Mounted>;
  readonly #services: Services;
  readonly #slot: Slot;
  readonly #abort = new AbortController();
  readonly #notes: string[] = [];
  /** Answers to its questions that came while it had no run to steer. */
  readonly #answers: string[] = [];
  #progress: Progress = { activity: "", usage: NO_USAGE, steers: [], draft: { text: "", thinking: "" }, outputs: {} };
  #mounted: Mounted | undefined;
  #cancellation: Cancellation | undefined;
  #claim: Mailbox | undefined;
  #room: number | undefined;
  #finishedTurns = 0;
  #openDialogs = 0;
  #hasAsked = false;
  #ended = false;

  /** Takes the agent at once, so that there is no await between the checks and the reservation. */
  constructor(services: Services, slot: Slot, owner: Caller, agent: Agent, task: Task) {
    this.#services = services;
    this.#slot = slot;
    this.owner = owner;
    this.agent = agent;
    this.startedAt = services.clock.now();
    agent.reserve();
    owner.owned.add(this);
    const acceptance = Promise.withResolvers<Mounted>();
    this.accepted = acceptance.promise;
    void this.#live(task, acceptance);
  }

  /** Aborted on a cancellation, and in any case when it starts to close. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** The owner of its own children, for as long as it may start any. */
  get caller(): Caller | undefined {
    return this.signal.aborted ? undefined : this.#mounted?.caller;
  }

  get isSideChat(): boolean {
    return this.owner.standing.isUser === true;
  }

  get isClaimed(): boolean {
    return this.#claim !== undefined;
  }

  get ended(): boolean {
    return this.#ended;
  }

  get snapshot(): Progress & { finishedTurns: number; needsUser: boolean } {
    return { ...this.#progress, finishedTurns: this.#finishedTurns, needsUser: this.#openDialogs > 0 };
  }

  /** The first reason sticks. One that comes after the work has ended changes nothing. */
  cancel(cancellation: Cancellation): void {
    if (this.signal.aborted) return;
    this.#cancellation = cancellation;
    this.#abort.abort(refusalFor(cancellation));
    this.#services.changes.emit();
  }

  /** Resolves to undefined if it is in no state to be steered. */
  async steer(text: string, signal: AbortSignal): Promise<SteerResult | undefined> {
    if (!this.#mounted || this.signal.aborted) return undefined;
    // An input hook can hold a steer for ever, and the caller must stay free to leave.
    const steering = this.agent.status === "working" ? this.#mounted.session.steer(text) : undefined;
    const result = steering && (await unlessAborted(steering, signal).catch(() => Promise.reject(callAborted())));
    const hasRun = result && result.is !== "not-streaming";
    if (hasRun || !this.#hasAsked || this.signal.aborted) return result;
    this.#answers.push(text);
    this.#services.changes.emit();
    return { is: "queued" };
  }

  /** Sends its parent a message in mid-task. From then on it takes an answer even while it waits for its children. */
  askParent(message: string): void {
    const { name, role, record } = this.agent;
    this.#hasAsked = true;
    this.#post({ kind: "question", name, agentType: role.id, message, sessionFile: record?.sessionFile });
    this.#services.changes.emit();
  }

  /**
   * Diverts its mail to a call, for as long as `work` lasts. Each report arrives once: in what this returns, or if
   * `work` fails, in the owner's mailbox after all. Of two calls, the first gets it.
   */
  async claimMail(work: () => Promise<void>): Promise<Mail[]> {
    const own = new Mailbox();
    this.#claim ??= own;
    try {
      await work();
      return own.take();
    } finally {
      if (this.#claim === own) this.#claim = undefined;
      for (const mail of own.take()) this.#post(mail);
      this.#services.changes.emit();
    }
  }

  addNote(note: string): void {
    this.#notes.push(note);
  }

  showProgress(change: Partial<Progress>): void {
    this.#progress = { ...this.#progress, ...change };
    this.#services.changes.emit();
  }

  hasQueuedSteer(): boolean {
    return this.#progress.steers.length > 0;
  }

  runningChildren(): string[] {
    return this.caller?.runningChildren ?? [];
  }

  crashed(account: string): void {
    this.cancel({ by: "crash", account });
  }

  async endTurn({ more, room }: TurnEnd): Promise<Letter[]> {
    await this.#services.takeTurn();
    const { caller } = this;
    if (!caller) return [];
    this.#room = room;
    this.#finishedTurns++;
    if (more || caller.hasMail) this.#checkTurnLimit();
    this.#services.changes.emit();
    return this.signal.aborted ? [] : this.#takeLetters(caller);
  }

  async needingUser<T>(question: () => Promise<T>): Promise<T> {
    this.#openDialogs++;
    this.#services.changes.emit();
    try {
      return await question();
    } finally {
      this.#openDialogs--;
      this.#services.changes.emit();
    }
  }

  /** However it leaves the `try`, it is either rolled back and refused, or closed and reported. */
  async #live(task: Task, acceptance: PromiseWithResolvers<Mounted>): Promise<void> {
    const { agent } = this;
    const undo: Undo = [];
    let fault: unknown;
    let run: RunResult | undefined;
    try {
      const mounted = await open(this.#services, this.#slot.writer, this, task, undo);
      this.#mounted = mounted;
      acceptance.resolve(mounted);
      this.#services.attached.announce({ is: "started", path: agent.path, role: agent.role.id });
      run = await this.#work(mounted, task);
    } catch (error) {
      fault = this.signal.aborted ? this.signal.reason : error;
    } finally {
      // This also ends its time limit, and any dialog or tool call that the session left behind.
      this.#abort.abort();
      if (this.#mounted) await this.#finish(this.#mounted, run ?? { end: "failed", text: "", error: messageOf(fault) });
      else {
        for (const step of undo.reverse()) await attempt(this, "Rolling back", step);
        this.#release(undefined);
        acceptance.reject(asRefusal(fault));
      }
      this.#services.changes.emit();
    }
  }

  /** Runs the task, then whatever mail and answers it causes, until no child and nothing unread is left. */
  async #work({ session, caller }: Mounted, task: Task): Promise<RunResult> {
    const { signal } = this;
    const hasInput = (): boolean => caller.hasMail || this.#answers.length > 0;
    this.#startTimeLimit(task);
    let input: RunInput = { task: task.prompt };
    let text = "";
    for (;;) {
      this.#enter("working");
      const run: RunResult = await session.run(input, signal);
      text = run.text || text;
      if (run.end === "failed" || run.end === "aborted") return { ...run, text };
      this.#enter("waiting");
      await this.#services.changes.until(() => hasInput() || caller.owned.size === 0, { signal });
      await caller.gatherMail(signal);
      if (hasInput()) this.#checkTurnLimit();
      if (!hasInput() || signal.aborted) return { ...run, text };
      const answers = this.#answers.splice(0);
      input = answers.length > 0 ? { task: answers.join("\n\n") } : { letters: this.#takeLetters(caller) };
    }
  }

  async #finish(mounted: Mounted, run: RunResult): Promise<void> {
    const { writer } = this.#slot;
    const { model, fallback } = mounted.session.facts;
    const { result, ...ending } = endingOf(run, this.#cancellation);
    this.#enter("closing");
    this.#notes.push(...(fallback ? [fallback] : []), ...this.#answers.map(unreadNote));
    await close(this.#services, writer, this, mounted, stateAfter(ending.outcome, this.#cancellation, this.isSideChat));
    const elapsedMs = this.#services.clock.now() - this.startedAt;
    const task = { ...mounted.start, model, usage: this.#progress.usage, ending: { ...ending, elapsedMs } };
    const hasHistory = await recordEnding(this.#services, writer, this, mounted, task, this.#room);
    this.#handOver(mounted, task, result, hasHistory);
  }

  /** One synchronous step, so that a parent never sees a child gone while its report is not yet there. */
  #handOver(
    { cwd, history }: Mounted,
    task: TaskRecord & { ending: TaskEnding },
    result: string,
    hasHistory: boolean,
  ): void {
    const { name, path, role } = this.agent;
    const { sessionFile } = history;
    const by = this.#cancellation?.by;
    this.#release(task);
    // With nobody left to read it there is no report. The parent's next request says so instead.
    if (by !== "shutdown" && by !== "owner") {
      this.#post({
        kind: "report",
        name,
        agentType: role.id,
        task: task.number,
        cwd,
        ...task.ending,
        result,
        sessionFile: hasHistory ? sessionFile : undefined,
        branch: this.#services.leftovers.of(this.agent)?.unmerged,
        notes: [...this.#notes],
        usage: task.usage,
        status: this.#slot.status(),
      });
    }
    const isOurs = !this.#slot.writer.lost;
    this.#services.attached.announce({ is: "finished", role: role.id, task: { ...task, path, sessionFile }, isOurs });
  }

  #release(ended: TaskRecord | undefined): void {
    this.#ended = true;
    this.agent.release(ended);
    this.owner.owned.delete(this);
    this.#slot.release();
  }

  #post(mail: Mail): void {
    if (!this.isSideChat) (this.#claim ?? this.owner.mailbox).post(mail);
  }

  #takeLetters({ mailbox }: Caller): Letter[] {
    const { wording, attached } = this.#services;
    return wording.letters(mailbox.take(), this.#room, attached.config.toolset);
  }

  #startTimeLimit(task: Task): void {
    const timeoutMs = Math.min(...[this.agent.role.timeoutMs ?? [], task.timeoutMs ?? []].flat());
    if (!Number.isFinite(timeoutMs)) return;
    sleep(this.#services.clock, timeoutMs, this.signal).then(
      () => this.cancel({ by: "limit", limit: `time limit of ${timeoutMs} ms` }),
      () => undefined,
    );
  }

  /** Call when another turn is due. */
  #checkTurnLimit(): void {
    const { maxTurns = Number.POSITIVE_INFINITY } = this.agent.role;
    if (this.#finishedTurns >= maxTurns) this.cancel({ by: "limit", limit: `limit of ${maxTurns} turns` });
  }

  #enter(phase: Phase): void {
    this.agent.enter(phase);
    this.#services.changes.emit();
  }
}
