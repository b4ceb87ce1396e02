/** The limits on one task: time, turns and cost. Each ends it as `incomplete`. */
import { quote } from "../../model/errors.ts";
import { type Role, SUBMIT_RESULT } from "../../model/role.ts";
import { NOTHING_USED, ROUNDING, type StoredOrder, type Used } from "../../model/task.ts";
import type { Clock } from "../../shared/async.ts";
import type { SessionFacts } from "../session-port.ts";

const LAST_TURN =
  "This is your last turn: the task ends after it. Give your result, or say what you have done and what is left.";
const LAST_CALL = "A cost cap has been reached. This is your last reply, and no tool";
const IN_WORDS = `${LAST_CALL} will run. Say what you have done and what is left.`;
const AS_RESULT = `${LAST_CALL} but ${SUBMIT_RESULT} will run. Give your result if you have one, or else say what is left.`;

/** The time used is stored after each tenth of a time limit, within these bounds. A kill loses no more than that. */
const STORE_TIME_MS = { shortest: 1_000, longest: 60_000 };

function lowest(...limits: (number | undefined)[]): number | undefined {
  const given = limits.filter((limit) => limit !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}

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

interface Bounds {
  clock: Clock;
  /** The budget of the task or the session that this task spends from too. */
  above: Budget;
  maxTaskCost: number | undefined;
  isTyped: boolean;
  /** Ends the task, for this reason. */
  end(reason: string, by?: "unstarted"): void;
}

export class TaskLimits {
  readonly budget: Budget;
  readonly #bounds: Bounds;
  readonly #timeoutMs: number | undefined;
  readonly #maxTurns: number;
  #turns: number;
  /** The time used before `#runningSince`. */
  #ms: number;
  #runningSince: number | undefined;
  /** How many reasons there are for the time not to count. The first is that the task has not started. */
  #stops = 1;
  #cancelTimer: (() => void) | undefined;
  #store: (() => void) | undefined;
  /** The cap that a turn was refused for. */
  #refusedAt: string | undefined;
  /** Set once the model is told of its last call. `cost` is the session's bill when that call was first sent. */
  #lastCall: { cap: string; cost?: number } | undefined;

  constructor({ name, role }: { name: string; role: Role }, order: StoredOrder, bounds: Bounds) {
    const { cost, ms, turns } = order.used ?? NOTHING_USED;
    const cap = lowest(order.maxCost, role.maxCost, bounds.maxTaskCost);
    this.budget = new Budget(() => cap, `${quote(name)}'s cost cap`, bounds.above);
    this.budget.spent = cost;
    this.#bounds = bounds;
    this.#timeoutMs = lowest(order.timeoutMs, role.timeoutMs);
    this.#maxTurns = role.maxTurns ?? Number.POSITIVE_INFINITY;
    this.#turns = turns;
    this.#ms = ms;
  }

  get used(): Used {
    const running = this.#runningSince === undefined ? 0 : this.#bounds.clock.now() - this.#runningSince;
    return { cost: this.budget.spent, ms: this.#ms + running, turns: this.#turns };
  }

  /** The cap, once the model has been told of its last call. */
  get lastCallAt(): string | undefined {
    return this.#lastCall?.cap;
  }

  /** Whether a run failed only because `allows` refused its turn, so that the last call is still to come. */
  get owesLastCall(): boolean {
    return this.#refusedAt !== undefined && !this.#lastCall;
  }

  /** For the parent, if a cap applies that cannot work. */
  warningFor({ unpriced }: SessionFacts): string | undefined {
    if (!unpriced || !this.budget.hasCap) return undefined;
    return `Pi knows no price for ${unpriced.join(" or ")}, so no cost cap can stop it. Use a time or turn limit.`;
  }

  /** Counts time until the signal is aborted. Under a time limit, it calls `store` now and then. */
  startClock(signal: AbortSignal, store: () => void): void {
    signal.throwIfAborted();
    this.#store = store;
    signal.addEventListener("abort", () => this.stopClock());
    this.#releaseClock();
  }

  /** Returns the function that lets the time count again, once every other stop has ended too. */
  stopClock(): () => void {
    this.#stops++;
    this.#cancelTimer?.();
    [this.#ms, this.#runningSince] = [this.used.ms, undefined];
    return () => this.#releaseClock();
  }

  #releaseClock(): void {
    if (--this.#stops > 0) return;
    this.#runningSince = this.#bounds.clock.now();
    if (this.#timeoutMs !== undefined) this.#watchTime(this.#timeoutMs);
  }

  #watchTime(limit: number): void {
    const { clock, end } = this.#bounds;
    const left = limit - this.used.ms;
    const step = Math.min(Math.max(limit / 10, STORE_TIME_MS.shortest), STORE_TIME_MS.longest);
    if (left <= 0) end(`It reached its time limit of ${limit} ms.`);
    else
      this.#cancelTimer = clock.after(Math.min(left, step), () => {
        this.#store?.();
        this.#watchTime(limit);
      });
  }

  /** Ends a task whose cost cap was reached before it started. It gets no last call, having nothing to report. */
  endIfNothingLeft(): void {
    const cap = this.budget.reached;
    if (cap) this.#bounds.end(`It was not started, because ${cap} had been reached.`, "unstarted");
  }

  /** Call when a turn is due. It ends the task, or returns what the model must know for that turn. */
  beforeTurn(): string[] {
    if (this.#turns >= this.#maxTurns) {
      this.#bounds.end(`It reached its limit of ${this.#maxTurns} turns.`);
      return [];
    }
    const cap = this.#refusedAt ?? this.budget.reached;
    if (!cap) return this.#turns === this.#maxTurns - 1 ? [LAST_TURN] : [];
    this.#lastCall ??= { cap };
    return [this.#bounds.isTyped ? AS_RESULT : IN_WORDS];
  }

  /**
   * Whether a request may be sent by a session that has been billed `cost`. Past a cap only the last call may, and it
   * may be retried for as long as it has cost nothing.
   */
  allows(isTurn: boolean, cost: number): boolean {
    const lastCall = this.#lastCall;
    if (!isTurn) return !lastCall && !this.budget.reached;
    if (!lastCall) {
      this.#refusedAt ??= this.budget.reached;
      return !this.#refusedAt;
    }
    lastCall.cost ??= cost;
    if (lastCall.cost < cost) this.#bounds.end(`It reached ${lastCall.cap}.`);
    return lastCall.cost >= cost;
  }

  /** A task that has its result on the last call goes on to its other checks. */
  turnEnded(hasResult: boolean): void {
    this.#turns++;
    if (this.#lastCall && !hasResult) this.#bounds.end(`It reached ${this.#lastCall.cap}.`);
  }
}
