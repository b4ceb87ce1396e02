import type { Clock } from "../shared/async.ts";

/** The tree's one change event. All waiting is a condition over it, so nothing polls. */
export class Changes {
  readonly #listeners = new Set<() => void>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emit(): void {
    for (const listener of [...this.#listeners]) {
      try {
        listener();
      } catch {
        // A listener that throws must not interrupt the step of the tree that emitted the change.
      }
    }
  }

  /** Resolves true once the condition holds, or false on abort or timeout. */
  until(
    holds: () => boolean,
    { signal, timeoutMs }: { signal?: AbortSignal; timeoutMs?: number } = {},
  ): Promise<boolean> {
    if (signal?.aborted) return Promise.resolve(false);
    if (holds()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (held: boolean): void => {
        unsubscribe();
        cancelTimer?.();
        signal?.removeEventListener("abort", giveUp);
        resolve(held);
      };
      const giveUp = (): void => finish(false);
      const unsubscribe = this.subscribe(() => holds() && finish(true));
      const cancelTimer = timeoutMs === undefined ? undefined : this.#clock.after(timeoutMs, giveUp);
      signal?.addEventListener("abort", giveUp);
    });
  }
}
