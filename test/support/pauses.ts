/** Named pauses: code that reaches a paused point waits there until the test resumes it. */
export class Pauses {
  #paused = new Map();
  #failures = new Map();

  pause(name) {
    this.#paused.set(name, { ...Promise.withResolvers(), waiting: 0 });
  }

  /** The next to reach this point throws instead. */
  fail(name, error) {
    this.#failures.set(name, error);
  }

  resume(name) {
    this.#paused.get(name)?.resolve();
    this.#paused.delete(name);
  }

  resumeAll() {
    for (const name of [...this.#paused.keys()]) this.resume(name);
  }

  isPaused(name) {
    return this.#paused.has(name);
  }

  waitingAt(name) {
    return this.#paused.get(name)?.waiting ?? 0;
  }

  throwIfFailing(name) {
    const failure = this.#failures.get(name);
    if (this.#failures.delete(name)) throw failure;
  }

  async reach(name) {
    this.throwIfFailing(name);
    const pause = this.#paused.get(name);
    if (!pause) return;
    pause.waiting++;
    await pause.promise;
  }
}
