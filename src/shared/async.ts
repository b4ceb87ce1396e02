import { type Context, createContext, Script } from "node:vm";
import { field } from "./json.ts";

/** Stops waiting for work that cannot itself be cancelled. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const abort = (): void => reject(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  work.then(resolve, reject);
  return promise.finally(() => signal.removeEventListener("abort", abort));
}

export interface Clock {
  now(): number;
  /** Returns the function that cancels the timer. 0 means the next turn of the event loop. */
  after(ms: number, action: () => void): () => void;
}

export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const cancel = clock.after(ms, resolve);
  return signal ? unlessAborted(promise, signal).finally(cancel) : promise;
}

/** Runs pieces of work one at a time, in order. One that fails does not stop the next. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => undefined);
    return result;
  }
}

/** Lets one caller through per turn of the event loop, in order, so that a burst of agents never freezes the root. */
export function onePerTurn(nextTurn: () => Promise<void>): () => Promise<void> {
  const queue = new Queue();
  return () => queue.run(nextTurn);
}

/** Shares one load: under Pi's loader, a second import of a module that is still loading gets it incomplete. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}

let runner: { script: Script; context: Context } | undefined;

/** Only `node:vm` can interrupt synchronous code, a regular expression included. */
export function runFor<T>(timeout: number, work: () => T): T {
  runner ??= { script: new Script("work()"), context: createContext() };
  runner.context.work = work;
  return runner.script.runInContext(runner.context, { timeout });
}

export const ranOutOfTime = (error: unknown): boolean => field(error, "code") === "ERR_SCRIPT_EXECUTION_TIMEOUT";
