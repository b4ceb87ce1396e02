/** An activity period lasts from the first command until the tree is quiet. It holds the lock and the restored tree. */
import type { SubagentError } from "../model/errors.ts";
import { costsOf, descendants, type Parent, rootOf } from "./agent.ts";
import type { Changes } from "./changes.ts";
import type { Store, Writer } from "./store-port.ts";
import type { Budget } from "./task/limits.ts";

export class Periods {
  readonly #store: Store;
  readonly #changes: Changes;
  readonly #budget: Budget;
  readonly #onLockLost: (loss: SubagentError) => void;
  #tree: Parent = rootOf([]);
  #current: Promise<Writer> | undefined;
  #writer: Writer | undefined;
  #holders = 0;
  #released: Promise<void> = Promise.resolve();

  constructor(
    store: Store,
    { changes, budget }: { changes: Changes; budget: Budget },
    onLockLost: (loss: SubagentError) => void,
  ) {
    this.#store = store;
    this.#changes = changes;
    this.#budget = budget;
    this.#onLockLost = onLockLost;
  }

  /** The current period's tree, or else the last one seen, which is good for viewing only. */
  get tree(): Parent {
    return this.#tree;
  }

  get quiet(): boolean {
    return this.#holders === 0;
  }

  /** Resolves once the last period's lock is gone. */
  get released(): Promise<void> {
    return this.#released;
  }

  /** Runs an action inside the period. Parallel calls share one acquisition of the lock. */
  async enter<T>(action: (writer: Writer) => Promise<T>): Promise<T> {
    const leave = this.hold();
    try {
      this.#current ??= this.#released.then(() => this.#begin());
      return await action(await this.#current);
    } finally {
      leave();
    }
  }

  /** Keeps the period open until the returned function is called. */
  hold(): () => void {
    this.#holders++;
    return () => {
      if (--this.#holders > 0) return;
      this.#released = this.#writer?.release() ?? this.#released;
      this.#writer = undefined;
      this.#current = undefined;
      this.#changes.emit();
    };
  }

  /** Brings a quiet tree up to date with the disk, without the lock. Resolves false if another window is at work. */
  async peek(): Promise<boolean> {
    // A period may end during the wait, and its lock would then be taken for another window's.
    for (let awaited: Promise<void> | undefined; awaited !== this.#released; await awaited) awaited = this.#released;
    const before = this.#tree;
    if (this.#writer) return true;
    const { agents, inUse } = await this.#store.peek();
    // A period that began meanwhile has the newer tree.
    if (this.#tree === before) this.#tree = rootOf(agents);
    return !inUse;
  }

  async #begin(): Promise<Writer> {
    const writer = await this.#store.acquire(this.#onLockLost);
    try {
      const removed = await writer.readRemovedCosts();
      this.#tree = rootOf(await writer.restore());
      const costs = new Map([...removed, ...costsOf(descendants(this.#tree))]);
      const stored = [...costs.values()].reduce((sum, cost) => sum + cost, 0);
      // Never lower the total: a history that cannot be read counts as costing nothing.
      this.#budget.spent = Math.max(this.#budget.spent, stored);
    } catch (error) {
      await writer.release();
      throw error;
    }
    this.#writer = writer;
    return writer;
  }
}
