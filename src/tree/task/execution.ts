/**
 * One task under way, and the caller that owns it. This is the state that the phases share: `lifecycle.ts` takes it
 * through them.
 */
import type { Conversation, Identity, ModelChoice } from "../../model/agent.ts";
import { asRefusal, callAborted, rootClosing, SubagentError } from "../../model/errors.ts";
import type { Letter, Mail } from "../../model/mail.ts";
import type { Phase, Status } from "../../model/status.ts";
import { RULES, type StopCause } from "../../model/stop-cause.ts";
import {
  costsByModel,
  type Findings,
  NO_USAGE,
  type PastTask,
  type Progress,
  type Spending,
  type StoredOrder,
  type TaskStart,
} from "../../model/task.ts";
import type { ToolLimits } from "../../model/tool-limits.ts";
import { type Clock, Queue } from "../../shared/async.ts";
import type { Agent } from "../agent.ts";
import type { Lifetime } from "../attached.ts";
import { Batches } from "../batches.ts";
import type { Branches } from "../branches.ts";
import type { Changes } from "../changes.ts";
import type { Worktree, WorktreePaths, WorktreeSettings, Worktrees } from "../git-port.ts";
import { Ledger } from "../ledger.ts";
import type { Pacing, Sent } from "../pacing.ts";
import type { Delegation, Mandate, Target, Tools, Wording } from "../ports.ts";
import type { Session, SessionFacts } from "../session-port.ts";
import type { Writer } from "../store-port.ts";
import { type CheckPorts, Checks } from "./checks.ts";
import { type Budget, TaskLimits } from "./limits.ts";
import { EvidenceLog, Trouble } from "./watch.ts";

/** How long a stop waits for an agent whose extensions hang. The agent stays busy until they return. */
export const STOP_DEADLINE_MS = 10_000;

/** The longest that ready mail waits for a sibling that is already closing. */
const GATHER_MS = 100;

/** What every Execution of one tree is given to work with. */
export interface Services extends CheckPorts {
  clock: Clock;
  changes: Changes;
  worktrees: Worktrees;
  branches: Branches;
  wording: Wording;
  lifetime: Lifetime;
  /** What all of this root session's agents have cost. */
  budget: Budget;
  pacing: Pacing;
  /** Resolves for one caller per turn of the event loop, so that a burst of agents never freezes the root. */
  takeTurn(): Promise<void>;
  toolsOf(caller: Caller): Tools;
  statusOf(caller: Caller): Status;
}

/** What a task takes over from the one that it carries on. */
interface Continuation extends Pick<TaskStart, "number" | "firstLine" | "givenAt">, Findings {
  /** The task only moves to another process, so it does not count as new work. */
  isHandOver: boolean;
  /** Its last text, which stands if the continuation writes none. */
  result: string;
  /** The ledger for its children's reports. It already expects those of the children that continue with it. */
  ledger: Ledger;
  /** Resolves, once those children have started, to what its model is told of them. */
  news: Promise<string[]>;
}

/** Its limits apply in addition to the role's. */
export interface Task extends StoredOrder {
  continues?: Continuation;
  /** Present when the agent is new. */
  birth?: { cwd: string; choice: ModelChoice; fork?: Conversation };
  /** A change of model, for an agent that is not new. */
  choice?: ModelChoice;
  batch?: string;
}

/** A task that is authorised and in its agent's history. That is all that a queued one has. */
export interface Enrolled {
  target: Target;
  mandate: Mandate;
  /** Set if its role has a worktree. Read at enrolment, so a later fault in the file cannot fail a queued task. */
  worktreeSettings: WorktreeSettings | undefined;
  history: Identity;
  leafId: string;
  start: TaskStart;
  /** Whether the agent's last task was given a schema. */
  wasTyped: boolean;
  /** Its own prompt, after whatever earlier tasks left unread. */
  prompt: string;
}

/** What an Execution holds while it works. */
export interface Mounted {
  session: Session;
  link: { close(): void };
  worktree: Worktree | undefined;
}

export interface Cancellation {
  by: StopCause;
  reason?: string;
  /** The error for a call whose task is not accepted yet. By default it follows from `by`. */
  refusal?: SubagentError;
}

/** What the caller is told when the cancellation comes before the task is accepted. */
export function refusalFor({ by, reason, refusal }: Cancellation): SubagentError {
  if (refusal) return refusal;
  if (RULES[by].outcome === "failed") return asRefusal(reason);
  if (RULES[by].continues === "always") return rootClosing();
  return by === "user" || by === "parent" ? new SubagentError("ABORTED", RULES[by].words) : callAborted();
}

