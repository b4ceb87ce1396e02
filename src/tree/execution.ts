import { asRefusal, callAborted, messageOf } from "../model/errors.ts";
import { unlessAborted } from "../shared/async.ts";
import type { Agent } from "./agent.ts";
import type { Caller, OwnedTask } from "./caller.ts";
import { Checks } from "./checks.ts";
import { attempt, close, type Reported, recordEnding, reportOf, unreadNote } from "./closing.ts";
import { type Cancellation, endingOf, refusalFor, stateAfter, stopCauseOf } from "./ending.ts";
import { TaskLimits } from "./limits.ts";
import { Mailbox } from "./mailbox.ts";
import { Observer } from "./observer.ts";
import { type Enrolled, enqueue, enrol, type Mounted, mount, type Opening, type Task, type Undo } from "./opening.ts";
import type { Services } from "./services.ts";
import type { RunResult, SessionFacts, SteerResult } from "./session-port.ts";
import type { Remarks, Writer } from "./store-port.ts";
import type { Mail, ModelChoice, PastTask, Phase, Status, TaskEnding } from "./types.ts";
import { keyOf, wasCutOff } from "./unreported.ts";
import { Work } from "./work.ts";

/** An Execution's place among the live agents of a period, or in the queue for one. */
interface Slot {
  readonly writer: Writer;
  isQueued(): boolean;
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
  readonly limits: TaskLimits;
  readonly checks: Checks;
  readonly observer: Observer;
  readonly work: Work;
  /** Resolves once the task is handed over, to its directory. Rejects only after the rollback. */
  readonly accepted: Promise<string>;
  readonly #services: Services;
  readonly #slot: Slot;
  readonly #abort = new AbortController();
  readonly #hurry = new AbortController();
  readonly #notes: string[];
  #startedAt: number;
  #enrolled: Enrolled | undefined;
  #mounted: Mounted | undefined;
  #cancellation: Cancellation | undefined;
  #claim: Mailbox | undefined;
  #hasAsked = false;
  #ended = false;

  /** Takes the agent at once, so that there is no await between the checks and the reservation. */
  constructor(services: Services, slot: Slot, owner: Caller, agent: Agent, task: Task) {
    const { role } = agent;
    const end = (account: string): void => this.cancel({ by: "limit", account });
    // In a side chat the user wants an answer in words, and no more.
    const wanted = owner.standing.isUser ? {} : { schema: task.outputSchema ?? role.outputSchema, verify: role.verify };
    this.#services = services;
    this.#slot = slot;
    this.owner = owner;
    this.agent = agent;
    this.limits = new TaskLimits(services, owner.standing.budget ?? services.budget, agent, task, end);
    this.checks = new Checks(services, wanted, end);
    this.observer = new Observer(services, this, this.limits.budget, task.continues?.evidence);
    this.work = new Work(services, this);
    this.#startedAt = services.clock.now();
    this.#notes = [...(task.continues?.notes ?? [])];
    agent.reserve(task.continues?.number);
    owner.owned.add(this);
    const acceptance = Promise.withResolvers<string>();
    this.accepted = acceptance.promise;
    void this.#live(task, acceptance);
  }

  /** Aborted on a cancellation, and in any case when it starts to close. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get hurry(): AbortSignal {
    return this.#hurry.signal;
  }

  /** The owner of its own children, for as long as it may start any. */
  get caller(): Caller | undefined {
    return this.signal.aborted ? undefined : this.#mounted?.caller;
  }

  get isAccepted(): boolean {
    return this.#enrolled !== undefined;
  }

  get isSideChat(): boolean {
    return this.owner.standing.isUser === true;
  }

  get isClaimed(): boolean {
    return this.#claim !== undefined;
  }

  /** Undefined until it has a session. */
  get facts(): SessionFacts | undefined {
    return this.#mounted?.session.facts;
  }

