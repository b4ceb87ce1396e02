import { SubagentError } from "../model/errors.ts";
import { onePerTurn } from "../shared/async.ts";
import { descendants } from "./agent.ts";
import { Attached } from "./attached.ts";
import { Budget } from "./budget.ts";
import { Caller } from "./caller.ts";
import { Changes, sleep } from "./changes.ts";
import { Commands } from "./commands.ts";
import type { Cancellation } from "./ending.ts";
import type { Leftover } from "./git-port.ts";
import { Leftovers } from "./leftovers.ts";
import { Periods } from "./period.ts";
import type { Attachment, Config, Tools, Viewer } from "./ports.ts";
import type { Services } from "./services.ts";
import type { Answer, Dialog, NoticeLevel } from "./session-port.ts";
import { Slots } from "./slots.ts";
import type { Store } from "./store-port.ts";
import type { Tree } from "./tree.ts";
import type { Mail, PastTask, Receipt } from "./types.ts";
import { keyOf, pastTasksOf, taskKey } from "./unreported.ts";
import { type AgentView, viewOf } from "./view.ts";

/** How long quitting waits for agents whose extensions do not let go. */
const SHUTDOWN_DEADLINE_MS = 8_000;
/** How long a hand-over waits for commands that are running. */
export const COMMAND_GRACE_MS = 10_000;

function reportKey(mail: Mail): string[] {
  return mail.kind === "report" && mail.sessionFile ? [taskKey(mail.sessionFile, mail.task)] : [];
}

interface Ports extends Pick<Services, "clock" | "worktrees" | "wording" | "runCommand" | "compileSchema"> {
  store: Store;
  /** Puts a caller's commands before its model. */
  toolsFor(commands: Commands): Tools;
}

/**
 * One root session's tree, with its lock, slots and mail. It does not know which window shows it: commands come in,
 * and snapshots, events and one change signal go out to whatever is attached.
 */
export class Supervisor {
  /** The root's model acts through these, other extensions through `root`, and the person through `user`. */
  readonly tools: Tools;
  readonly root: Commands;
  readonly user: Commands;
  readonly changes: Changes;
  readonly #tree: Tree;
  readonly #closing = new AbortController();
  readonly #handover = new AbortController();
  /** The reports that were taken for delivery. Pi may not have put the latest into the conversation yet. */
  readonly #delivered = new Set<string>();
  #closed: Promise<void> | undefined;

