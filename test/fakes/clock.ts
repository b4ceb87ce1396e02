import { setImmediate } from "node:timers/promises";

/** The fakes use microtasks only, so one turn of the event loop runs all that can run. */
export const settle = () => setImmediate();

export class FakeClock {
  timers = new Set();
  #now = 0;

  now = () => this.#now;

  after = (ms, action) => {
    const timer = { at: this.#now + ms, action };
    this.timers.add(timer);
    if (ms === 0) queueMicrotask(() => this.timers.delete(timer) && action());
    return () => this.timers.delete(timer);
  };

  async advance(ms) {
    const end = this.#now + ms;
    for (;;) {
      await settle();
      const [next] = [...this.timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      if (!next) break;
      this.timers.delete(next);
      this.#now = next.at;
      next.action();
    }
    this.#now = end;
  }
}
