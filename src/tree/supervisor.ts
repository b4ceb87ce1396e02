import { onePerTurn } from "../shared/async.ts";
import { descendants } from "./agent.ts";
import { Attached } from "./attached.ts";
import { Caller } from "./caller.ts";
import { Changes, sleep } from "./changes.ts";
import { Commands, type Tree } from "./commands.ts";
import { Leftovers } from "./leftovers.ts";
import { Periods } from "./period.ts";
import type { Attachment, Clock, Store, Tools, Wording, Worktrees } from "./ports.ts";
import type { Services } from "./services.ts";
import { Slots } from "./slots.ts";
import type { Mail, PastTask } from "./types.ts";
import { pastTasksOf, taskKey } from "./unreported.ts";
import { type AgentView, viewOf } from "./view.ts";

/** How long quitting waits for agents whose extensions do not let go. */
const SHUTDOWN_DEADLINE_MS = 8_000;

function reportKey(mail: Mail): string[] {
  return mail.kind === "report" && mail.sessionFile ? [taskKey(mail.sessionFile, mail.task)] : [];
}

export interface Ports {
  clock: Clock;
  store: Store;
  worktrees: Worktrees;
  wording: Wording;
  /** Puts a caller's commands before its model. */
  toolsFor(commands: Commands): Tools;
}

/**
 * One root session's tree, with its lock, slots and mail. It does not know which window shows it: commands come in,
 * and snapshots, events and one change signal go out to whatever is attached.
 */
export class Supervisor {
  /** The root's model acts through these, and the person through `user`. */
  readonly tools: Tools;
  readonly user: Commands;
  readonly changes: Changes;
  readonly #tree: Tree;
  readonly #closing = new AbortController();
  /** The reports that were taken for delivery. Pi may not have put the latest into the conversation yet. */
  readonly #delivered = new Set<string>();
  #closed: Promise<void> | undefined;

  constructor({ clock, store, worktrees, wording, toolsFor }: Ports, attachment: Attachment) {
    const changes = new Changes(clock);
    const attached = new Attached(changes, attachment);
    const services: Services = {
      clock,
      changes,
      attached,
      worktrees,
      wording,
      leftovers: new Leftovers(worktrees),
      takeTurn: onePerTurn(() => sleep(clock, 0)),
      toolsOf: (caller) => toolsFor(new Commands(this.#tree, caller)),
    };
    const slots = new Slots(services);
    const periods = new Periods(store, changes, (loss) => {
      attached.announce({ is: "lock-lost", message: loss.message });
      for (const execution of slots.executions) execution.cancel({ by: "lock", loss });
    });
    const standing = { mandate: () => attached.config.mandate, hasQueuedSteer: () => attached.hasQueuedSteer };
    const root = new Caller(changes, standing);
    this.#tree = { services, periods, slots, root, closing: this.#closing.signal };
    this.changes = changes;
    this.tools = services.toolsOf(root);
    this.user = new Commands(this.#tree, new Caller(changes, { ...standing, isUser: true }));
  }

  get closing(): boolean {
    return this.#closing.signal.aborted;
  }

  /** Whether no command and no task is under way. */
  get quiet(): boolean {
    return this.#tree.periods.quiet;
  }

  get liveCount(): number {
    return this.#tree.slots.executions.length;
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

  takeMail(): Mail[] {
    const mail = this.#tree.root.mailbox.take();
    for (const key of mail.flatMap(reportKey)) this.#delivered.add(key);
    return mail;
  }

  /** Takes the place of the earlier Attachment, and is told all that happened while there was none. */
  attach(attachment: Attachment): void {
    this.#tree.services.attached.attach(attachment);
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
    await services.leftovers.refresh(descendants(periods.tree));
  }

  /**
   * Every task that is over, at any depth, and those of the root's children whose reports are on their way to it.
   * There are none while another window is at work, since its tasks would look cut off.
   */
  async pastTasks(): Promise<{ tasks: PastTask[]; onTheirWay: Set<PastTask> }> {
    const { periods, root } = this.#tree;
    const tasks = (await periods.peek()) ? descendants(periods.tree).flatMap(pastTasksOf) : [];
    const posted = new Set([...this.#delivered, ...root.mailbox.waiting.flatMap(reportKey)]);
    return {
      tasks,
      onTheirWay: new Set(tasks.filter(({ sessionFile, number }) => posted.has(taskKey(sessionFile, number)))),
    };
  }

  /** Refuses new work, aborts every Execution, and waits for the lock to go last. Idempotent. */
  close(): Promise<void> {
    this.#closed ??= this.#drain();
    return this.#closed;
  }

  async #drain(): Promise<void> {
    const { periods, slots } = this.#tree;
    this.#closing.abort();
    for (const execution of slots.executions) execution.cancel({ by: "shutdown" });
    // Past the deadline the lock stays: an agent that has not stopped may still write its history.
    if (await this.changes.until(() => periods.quiet, { timeoutMs: SHUTDOWN_DEADLINE_MS })) await periods.released;
  }
}
