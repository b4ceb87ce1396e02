/**
 * No event of Pi's can hold back or refuse a request, and `before_provider_request` misses summaries. But a session
 * sends every request (turn, retry, summary or cache refresh) through `streamSimple` of its model runtime. A
 * child has a runtime of its own, so we wrap that method. Pinned by the REC04 scenarios.
 */
import { type AssistantMessage, type AssistantMessageEventStream, lazyStream } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";

/** The error of a request that was not sent. It has no word that would make Pi retry it. */
export const NOT_SENT = "The request was not sent: the task has no budget left, or has ended.";

interface Gate {
  mayRequest(isTurn: boolean): Promise<boolean>;
  /** Given each reply to a compaction, before Pi has it. */
  summarized(reply: AssistantMessage): void;
}

export function guardRequests(session: AgentSession, gate: Gate): void {
  const runtime = session.modelRuntime;
  const [send, sendOwn] = [runtime.streamSimple.bind(runtime), runtime.stream.bind(runtime)];
  const pass = async (isTurn: boolean): Promise<void> => {
    if (!(await gate.mayRequest(isTurn))) throw new Error(NOT_SENT);
  };
  runtime.streamSimple = (model, context, options) => {
    const isTurn = options?.signal !== undefined && options.signal === session.agent.signal;
    const isSummary = !isTurn && session.isCompacting && options?.sessionId !== session.sessionId;
    const open = async (): Promise<AssistantMessageEventStream> => {
      await pass(isTurn);
      const stream = send(model, context, options);
      if (isSummary) void stream.result().then(gate.summarized);
      return stream;
    };
    return lazyStream(model, open, undefined, options?.signal);
  };
  // An extension that writes its own summaries comes this way.
  runtime.stream = (model, context, options) =>
    lazyStream(model, () => pass(false).then(() => sendOwn(model, context, options)), undefined, options?.signal);
}