/** The root, the user or one Execution, as the owner of the tasks that it starts and the recipient of their mail. */
export class Caller {
  readonly ledger: Ledger;
  readonly owned = new Set<Execution>();
  readonly batches: Batches;
  readonly isUser: boolean;
  /** Absent for the root and for the user. */
  readonly execution: Execution | undefined;
  /** Set when an Execution is mounted. Its children share `worktree`, unless their directory is external. */
  powers: { mandate: Mandate; worktree?: WorktreePaths; switchedOff: string[] } | undefined;
  readonly #services: Services;
  /** Whether the results of the turn that is ending have the status list. */
  #hasList = false;

  constructor(services: Services, who: "root" | "user" | Execution, ledger = new Ledger()) {
    this.#services = services;
    this.isUser = who === "user";
    this.execution = who instanceof Execution ? who : undefined;
    this.ledger = ledger;
    this.batches = new Batches({
      changes: services.changes,
      isAtWork: (batch) => [...this.owned].some(({ task }) => task.batch === batch),
      wakesForEach: () => services.attached.config.settings.report_wake === "each",
    });
  }

  get mandate(): Mandate {
    return (this.powers ?? this.#services.attached.config).mandate;
  }

  /** Throws the reason, if this caller may not delegate. */
  get delegation(): Delegation {
    const { mandate } = this;
    if (mandate instanceof SubagentError) throw mandate;
    return mandate;
  }

  /** The limits that bind this caller's children. */
  get toolLimits(): ToolLimits | undefined {
    const { toolLimits } = this.#services.attached.config;
    return toolLimits && this.powers ? { ...toolLimits, switchedOff: this.powers.switchedOff } : toolLimits;
  }

  /** The budget that its children spend from. */
  get budget(): Budget {
    return (this.execution?.limits ?? this.#services).budget;
  }

  /** Whether a steer is queued that its model has not read yet. */
  get hasQueuedSteer(): boolean {
    if (this.execution) return this.execution.progress.steers.length > 0;
    return this.#services.attached.own?.hasQueuedSteer() === true;
  }

  get runningChildren(): string[] {
    return [...this.owned].map(({ agent }) => agent.name);
  }

  /** Whether its model has mail to answer, as opposed to none, or only reports that can be held. */
  isWakeDue(room: number | undefined): boolean {
    return !this.batches.canHold(this.ledger.waiting, room);
  }

  /** The list for a turn's last result. There is none if a report follows, which has its own. */
  statusForResults(): Status | undefined {
    this.#hasList = !this.ledger.waiting.some(({ kind }) => kind === "report");
    return this.#hasList ? this.#services.statusOf(this) : undefined;
  }

  /** Empties the ledger. `read` says when the model reads the letters: at once, at its next wake, or at some later time. */
  takeLetters(room: number | undefined, read: "now" | "held" | "later"): Letter[] {
    const { wording, attached, statusOf } = this.#services;
    const mail = this.ledger.take();
    const hasList = read === "now" && !this.#hasList;
    this.#hasList = false;
    if (mail.length === 0) return read === "now" && this.batches.isWakeDue ? [wording.wake(statusOf(this))] : [];
    this.batches.recorded(mail, read === "held");
    return wording.letters(mail, { room, toolset: attached.config.toolset, status: statusOf(this), hasList });
  }

  /** Waits briefly for children that are closing, so that those which end together cost one model call. */
  async gatherMail(signal?: AbortSignal): Promise<void> {
    const gathered = (): boolean => ![...this.owned].some(({ agent }) => agent.status === "closing");
    await this.#services.changes.until(gathered, { signal, timeoutMs: GATHER_MS });
  }
}

export class Execution {
  readonly services: Services;
  readonly writer: Writer;
  readonly agent: Agent;
  readonly task: Task;
  /** Who cancels it, waits for it and gets its mail. In a side chat that is the user, who gets none. */
  readonly owner: Caller;
  /** This Execution, as the owner of its own children. */
  readonly caller: Caller;
  readonly limits: TaskLimits;
  readonly checks: Checks;
  readonly evidence: EvidenceLog;
  readonly trouble: Trouble;
  readonly notes: string[];
  /** Resolves to its directory once the call can return. Rejects only after the rollback. */
  readonly acceptance = Promise.withResolvers<string>();
  /** Resolves when it leaves the queue. */
  readonly slot = Promise.withResolvers<void>();
  /**
   * What its model has yet to read, apart from the steers in `progress`. `given` is read once a request has it,
   * `waiting` are steers that came while there was no run to steer, and `offered` are steers not yet accepted.
   */
  readonly unread: Record<"given" | "waiting" | "offered", string[]> = { given: [], waiting: [], offered: [] };
  /** By id, its requests that are under way, and for those that wait at the gate, what they are waiting for. */
  readonly requests = { sent: new Map<number, Sent>(), held: new Map<number, string>() };

  progress: Progress = { activity: "", usage: NO_USAGE, steers: [], draft: { text: "", thinking: "" }, outputs: {} };
  /** Set once it is accepted. */
  enrolled: Enrolled | undefined;
  mounted: Mounted | undefined;
  cancellation: Cancellation | undefined;
  startedAt: number;
  hasEnded = false;
  /** Why it must not start after all, once it has left the queue without a slot. */
  calledOff: string | undefined;
  /** Whether it has sent its parent a message. From then on it takes an answer even while it waits for its children. */
  hasAsked = false;
  isVerifying = false;
  openDialogs = 0;
  /** The tokens left in its model's context window, when last heard. */
  room: number | undefined;

  readonly #abort = new AbortController();
  readonly #hurry = new AbortController();
  readonly #checkpoints = new Queue();
  /** A checkpoint that is queued and not yet being written. Further calls share it. */
  #nextCheckpoint: Promise<void> | undefined;
  #lastCheckpoint: Promise<unknown> | undefined;
  #earlierCosts: Spending["earlierCosts"];
  /** The mail that a call is waiting to return. */
  #claimed: Mail[] | undefined;

  /** Takes the agent at once, so that there is no await between the checks and the reservation. */
  constructor(services: Services, writer: Writer, owner: Caller, agent: Agent, task: Task) {
    const { clock, attached, changes } = services;
    const { role, path } = agent;
    const end = (reason: string, by: StopCause = "limit"): void => this.cancel({ by, reason });
    this.services = services;
    this.writer = writer;
    this.owner = owner;
    this.agent = agent;
    this.task = task;
    this.caller = new Caller(services, this, task.continues?.ledger);
    const maxTaskCost = attached.config.settings.max_task_cost;
    // In a side chat the user wants an answer in words, and no more.
    const wanted = owner.isUser ? {} : { schema: task.outputSchema ?? role.outputSchema, verify: role.verify };
    this.limits = new TaskLimits(agent, task, {
      clock,
      above: owner.budget,
      maxTaskCost,
      isTyped: !!wanted.schema,
      end,
    });
    this.checks = new Checks(services, wanted, end, task.continues?.earlierAnswers);
    this.evidence = new EvidenceLog(task.continues?.evidence);
    this.trouble = new Trouble(clock, {
      isExcused: () => this.openDialogs > 0 || this.caller.owned.size > 0 || this.heldFor !== undefined,
      tell: (trouble) =>
        attached.notify(path, `${trouble}\nIt was not stopped. To look: /agents ${path.join(" > ")}`, "warning"),
      changed: () => changes.emit(),
    });
    this.notes = [...(task.continues?.notes ?? [])];
    this.startedAt = clock.now();
    agent.reserve(task.continues?.number);
    owner.owned.add(this);
  }

  /** Aborted on a cancellation, and in any case when it starts to close. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Aborted by a stop or a cut-off, even one that comes while it is closing, so that the closing waits less. */
  get hurry(): AbortSignal {
    return this.#hurry.signal;
  }

  /** Whether it has a session and is not closing. Only then can it start children. */
  get isOpen(): boolean {
    return this.mounted !== undefined && !this.signal.aborted;
  }

  get isSideChat(): boolean {
    return this.owner.isUser;
  }

  /** The agent that it builds on, while that one is at work and this task has not begun. */
  get waitsFor(): Agent | undefined {
    const { base } = this.agent;
    return !this.mounted && base?.isLive ? base : undefined;
  }

  get isClaimed(): boolean {
    return this.#claimed !== undefined;
  }

  /** Undefined until it has a session. */
  get facts(): SessionFacts | undefined {
    return this.mounted?.session.facts;
  }

  /** Words for its row, while a provider's limit holds a request of its. */
  get heldFor(): string | undefined {
    return [...this.requests.held.values()].at(-1);
  }

  get fallbackModels(): string[] {
    return this.agent.role.fallbackModels ?? this.services.attached.config.settings.fallback_models ?? [];
  }

  get spending(): Spending {
    const { usage, model = this.facts?.model } = this.progress;
    return { model, usage, earlierCosts: this.#earlierCosts };
  }

  /** Its time in the queue does not count. */
  get elapsedMs(): number {
    return this.agent.status === "queued" ? 0 : this.services.clock.now() - this.startedAt;
  }

  /** This Execution and those that own it, whose budgets it spends from. */
  get chain(): Execution[] {
    return [this, ...(this.owner.execution?.chain ?? [])];
  }

  /** Resolves once its checkpoints so far are written, or have failed. Undefined if it has never had one. */
  get lastCheckpoint(): Promise<unknown> | undefined {
    return this.#lastCheckpoint;
  }

  enter(phase: Phase): void {
    this.agent.enter(phase);
    this.services.changes.emit();
  }

  /** The first cause sticks. One that comes after the work has ended only hurries the closing. */
  cancel(cancellation: Cancellation): void {
    if (RULES[cancellation.by].outcome === "aborted") this.#hurry.abort();
    if (this.signal.aborted) return;
    this.cancellation = cancellation;
    this.#abort.abort(refusalFor(cancellation));
    this.services.changes.emit();
  }

  /** Ends its timers, and any dialog or tool call that the session left behind. */
  stopWork(): void {
    this.#abort.abort();
    this.trouble.stop();
  }

  recordOf({ start, history: { sessionFile } }: Enrolled): PastTask {
    return { ...start, ...this.spending, path: this.agent.path, sessionFile };
  }

  /** Stores what it has used and not read, so that a kill loses neither. Only a steer needs to know if that fails. */
  checkpoint(): Promise<void> {
    const { enrolled, writer } = this;
    if (!enrolled || this.signal.aborted) return Promise.resolve();
    this.#nextCheckpoint ??= this.#checkpoints.run(() => {
      const { given, waiting, offered } = this.unread;
      const unread = [...given, ...this.progress.steers, ...waiting, ...offered];
      this.#nextCheckpoint = undefined;
      return writer.saveCheckpoint(enrolled.history, enrolled.start.number, {
        used: this.limits.used,
        unread,
        notes: this.notes,
        earlierAnswers: this.checks.earlierAnswers,
      });
    });
    this.#lastCheckpoint = this.#nextCheckpoint.catch(() => undefined);
    return this.#nextCheckpoint;
  }

  readonly showProgress = (change: Partial<Progress>): void => {
    const before = this.progress;
    if (change.model) this.#earlierCosts = costsByModel([this.spending]);
    this.progress = { ...before, ...change };
    const { cost, input, output } = this.progress.usage;
    if (cost !== before.usage.cost || input !== before.usage.input || output !== before.usage.output) {
      this.limits.budget.add(cost - before.usage.cost);
      for (const execution of this.chain) void execution.checkpoint();
      if (this.enrolled && !this.hasEnded && !this.writer.lost)
        this.services.attached.announce({ is: "spent", task: this.recordOf(this.enrolled) });
    } else if (this.progress.steers.length < before.steers.length) void this.checkpoint();
    this.trouble.signOfLife();
    this.services.changes.emit();
  };

  noteChanged(files: string[]): void {
    const siblings = [...this.owner.owned].filter((other) => other !== this && other.agent.status !== "queued");
    for (const file of files) {
      this.evidence.changed(file);
      for (const { evidence } of siblings) evidence.siblingChanged(file, this.agent.name);
    }
  }

  post(mail: Mail): void {
    if (this.isSideChat) return;
    if (this.#claimed) {
      this.#claimed.push(mail);
      this.owner.ledger.noteTaken([mail]);
    } else this.owner.ledger.post(mail);
  }

  /**
   * Diverts its mail to a call, for as long as `work` lasts. Each report arrives once: in what this returns, or if
   * `work` fails, among the owner's mail after all. Of two calls, the first gets it.
   */
  async claimMail(work: () => Promise<void>): Promise<Mail[]> {
    const own: Mail[] = [];
    this.#claimed ??= own;
    try {
      await work();
      return own.splice(0);
    } finally {
      if (this.#claimed === own) this.#claimed = undefined;
      for (const mail of own) this.post(mail);
      this.services.changes.emit();
    }
  }
}
