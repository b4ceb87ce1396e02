/** The limits on one task: time, turns and cost. Each ends it as `incomplete`. */

import { quote } from "../model/errors.ts";
import { Budget } from "./budget.ts";
import { sleep } from "./changes.ts";
import type { Services } from "./services.ts";
import type { SessionFacts } from "./session-port.ts";
import type { StoredOrder } from "./store-port.ts";
import type { Role } from "./types.ts";

const LAST_TURN =
  "This is your last turn: the task ends after it. Give your result, or say what you have done and what is left.";

function lowest(...limits: (number | undefined)[]): number | undefined {
  const given = limits.filter((limit) => limit !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}

export class TaskLimits {
  readonly budget: Budget;
  finishedTurns = 0;
  readonly #services: Services;
  readonly #timeoutMs: number | undefined;
  readonly #maxTurns: number;
  readonly #end: (account: string) => void;
  /** The cap for which it is making its last call. */
  #lastCallAt: string | undefined;

  constructor(
    services: Services,
    above: Budget,
    agent: { name: string; role: Role },
    order: StoredOrder,
    end: (account: string) => void,
  ) {
    const { name, role } = agent;
    const cap = lowest(order.maxCost, role.maxCost, services.attached.config.limits.maxTaskCost);
    this.budget = new Budget(() => cap, `${quote(name)}'s cost cap`, above);
    this.budget.spent = order.spentBefore ?? 0;
    this.#services = services;
    this.#timeoutMs = lowest(order.timeoutMs, role.timeoutMs);
    this.#maxTurns = role.maxTurns ?? Number.POSITIVE_INFINITY;
    this.#end = end;
  }

  get isLastCall(): boolean {
    return this.#lastCallAt !== undefined;
  }

  /** For the parent, if a cap applies that cannot work. */
  warningFor({ unpriced }: SessionFacts): string | undefined {
    if (!unpriced || !this.budget.hasCap) return undefined;
    return `Pi knows no price for ${unpriced.join(" or ")}, so no cost cap can stop it. Use a time or turn limit.`;
  }

  startClock(signal: AbortSignal): void {
    const timeoutMs = this.#timeoutMs;
    if (timeoutMs === undefined) return;
    sleep(this.#services.clock, timeoutMs, signal).then(
      () => this.#end(`It reached its time limit of ${timeoutMs} ms.`),
      () => undefined,
    );
  }

  /** A task that has done nothing yet needs no last call. */
  endIfNothingLeft(): void {
    const cap = this.budget.reached;
    if (cap) this.#end(`It was not started, because ${cap} had been reached.`);
  }

  turnEnded(): void {
    this.finishedTurns++;
    if (this.#lastCallAt) this.#end(`It reached ${this.#lastCallAt}.`);
  }

  /** Call when a turn is due. It ends the task, or returns what the model must know for that turn. */
  beforeTurn(): string[] {
    if (this.finishedTurns >= this.#maxTurns) {
      this.#end(`It reached its limit of ${this.#maxTurns} turns.`);
      return [];
    }
    this.#lastCallAt = this.budget.reached;
    if (this.#lastCallAt)
      return [
        "A cost cap has been reached. This is your last reply, and no tool will run. Say what you have done and what is left.",
      ];
    return this.finishedTurns === this.#maxTurns - 1 ? [LAST_TURN] : [];
  }
}
