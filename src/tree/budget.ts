/** Sums of small prices are not exact. */
export const ROUNDING = 1e-9;

/** What a task with its descendants, or a whole session, has cost in dollars, and how much it may. */
export class Budget {
  spent = 0;
  readonly #cap: () => number | undefined;
  readonly #name: string;
  readonly #above: Budget | undefined;

  constructor(cap: () => number | undefined, name: string, above?: Budget) {
    this.#cap = cap;
    this.#name = name;
    this.#above = above;
  }

  get hasCap(): boolean {
    return this.#cap() !== undefined || this.#above?.hasCap === true;
  }

  /** Names the cap that is used up, here or further up. */
  get reached(): string | undefined {
    const cap = this.#cap();
    return cap !== undefined && this.spent + ROUNDING >= cap ? `${this.#name} of $${cap}` : this.#above?.reached;
  }

  add(cost: number): void {
    this.spent += cost;
    this.#above?.add(cost);
  }
}
