import type { Agent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { type Cancellation, endingOf, isSudden, refusalFor } from "./ending.ts";
import { asRefusal, messageOf, quote } from "./errors.ts";
import type { ExecutionLink } from "./link.ts";
import type { Mailbox } from "./mailbox.ts";
import { open } from "./opening.ts";
import type { ActivityPeriod } from "./period.ts";
import type { Conversation, ModelChoice, RunInput, RunResult, Session, Worktree } from "./ports.ts";
import type { RootScope } from "./scope.ts";
import { statusOf } from "./status.ts";
import { type AgentRecord, type Ending, NO_USAGE, type Progress } from "./types.ts";

export interface Task {
  prompt: string;
  /** Applies beside the role's. */
  timeoutMs?: number;
  /** Present when the agent is new. */
  birth?: { cwd: string; choice: ModelChoice; fork?: Conversation };
}

/** What an Execution holds once its task is accepted. */
export interface Mounted {
  cwd: string;
  session: Session;
  caller: Caller;
  link: ExecutionLink;
  worktree: Worktree | undefined;
}

/** One task of an agent, from its reservation to its report. Read `#live` first. */
export class Execution {
  readonly agent: Agent;
  /** Who cancels and joins it. */
  readonly owner: Caller;
  /** Where its mail goes: the owner's mailbox, that of a call which has claimed it, or in a side chat nowhere. */
  recipient: Mailbox | undefined;
  readonly startedAt: number;
  readonly notes: string[] = [];
  readonly progress: Progress = {
    activity: "",
    usage: NO_USAGE,
    steers: [],
    draft: { text: "", thinking: "" },
    outputs: {},
  };
  /** Resolves once the task is handed over. Rejects only after the rollback. */
  readonly accepted: Promise<Mounted>;
  phase: "opening" | "working" | "waiting" | "closing" = "opening";
  mounted: Mounted | undefined;
  finishedTurns = 0;
  openDialogs = 0;
  readonly #scope: RootScope;
  readonly #period: ActivityPeriod;
  readonly #abort = new AbortController();
  #cancellation: Cancellation | undefined;

  /** Takes the agent and a slot at once, so admission has no await between check and reservation. */
  constructor(period: ActivityPeriod, owner: Caller, agent: Agent, task: Task) {
    this.#scope = owner.scope;
    this.#period = period;
    this.owner = owner;
    this.recipient = this.isSideChat ? undefined : owner.mailbox;
    this.agent = agent;
    this.startedAt = this.#scope.ports.clock.now();
    agent.execution = this;
    agent.parent.children.set(agent.name, agent);
    period.executions.add(this);
    owner.owned.add(this);
    const acceptance = Promise.withResolvers<Mounted>();
    this.accepted = acceptance.promise;
    void this.#live(task, acceptance).finally(this.#scope.hold());
    this.#scope.changes.emit();
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** The person's private chat with the agent. */
  get isSideChat(): boolean {
    return this.owner === this.#scope.user;
  }

  get ended(): boolean {
    return this.agent.execution !== this;
  }

  /** The first reason sticks. One that comes after the work has ended changes nothing. */
  cancel(cancellation: Cancellation): void {
    if (this.signal.aborted) return;
    this.#cancellation = cancellation;
    this.#abort.abort(refusalFor(cancellation));
    this.#scope.changes.emit();
  }

  /** Counts a finished turn, and says whether another may follow it. */
  endTurn(more: boolean): boolean {
    if (this.phase !== "working") return false;
    this.#limitTurns(++this.finishedTurns + (more ? 1 : 0));
    this.#scope.changes.emit();
    return !this.signal.aborted;
  }

  async needingUser<T>(question: () => Promise<T>): Promise<T> {
    this.openDialogs++;
    this.#scope.changes.emit();
    try {
      return await question();
    } finally {
      this.openDialogs--;
      this.#scope.changes.emit();
    }
  }

  async #live(task: Task, acceptance: PromiseWithResolvers<Mounted>): Promise<void> {
    const undo: (() => unknown)[] = [];
    let mounted: Mounted;
    try {
      mounted = await open(this, this.#period.writer, task, undo);
      this.signal.throwIfAborted();
    } catch (error) {
      const refusal = asRefusal(this.signal.aborted ? this.signal.reason : error);
      this.#beginClosing();
      for (const step of undo.reverse()) await this.#attempt("Rolling back", step);
      if (!this.agent.established) this.agent.parent.children.delete(this.agent.name);
      this.#free();
      return acceptance.reject(refusal);
    }
    this.mounted = mounted;
    this.agent.established = true;
    acceptance.resolve(mounted);
    this.#scope.ports.observer.started({ path: this.agent.path, role: this.agent.role.id });
    const ending = endingOf(await this.#work(mounted, task), this.#cancellation);
    const sessionFile = await this.#close(mounted, ending);
    this.#handOver(mounted, ending, sessionFile);
    const { path, role } = this.agent;
    const { model } = mounted.session.facts;
    this.#scope.ports.observer.finished({
      path,
      role: role.id,
      model,
      outcome: ending.outcome,
      usage: this.progress.usage,
    });
  }

  /** Runs the task, then the mail that it causes, until no child and no mail is left. */
  async #work({ session, caller, link }: Mounted, task: Task): Promise<RunResult> {
    const [timeoutMs] = [this.agent.role.timeoutMs ?? [], task.timeoutMs ?? []].flat().sort((a, b) => a - b);
    const timeUp = (): void => this.cancel({ by: "limit", limit: `time limit of ${timeoutMs} ms` });
    const cancelTimer = timeoutMs === undefined ? undefined : this.#scope.ports.clock.after(timeoutMs, timeUp);
    let input: RunInput = { task: task.prompt };
    let last: RunResult | undefined;
    caller.closed = false;
    for (;;) {
      this.#setPhase("working");
      const run: RunResult = await session.run(input, this.signal);
      last = { ...run, text: run.text || (last?.text ?? "") };
      if (run.end === "failed" || run.end === "aborted") break;
      while (!caller.hasMail && caller.owned.size > 0 && !this.signal.aborted) {
        this.#setPhase("waiting");
        await caller.awaitMail(this.signal);
      }
      if (caller.hasMail) this.#limitTurns(this.finishedTurns + 1);
      if (!caller.hasMail || this.signal.aborted) break;
      input = { letters: link.takeLetters() };
    }
    cancelTimer?.();
    caller.closed = true;
    this.#beginClosing();
    return last;
  }

  /** Each step notes its error and goes on. Returns the history's path, if it is still there. */
  async #close({ session, caller, link, worktree }: Mounted, { outcome }: Ending): Promise<string | undefined> {
    const { writer } = this.#period;
    if (session.facts.fallback) this.notes.push(session.facts.fallback);
    await caller.dismiss();
    const state: AgentRecord["state"] = outcome === "aborted" ? "interrupted" : "idle";
    const stopped = (outcome === "aborted" && (this.isSideChat || !isSudden(this.#cancellation))) || undefined;
    const saved = this.#attempt("Saving its state", () => this.agent.save(writer, { state, stopped }));
    await this.#attempt("Closing its session", async () => {
      const { notes, unreadSteers } = await session.close();
      this.notes.push(...notes, ...unreadSteers.map((steer) => `It never read this steer: ${quote(steer)}`));
    });
    link.close();
    // Whoever took the lock may be using the worktree by now.
    if (worktree && !this.#period.lost) await this.#leave(worktree);
    this.notes.push(...(await this.#scope.leftovers.notesBelow(this.agent)));
    const history = this.agent.record;
    const [present] = await Promise.all([history && writer.hasHistory(history), saved]);
    return present ? history?.sessionFile : undefined;
  }

  async #leave(worktree: Worktree): Promise<void> {
    const { notes, ...leftover } = await worktree.close();
    this.notes.push(...notes);
    this.#scope.leftovers.set(worktree.branch.name, leftover);
    if (leftover.unmerged || leftover.worktree) return;
    await this.#attempt("Saving its state", () => this.agent.save(this.#period.writer, { branch: undefined }));
  }

  /** One synchronous step, so a parent never sees a child that is gone while its report is not yet there. */
  #handOver({ cwd }: Mounted, ending: Ending, sessionFile: string | undefined): void {
    const { agent, owner } = this;
    const { clock, config } = this.#scope.ports;
    this.#free();
    const elapsedMs = clock.now() - this.startedAt;
    this.#scope.enterInLedger(agent, { outcome: ending.outcome, error: ending.error, elapsedMs }, this.progress.usage);
    // After a shutdown the agent is known as interrupted, and a closed owner has nobody to read a report.
    if (owner.closed || this.#cancellation?.by === "shutdown") return;
    this.recipient?.post({
      kind: "report",
      name: agent.name,
      agentType: agent.role.id,
      cwd,
      ...ending,
      sessionFile,
      branch: this.#scope.leftovers.of(agent)?.unmerged,
      notes: [...this.notes],
      usage: this.progress.usage,
      elapsedMs,
      status: statusOf(this.#period, agent.parent, config().limits),
    });
  }

  #free(): void {
    this.agent.execution = undefined;
    this.#period.executions.delete(this);
    this.owner.owned.delete(this);
  }

  #limitTurns(turn: number): void {
    const { maxTurns = Number.POSITIVE_INFINITY } = this.agent.role;
    if (turn > maxTurns) this.cancel({ by: "limit", limit: `limit of ${maxTurns} turns` });
  }

  /** The abort also ends any dialog or tool call that the session left behind. */
  #beginClosing(): void {
    this.#abort.abort();
    this.#setPhase("closing");
  }

  #setPhase(phase: Execution["phase"]): void {
    this.phase = phase;
    this.#scope.changes.emit();
  }

  async #attempt(what: string, step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.notes.push(`${what} failed: ${messageOf(error)}`);
    }
  }
}