  constructor({ store, toolsFor, ...ports }: Ports, config: Config) {
    const { clock, worktrees } = ports;
    const changes = new Changes(clock);
    const attached = new Attached(changes, config);
    const services: Services = {
      ...ports,
      changes,
      attached,
      budget: new Budget(() => attached.config.limits.maxSessionCost, "the session's cost cap (max_session_cost)"),
      leftovers: new Leftovers(worktrees),
      handover: this.#handover.signal,
      takeTurn: onePerTurn(() => sleep(clock, 0)),
      toolsOf: (caller) => toolsFor(new Commands(this.#tree, caller)),
    };
    const slots = new Slots(services);
    const periods = new Periods(store, services, (loss) => {
      attached.announce({ is: "lock-lost", message: loss.message });
      for (const execution of slots.executions) execution.cancel({ by: "lock", loss });
    });
    const standing = { mandate: () => attached.config.mandate, hasQueuedSteer: () => !!attached.own?.hasQueuedSteer() };
    const isLeaving = (): Promise<boolean> | undefined => {
      const timeoutMs = attached.own?.leavesWithinMs();
      return timeoutMs ? changes.until(() => this.closing || !attached.own, { timeoutMs }) : undefined;
    };
    const root = new Caller(changes, { ...standing, isLeaving });
    this.#tree = { services, periods, slots, root, closing: this.#closing.signal };
    this.changes = changes;
    this.root = new Commands(this.#tree, root);
    this.tools = toolsFor(this.root);
    this.user = new Commands(this.#tree, new Caller(changes, { ...standing, isUser: true }));
  }

  get closing(): boolean {
    return this.#closing.signal.aborted || this.#handover.signal.aborted;
  }

  /** Whether no command and no task is under way. */
  get quiet(): boolean {
    return this.#tree.periods.quiet;
  }

  /** The agents that have a task, queued ones included. */
  get liveCount(): number {
    return this.#tree.slots.executions.length;
  }

  get commandCount(): number {
    return this.#tree.slots.executions.filter(({ observer }) => observer.progress.runsCommand).length;
  }

  /** The providers that live agents use, and that no other process could. */
  borrowedProviders(): string[] {
    return this.#tree.slots.executions.flatMap(({ facts }) => (facts?.borrowsProvider ? facts.model.provider : []));
  }

  /** Whether mail is waiting for the root. */
  get hasMail(): boolean {
    return this.#tree.root.hasMail;
  }

  /** The names of the root's direct children that owe it a report. */
  runningChildren(): string[] {
    return this.#tree.root.runningChildren;
  }

  /** Waits briefly for the root's children that are closing. */
  gatherMail(signal?: AbortSignal): Promise<void> {
    return this.#tree.root.gatherMail(signal);
  }

  takeMail(wanted?: (mail: Mail) => boolean): Mail[] {
    const mail = this.#tree.root.mailbox.take(wanted);
    for (const key of mail.flatMap(reportKey)) this.#delivered.add(key);
    return mail;
  }

  /** While the session was not showing here, another window may have given it these reports from the histories. */
  dropArrived(receipts: Receipt[]): void {
    const arrived = receipts.flatMap((it) => ("name" in it || it.isNotice ? [] : taskKey(it.sessionFile, it.task)));
    this.#tree.root.mailbox.take((mail) => reportKey(mail).some((key) => arrived.includes(key)));
  }

  /** Takes the place of the earlier Attachment, and is told all that happened while there was none. */
  attach(attachment: Attachment): void {
    this.#tree.services.attached.attach(attachment);
    this.applyLimits();
  }

  /** Starts the queued tasks that a raised limit has room for. */
  applyLimits(): void {
    this.#tree.slots.advance();
  }

  /** Lets another session's window show it. Its mail, and the events that its own session needs, still wait. */
  lend(viewer: Viewer): void {
    this.#tree.services.attached.lend(viewer);
  }

  /** Reaches the user in whichever window shows the tree, now or later. */
  dialog(path: string[], dialog: Dialog): Promise<Answer> {
    return this.#tree.services.attached.dialog(path, dialog, this.#closing.signal);
  }

  notify(path: string[], message: string, level: NoticeLevel): void {
    this.#tree.services.attached.announce({ is: "notice", path, message, level });
  }

  /** The agents work on. Their mail, events and dialogs wait for the next Attachment. */
  detach(): void {
    this.#tree.services.attached.detach();
  }

  /** Parents before their children. */
  views(): AgentView[] {
    const { periods, slots, services } = this.#tree;
    return descendants(periods.tree).map((agent) => viewOf(agent, slots.of(agent), services));
  }

  /** Brings a quiet tree up to date with the disk, and its branches with what the user has merged. */
  async refresh(): Promise<void> {
    const { periods, services } = this.#tree;
    await periods.peek();
    const { mandate } = services.attached.config;
    const directories = mandate instanceof SubagentError ? [] : [mandate.cwd, ...mandate.externalDirectories];
    await services.leftovers.refreshAll(descendants(periods.tree), directories);
  }

  /** The branches and worktrees of agents that were removed, or that belong to other sessions. */
  strays(): (Leftover & { branch: string })[] {
    return this.#tree.services.leftovers.strays.map(({ branch, leftover }) => ({ ...leftover, branch: branch.name }));
  }

  /**
   * Every task that is over, at any depth, and those of the root's children whose reports are on their way to it.
   * There are none while another window is at work, since its tasks would look cut off.
   */
  async pastTasks(): Promise<{ tasks: PastTask[]; onTheirWay: Set<PastTask>; isElsewhere: boolean }> {
    const { periods, root } = this.#tree;
    const isFree = await periods.peek();
    const tasks = isFree ? descendants(periods.tree).flatMap(pastTasksOf) : [];
    const posted = new Set([...this.#delivered, ...root.mailbox.waiting.flatMap(reportKey)]);
    return {
      tasks,
      onTheirWay: new Set(tasks.filter((task) => posted.has(keyOf(task)))),
      // A lock that was taken while we looked may be our own.
      isElsewhere: !isFree && periods.quiet,
    };
  }

  /** Refuses new work, aborts every Execution, and waits for the lock to go last. Idempotent. */
  close(reason?: string): Promise<void> {
    this.#closed ??= this.#drain({ by: "shutdown", reason });
    return this.#closed;
  }

  /** From now on no task starts another turn. Follow it with `handOver` or `close`. */
  holdTasks(): void {
    this.#handover.abort();
    this.changes.emit();
  }

  /** Closes so that another process can continue the tasks. Commands that are running first get time to finish. */
  handOver(): Promise<void> {
    if (this.#closed) return this.#closed;
    this.holdTasks();
    const atRest = this.changes.until(() => this.commandCount === 0, { timeoutMs: COMMAND_GRACE_MS });
    this.#closed = atRest.then(() => this.#drain({ by: "handover" }));
    return this.#closed;
  }

  async #drain(cancellation: Cancellation): Promise<void> {
    const { periods, slots } = this.#tree;
    this.#closing.abort();
    this.changes.emit();
    // Children first. One that its parent waits for inside a call would otherwise count as stopped by that call.
    for (const execution of slots.executions.reverse()) execution.cancel(cancellation);
    // Past the deadline the lock stays: an agent that has not stopped may still write its history.
    if (await this.changes.until(() => periods.quiet, { timeoutMs: SHUTDOWN_DEADLINE_MS })) await periods.released;
  }
}