  /** Its time in the queue does not count. */
  get elapsedMs(): number {
    return this.agent.status === "queued" ? 0 : this.#services.clock.now() - this.#startedAt;
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** The first reason sticks. One that comes after the work has ended only hurries the closing. */
  cancel(cancellation: Cancellation): void {
    if (cancellation.by !== "limit" && cancellation.by !== "crash") this.#hurry.abort();
    if (this.signal.aborted) return;
    this.#cancellation = cancellation;
    this.#abort.abort(refusalFor(cancellation));
    this.#services.changes.emit();
  }

  /** Resolves to undefined if it is in no state to be steered. */
  async steer(text: string, signal: AbortSignal): Promise<SteerResult | undefined> {
    if (!this.isAccepted || this.signal.aborted) return undefined;
    const session = this.work.isVerifying ? undefined : this.#mounted?.session;
    // An input hook can hold a steer for ever, and the caller must stay free to leave.
    const steering = this.agent.status === "working" ? session?.steer(text) : undefined;
    const result = steering && (await unlessAborted(steering, signal).catch(() => Promise.reject(callAborted())));
    const hasRun = result && result.is !== "not-streaming";
    if (hasRun || (session && !this.#hasAsked) || this.signal.aborted) return result;
    this.work.texts.push(text);
    this.#services.changes.emit();
    return { is: "queued" };
  }

  /** Resolves to undefined if it has no session to change. */
  async changeModel(choice: ModelChoice): Promise<SessionFacts | undefined> {
    return this.signal.aborted ? undefined : this.#mounted?.session.changeModel(choice);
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

  enter(phase: Phase): void {
    this.agent.enter(phase);
    this.#services.changes.emit();
  }

  hasQueuedSteer(): boolean {
    return this.observer.progress.steers.length > 0;
  }

  spent(): void {
    if (this.#enrolled && !this.#ended && !this.#slot.writer.lost)
      this.#services.attached.announce({ is: "spent", task: this.#recordOf(this.#enrolled) });
  }

  /** However it leaves the `try`, it is either rolled back and refused, or closed and reported. */
  async #live(task: Task, acceptance: PromiseWithResolvers<string>): Promise<void> {
    const { agent, signal, limits } = this;
    const [services, { writer, isQueued }] = [this.#services, this.#slot];
    const undo: Undo = [];
    const accept = (enrolled: Enrolled): void => {
      undo.length = 0;
      if (this.#enrolled) return;
      this.#enrolled = enrolled;
      acceptance.resolve(enrolled.target.cwd);
      services.attached.announce({ is: "started", path: agent.path, role: agent.role.id, isSideChat: this.isSideChat });
    };
    let run: RunResult = { end: "aborted", text: "" };
    let fault: unknown;
    try {
      const enrolled = await enrol(services, writer, this, task, undo);
      if (isQueued()) {
        await enqueue(services, writer, this, enrolled);
        this.enter("queued");
        accept(enrolled);
        await services.changes.until(() => !isQueued(), { signal });
        limits.endIfNothingLeft();
        signal.throwIfAborted();
        this.#startedAt = services.clock.now();
        this.enter("opening");
      }
      this.#mounted = await mount(services, writer, this, task, enrolled, undo);
      accept(enrolled);
      services.changes.emit();
      limits.startClock(signal);
      this.observer.trouble.start();
      run = await this.work.run(this.#mounted, task);
    } catch (error) {
      fault = signal.aborted ? signal.reason : error;
      run = { end: "failed", text: "", error: messageOf(fault) };
    } finally {
      // This also ends its time limit, and any dialog or tool call that the session left behind.
      this.#abort.abort();
      this.observer.trouble.stop();
      for (const step of undo.reverse()) await attempt(this, "Rolling back", step);
      if (this.#enrolled) await this.#finish(this.#enrolled, run);
      else {
        this.#release(undefined);
        acceptance.reject(asRefusal(fault));
      }
      services.changes.emit();
    }
  }

  #recordOf({ start, history: { sessionFile } }: Enrolled): PastTask {
    const { usage, model = this.facts?.model } = this.observer.progress;
    return { ...start, model, usage, path: this.agent.path, sessionFile };
  }

  async #finish(enrolled: Enrolled, run: RunResult): Promise<void> {
    const [services, { writer }, mounted] = [this.#services, this.#slot, this.#mounted];
    const { agent, work, facts } = this;
    const { result, ...ending } = endingOf(run, this.#cancellation);
    const stoppedBy = stopCauseOf(ending.outcome, this.#cancellation);
    const isUnfinished = ending.outcome !== "completed";
    const fromWork = [...this.#notes];
    if (agent.status === "queued") this.#startedAt = services.clock.now();
    this.enter("closing");
    const warnings = [facts?.fallback, facts && this.limits.warningFor(facts)].filter((note) => note !== undefined);
    this.#notes.push(...warnings, ...work.texts.map(unreadNote));
    const summary = { agent: agent.name, task: enrolled.start.firstLine, report: result, isUnfinished };
    const unread = await close(services, writer, this, mounted, stateAfter(stoppedBy, this.isSideChat), summary);
    const task = { ...this.#recordOf(enrolled), ending: { ...ending, elapsedMs: this.elapsedMs }, stoppedBy };
    const { output, verified } = this.checks;
    const remarks: Remarks = {
      // The notes on how it was closed would be out of date by the end of a continuation.
      notes: wasCutOff(task) ? fromWork : this.#notes,
      unreadSteers: [...work.texts, ...unread],
      output: isUnfinished ? undefined : output,
      evidence: { ...this.observer.log.evidence, ...(verified && { verified }) },
      spent: this.limits.budget.spent,
    };
    const hasHistory = await recordEnding(services, writer, this, enrolled, mounted, task, remarks);
    this.#handOver(task, { ...remarks, notes: [...this.#notes], cwd: enrolled.target.cwd, result }, hasHistory);
  }

  /** One synchronous step, so that a parent never sees a child gone while its report is not yet there. */
  #handOver(task: PastTask & { ending: TaskEnding }, details: Reported, hasHistory: boolean): void {
    const { agent } = this;
    const by = this.#cancellation?.by;
    this.#release(task);
    const report = reportOf(this.#services, agent, task, details);
    // With nobody left to read it there is no report. The parent's next request says so instead.
    if (by !== "shutdown" && by !== "handover" && by !== "owner") {
      this.owner.posted.set(keyOf(task), "live");
      this.#post({ ...report, sessionFile: hasHistory ? task.sessionFile : undefined, status: this.#slot.status() });
    }
    const isOurs = !this.#slot.writer.lost;
    this.#services.attached.announce({ is: "finished", role: agent.role.id, task, result: report.result, isOurs });
  }

  #release(ended: PastTask | undefined): void {
    this.#ended = true;
    this.agent.release(ended);
    this.owner.owned.delete(this);
    this.#slot.release();
  }

  #post(mail: Mail): void {
    if (!this.isSideChat) (this.#claim ?? this.owner.mailbox).post(mail);
  }
}
