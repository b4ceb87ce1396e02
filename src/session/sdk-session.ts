import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { textOf } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import type { Closed, Link, RunInput, RunResult, Session, SessionFacts, SteerResult } from "../tree/ports.ts";
import { reportProgress } from "./progress.ts";
import { reportStreams } from "./streaming.ts";

function answerOf({ content }: AssistantMessage): string {
  const text = textOf(content);
  return text.trim() ? text : "";
}

function endOf(reply: AssistantMessage | undefined): Omit<RunResult, "text"> {
  if (!reply) return { end: "empty" };
  if (reply.stopReason === "error") return { end: "failed", error: reply.errorMessage };
  if (reply.stopReason === "aborted") return { end: "aborted" };
  if (reply.stopReason === "length") return { end: "cut-off" };
  if (answerOf(reply)) return { end: "answered" };
  return { end: reply.content.some((part) => part.type !== "text") ? "non-text" : "empty" };
}

/** The session port over a Pi session in this process. */
export class SdkSession implements Session {
  readonly facts: SessionFacts;
  readonly #pi: AgentSession;
  readonly #dispose: () => Promise<string[]>;
  readonly #reportUsage: () => void;
  readonly #closing = new AbortController();
  /** Runs and steers under way. Closing waits for them, even if an input hook never lets go. */
  readonly #calls = new Set<Promise<unknown>>();
  /** Steers that Pi has taken from its queue, which it does even after an abort, but that no reply has followed. */
  #unanswered: string[] = [];
  #closed: Promise<Closed> | undefined;

  constructor(pi: AgentSession, facts: SessionFacts, link: Link, dispose: () => Promise<string[]>) {
    this.#pi = pi;
    this.facts = facts;
    this.#dispose = dispose;
    this.#reportUsage = reportProgress(pi, link);
    reportStreams(pi, link);
    let queued: readonly string[] = [];
    pi.subscribe((event) => {
      if (event.type === "queue_update") {
        this.#unanswered.push(...queued.slice(0, Math.max(queued.length - event.steering.length, 0)));
        queued = event.steering;
      }
      if (event.type === "message_end" && event.message.role === "assistant" && event.message.content.length > 0) {
        this.#unanswered = [];
      }
    });
  }

  run(input: RunInput, signal: AbortSignal): Promise<RunResult> {
    return this.#track(this.#run(input, AbortSignal.any([signal, this.#closing.signal])));
  }

  async steer(text: string): Promise<SteerResult> {
    // An idle Pi would say "queued" too, and keep the text for some later prompt.
    if (!this.#pi.isStreaming || this.#closed) return { is: "not-streaming" };
    try {
      return { is: await this.#track(this.#pi.steer(text, undefined, { source: "extension" })) };
    } catch (error) {
      return { is: "refused", reason: messageOf(error) };
    }
  }

  close(): Promise<Closed> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #run(input: RunInput, signal: AbortSignal): Promise<RunResult> {
    if (signal.aborted) return { end: "aborted", text: "" };
    const pi = this.#pi;
    // Only this run's replies count: Pi's own "last assistant text" can be an older answer.
    let reply: AssistantMessage | undefined;
    let text = "";
    let aborted = false;
    let consumed = false;
    const abort = (): void => void pi.abort().catch(() => undefined);
    const unsubscribe = pi.subscribe((event) => {
      // Pi drops an abort that comes before its run has started.
      if (event.type === "agent_start" && signal.aborted) abort();
      if (event.type === "agent_settled") aborted = event.aborted;
      if (event.type === "message_end" && event.message.role === "assistant") {
        reply = event.message;
        text = answerOf(reply) || text;
      }
    });
    signal.addEventListener("abort", abort);
    try {
      if ("task" in input) {
        await pi.prompt(input.task, {
          expandPromptTemplates: false,
          source: "extension",
          streamingBehavior: "followUp",
          preflightResult: (disposition) => {
            consumed = disposition === "handled";
          },
        });
      } else {
        const last = input.letters.at(-1);
        for (const letter of input.letters) await pi.sendCustomMessage(letter, { triggerTurn: letter === last });
      }
      // One of the child's extensions may have started the run that took our input.
      await pi.waitForIdle();
      if (aborted || signal.aborted) return { end: "aborted", text };
      return consumed && !reply ? { end: "consumed", text } : { ...endOf(reply), text };
    } catch (error) {
      return { end: "failed", text, error: messageOf(error) };
    } finally {
      unsubscribe();
      signal.removeEventListener("abort", abort);
    }
  }

  async #close(): Promise<Closed> {
    this.#closing.abort();
    await Promise.allSettled([this.#pi.abort(), ...this.#calls]);
    const unreadSteers = [...this.#unanswered, ...this.#pi.getSteeringMessages()];
    const notes = await this.#dispose();
    this.#reportUsage();
    return { unreadSteers, notes };
  }

  async #track<T>(call: Promise<T>): Promise<T> {
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }
}
