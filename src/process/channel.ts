/** Calls in both directions over one stream, as lines of JSON. An abort signal crosses as a message of its own. */
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { type ErrorCode, messageOf, SubagentError } from "../model/errors.ts";

type Method = (argument: never, signal: AbortSignal) => unknown;

/**
 * A received payload is typed `never` so that it fits any method. Its real type is in `protocol.ts`, which both ends
 * share.
 */
type Message<Payload = never> =
  | { is: "call"; id?: number; method: string; argument: Payload }
  | { is: "abort"; id: number }
  | { is: "value"; id: number; value: Payload }
  | { is: "error"; id: number; code?: ErrorCode; message: string };

export class Channel<Remote extends Record<keyof Remote, Method>> {
  readonly #stream: Duplex;
  readonly #local: Map<string, Method>;
  readonly #sent = new Map<number, Pick<PromiseWithResolvers<never>, "resolve" | "reject">>();
  readonly #serving = new Map<number, AbortController>();
  #count = 0;
  #closed: Error | undefined;

  constructor(stream: Duplex, local: Record<string, Method>, onJunk: (line: string) => void) {
    this.#stream = stream;
    this.#local = new Map(Object.entries(local));
    // A broken stream means that the other process has gone. The root learns that from the exit event and the child
    // from its watchdog, so the error is ignored here.
    stream.on("error", () => {});
    const lines = createInterface({ input: stream }).on("error", () => {});
    lines.on("line", (line) => {
      try {
        // Once the stream has ended, readline emits any unfinished last line. That is a message cut short, so skip it.
        if (!this.#closed && !stream.readableEnded) this.#receive(JSON.parse(line));
      } catch {
        onJunk(line);
      }
    });
  }

  /**
   * Calls a method at the other end. An abort is passed on to that method, and this call still waits for its answer.
   */
  async call<Name extends keyof Remote & string>(
    method: Name,
    argument: Parameters<Remote[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Remote[Name]>>> {
    if (this.#closed) throw this.#closed;
    const id = ++this.#count;
    const answer = Promise.withResolvers<never>();
    const abort = (): void => this.#send({ is: "abort", id });
    this.#send({ is: "call", id, method, argument });
    this.#sent.set(id, answer);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    return answer.promise.finally(() => {
      this.#sent.delete(id);
      signal?.removeEventListener("abort", abort);
    });
  }

  /** A call that wants no answer. */
  tell<Name extends keyof Remote & string>(method: Name, argument: Parameters<Remote[Name]>[0]): void {
    this.#send({ is: "call", method, argument });
  }

  /** Rejects every call of ours, now and later, and aborts those of the other end. */
  close(reason: Error): void {
    this.#closed = reason;
    for (const { reject } of this.#sent.values()) reject(reason);
    for (const controller of this.#serving.values()) controller.abort();
  }

  #send(message: Message<unknown>): void {
    // Readline would take Unicode's own line separators for the end of the message.
    const line = JSON.stringify(message).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    if (!this.#closed) this.#stream.write(`${line}\n`);
  }

  #receive(message: Message): void {
    if (message.is === "call") void this.#serve(message);
    else if (message.is === "abort") this.#serving.get(message.id)?.abort();
    else if (message.is === "value") this.#sent.get(message.id)?.resolve(message.value);
    else if (message.is === "error") {
      const { id, code, message: text } = message;
      this.#sent.get(id)?.reject(code ? new SubagentError(code, text) : new Error(text));
    } else throw new Error("not a message");
  }

  async #serve({ id = 0, method, argument }: Message & { is: "call" }): Promise<void> {
    const controller = new AbortController();
    if (id) this.#serving.set(id, controller);
    try {
      const value = await this.#local.get(method)?.(argument, controller.signal);
      if (id) this.#send({ is: "value", id, value });
    } catch (error) {
      const code = error instanceof SubagentError ? error.code : undefined;
      if (id) this.#send({ is: "error", id, code, message: messageOf(error) });
    } finally {
      this.#serving.delete(id);
    }
  }
}
