import { onePerTurn } from "../shared/async.ts";
import { type Agent, type Parent, rootOf } from "./agent.ts";
import { Caller } from "./caller.ts";
import { Changes, sleep } from "./changes.ts";
import { rootClosing } from "./errors.ts";
import { Leftovers } from "./leftovers.ts";
import { ActivityPeriod } from "./period.ts";
import type { Ports } from "./ports.ts";
import { type LastTask, NO_USAGE, sum, type Usage } from "./types.ts";

/** How long quitting waits for agents whose extensions do not let go. */
const SHUTDOWN_DEADLINE_MS = 8_000;

/** One life of the root. It keeps what outlives an activity period. */
export class RootScope {
  readonly ports: Ports;
  readonly changes: Changes;
  readonly takeTurn: () => Promise<void>;
  /** The root's model, as a caller. */
  readonly root: Caller;
  /** The person, as the owner of side chats. */
  readonly user: Caller;
  /** By session id, what each agent has cost and how its last task ended. */
  readonly ledger = new Map<string, { usage: Usage; last: LastTask }>();
  readonly leftovers: Leftovers;
  /** For viewing only: the period's tree, or the last one seen. */
  tree: Parent = rootOf([]);
  /** How often the person has written to one of the root's children, other than in private. */
  userMessages = 0;
  period: ActivityPeriod | undefined;
  #entry: Promise<ActivityPeriod> | undefined;
  #holders = 0;
  #released: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;

  constructor(ports: Ports) {
    this.ports = ports;
    this.changes = new Changes(ports.clock);
    this.takeTurn = onePerTurn(() => sleep(ports.clock, 0));
    this.leftovers = new Leftovers(ports.worktrees);
    this.root = new Caller(this);
    this.user = new Caller(this);
  }

  get closing(): boolean {
    return this.#closed !== undefined;
  }

  get quiet(): boolean {
    return this.#holders === 0;
  }

  /** Runs an action inside the activity period. Parallel calls share one acquisition of the lock. */
  async enter<T>(action: (period: ActivityPeriod) => T | Promise<T>): Promise<T> {
    if (this.closing) throw rootClosing();
    const leave = this.hold();
    try {
      this.#entry ??= this.#released.then(() => ActivityPeriod.open(this.ports.store));
      this.period = await this.#entry;
      const { period } = this;
      this.tree = period.root;
      await this.takeTurn();
      return await action(period);
    } finally {
      leave();
    }
  }

  async peek(): Promise<void> {
    const before = this.tree;
    if (this.period) return;
    const stored = await this.ports.store.peek();
    if (this.tree === before) this.tree = rootOf(stored);
  }

  enterInLedger({ record }: Agent, last: LastTask, usage: Usage): void {
    const id = record?.sessionId ?? "";
    this.ledger.set(id, { usage: sum(this.ledger.get(id)?.usage ?? NO_USAGE, usage), last });
  }

  /** Keeps the period open until the returned function is called. */
  hold(): () => void {
    this.#holders++;
    return () => {
      if (--this.#holders === 0) {
        this.#released = this.period?.writer.release() ?? this.#released;
        this.period = undefined;
        this.#entry = undefined;
      }
      this.changes.emit();
    };
  }

  /** Refuses new work, aborts every Execution, and waits for the lock to go last. Idempotent. */
  close(): Promise<void> {
    this.#closed ??= this.#drain();
    return this.#closed;
  }

  async #drain(): Promise<void> {
    for (const execution of this.period?.executions ?? []) execution.cancel({ by: "shutdown" });
    // Past the deadline the lock stays: an agent that has not stopped may still write its history.
    if (await this.changes.until(() => this.quiet, { timeoutMs: SHUTDOWN_DEADLINE_MS })) await this.#released;
  }
}
