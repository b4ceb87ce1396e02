import { SubagentError } from "../model/errors.ts";
import { tallyOf } from "../model/status.ts";
import { RULES } from "../model/stop-cause.ts";
import type { PastTask } from "../model/task.ts";
import { onePerTurn, sleep } from "../shared/async.ts";
import { descendants } from "./agent.ts";
import { Attached, Lifetime } from "./attached.ts";
import { Branches } from "./branches.ts";
import { Changes } from "./changes.ts";
import { Commands } from "./commands.ts";
import { Pacing } from "./pacing.ts";
import { Periods } from "./period.ts";
import type { Alert, Attachment, Config, Tools } from "./ports.ts";
import { Slots, type Tree } from "./slots.ts";
import type { Store } from "./store-port.ts";
import { Caller, type Cancellation, type Services } from "./task/execution.ts";
import { Budget } from "./task/limits.ts";
import { type AgentView, viewOf } from "./view.ts";

/** How long quitting waits for agents whose extensions hang. */
const SHUTDOWN_DEADLINE_MS = 8_000;
/** How long a hand-over waits for commands that are running. */
export const COMMAND_GRACE_MS = 10_000;

interface Ports extends Pick<Services, "clock" | "worktrees" | "wording" | "runCommand" | "compileSchema"> {
  store: Store;
  /** Builds the model's tools over a caller's commands. */
  toolsFor(commands: Commands): Tools;
}

/**
 * One root session's tree, with its lock, slots and mail. It does not know which window shows it: commands come in,
 * and snapshots, events and one change signal go out to whatever is attached.
 */
export class Supervisor {
  /** The root's model acts through `tools`, other extensions through `root`, and the user through `user`. */
  readonly tools: Tools;
  readonly root: Commands;
  readonly user: Commands;
  /** The root, as the owner of its children's tasks and the recipient of their mail. */
  readonly caller: Caller;
  readonly changes: Changes;
  readonly attached: Attached;
  readonly lifetime: Lifetime;
  readonly slots: Slots;
  readonly branches: Branches;
  readonly pacing: Pacing;
  readonly #periods: Periods;
  #closed: Promise<void> | undefined;

  constructor({ store, toolsFor, ...ports }: Ports, config: Config) {
    const changes = new Changes(ports.clock);
    const attached = new Attached(changes, config);
    const services: Services = {
      ...ports,
      changes,
      attached,
      lifetime: new Lifetime(changes),
      branches: new Branches(ports.worktrees),
      budget: new Budget(() => attached.config.settings.max_session_cost, "the session's cost cap (max_session_cost)"),
      pacing: new Pacing(ports.clock, () => attached.config.settings.on_usage_limit === "wait"),
      takeTurn: onePerTurn(() => sleep(ports.clock, 0)),
      toolsOf: (caller) => toolsFor(new Commands(tree, caller)),
      statusOf: ({ execution }) => tree.slots.statusOf(execution?.agent ?? periods.tree),
    };
    const periods = new Periods(store, services, (refusal) => {
      attached.announce({ is: "lock-lost", message: refusal.message });
      const reason = `${RULES.lock.words} ${refusal.message}`;
      for (const execution of tree.slots.executions) execution.cancel({ by: "lock", reason, refusal });
    });
    const root = new Caller(services, "root");
    const tree: Tree = { services, periods, slots: new Slots(services, periods, root), root };
    this.root = new Commands(tree, root);
    this.tools = toolsFor(this.root);
    this.user = new Commands(tree, new Caller(services, "user"));
    this.caller = root;
    this.changes = changes;
    this.attached = attached;
    this.lifetime = services.lifetime;
    this.slots = tree.slots;
    this.branches = services.branches;
    this.pacing = services.pacing;
    this.#periods = periods;
    changes.subscribe(() => this.alertIfDone());
  }

  /** Whether it is on its way to a hand-over or to its end. */
  get closing(): boolean {
    return !this.lifetime.startsTurns;
  }

  /** Whether no command and no task is under way. */
  get quiet(): boolean {
    return this.#periods.quiet;
  }

  /** How many agents are in the middle of a shell command. */
  get commandCount(): number {
    return this.slots.executions.filter(({ progress }) => progress.runsCommand).length;
  }

  /** The providers that live agents use, and that no other process could. */
  borrowedProviders(): string[] {
    return this.slots.executions.flatMap(({ facts }) => (facts?.borrowsProvider ? facts.model.provider : []));
  }

  /** Also starts the queued tasks that the new window's limits have room for. */
  attach(attachment: Attachment): void {
    this.attached.attach(attachment);
    this.slots.advance();
  }

  /** Calls the user once the tree and the root have both gone quiet. */
  alertIfDone(): void {
    const { attached } = this;
    if (!attached.hasNews || this.slots.count > 0 || this.closing || !attached.isAtRest) return;
    attached.hasNews = false;
    attached.announce(this.doneAlert());
  }

  doneAlert(why = "The agents have finished"): Alert {
    const counts = tallyOf(descendants(this.#periods.tree).map(({ status }) => status));
    return { is: "alert", event: "done", summary: `${why}: ${counts.join(", ")}.` };
  }

  /** Parents before their children. */
  views(): AgentView[] {
    return descendants(this.#periods.tree).map((agent) => viewOf(agent, this.slots.of(agent), this));
  }

  /** Brings a quiet tree up to date with the disk, and its branches with what the user has merged. */
  async refresh(): Promise<void> {
    await this.#periods.peek();
    const { mandate } = this.attached.config;
    const directories = mandate instanceof SubagentError ? [] : [mandate.cwd, ...mandate.externalDirectories];
    await this.branches.refreshAll(descendants(this.#periods.tree), directories);
  }

  /** Every past task, at any depth. Empty while another window has the lock, since its tasks would look cut off. */
  async pastTasks(): Promise<{ tasks: PastTask[]; isElsewhere: boolean }> {
    const isFree = await this.#periods.peek();
    const tasks = isFree ? descendants(this.#periods.tree).flatMap(({ pastTasks }) => pastTasks) : [];
    // A lock that was taken while we looked may be our own.
    return { tasks, isElsewhere: !isFree && this.quiet };
  }

  /** Refuses new work, aborts every Execution, and waits for the lock to go last. Idempotent. */
  close(reason?: string): Promise<void> {
    this.#closed ??= this.#drain({ by: "shutdown", reason });
    return this.#closed;
  }

  /** Closes so that another process can continue the tasks. Commands that are running first get time to finish. */
  handOver(): Promise<void> {
    if (this.#closed) return this.#closed;
    this.lifetime.enter("holding");
    const atRest = this.changes.until(() => this.commandCount === 0, { timeoutMs: COMMAND_GRACE_MS });
    this.#closed = atRest.then(() => this.#drain({ by: "handover" }));
    return this.#closed;
  }

  async #drain(cancellation: Cancellation): Promise<void> {
    this.lifetime.enter("closing");
    // Children first, or a child that its parent awaits in a tool call would count as stopped by that call.
    for (const execution of this.slots.executions.reverse()) execution.cancel(cancellation);
    // Past the deadline the lock stays: an agent that has not stopped may still write its history.
    if (await this.changes.until(() => this.quiet, { timeoutMs: SHUTDOWN_DEADLINE_MS })) await this.#periods.released;
  }
}
