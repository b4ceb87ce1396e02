/** Takes each request of a child through the tree's gate, and tells the tree what the session has used. */
import type { AssistantMessage, AssistantMessageEvent, ProviderResponse } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { beyond, fromPiUsage, NO_USAGE, piUsage, sum, type Usage } from "../model/task.ts";
import { guardRequests, type Request } from "../pi-compat/model-runtime.ts";
import type { Link } from "../tree/session-port.ts";
import { type Fallback, NOT_SENT } from "./fallback.ts";
import { limitIn } from "./provider-limits.ts";

/** Returns a function that brings the usage up to date. */
export function gateRequests(session: AgentSession, link: Link, fallback: Fallback): () => void {
  const totals = (): Usage => {
    const { tokens, cost } = session.getSessionStats();
    return sum(NO_USAGE, { ...tokens, cost });
  };
  // Pi's totals cover the whole history, earlier tasks included.
  const before = totals();
  /** Pi records what a compaction cost only at its end, and only if it succeeds. */
  let summaries = NO_USAGE;
  let count = 0;
  const report = (): void => link.progress({ usage: beyond(sum(totals(), summaries), before) });

  /** A request that is refused for a limit before any of its reply has come is sent again, and Pi never sees that. */
  async function* eventsOf({ model, kind, signal, send }: Request): AsyncGenerator<AssistantMessageEvent> {
    const [id, isTurn] = [++count, kind === "turn"];
    const spares = isTurn ? fallback.spares : [];
    const isPatient = session.autoRetryEnabled && spares.length === 0;
    report();
    for (let tries = 1; ; tries++) {
      const request = { id, isTurn, model: { provider: model.provider, id: model.id }, spares };
      const verdict = await link.mayRequest(request, signal ?? new AbortController().signal);
      if (verdict.is !== "send" && signal?.aborted) throw new Error("Request was aborted");
      if (verdict.is === "switch") fallback.ordered = verdict;
      if (verdict.is !== "send") throw new Error(NOT_SENT);

      let response: ProviderResponse | undefined;
      let reply: AssistantMessage | undefined;
      let hasContent = false;
      let again = false;
      const withheld: AssistantMessageEvent[] = [];
      try {
        const stream = send((heard) => {
          response = heard;
        });
        for await (const event of stream) {
          withheld.push(event);
          if (event.type === "start" || event.type === "done" || event.type === "error") continue;
          hasContent = true;
          yield* withheld.splice(0);
        }
        reply = await stream.result();
      } finally {
        const isServed = reply !== undefined && reply.stopReason !== "error" && reply.stopReason !== "aborted";
        const limit = reply && limitIn(reply, response);
        again = await link.requestEnded({ id, isServed, limit: limit && { ...limit, isPatient, tries } });
      }
      const usage = fromPiUsage(reply.usage);
      if (again && !hasContent && usage.cost === 0) continue;
      if (kind === "summary") summaries = sum(summaries, usage);
      return yield* withheld;
    }
  }

  guardRequests(session, eventsOf);
  session.subscribe((event) => {
    // Pi's totals have the reply once this event has been handled.
    if (event.type === "message_end" && event.message.role === "assistant") queueMicrotask(report);
    if (event.type === "compaction_end") {
      const { model, sessionManager } = session;
      const unrecorded = beyond(summaries, fromPiUsage(event.result?.usage));
      summaries = NO_USAGE;
      if (model && unrecorded.cost > 0)
        sessionManager.appendUsage("compaction", model.provider, model.id, piUsage(unrecorded));
    }
    if (event.type === "turn_end" || event.type === "compaction_end") report();
  });
  return report;
}
