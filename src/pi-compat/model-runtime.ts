/**
 * No event of Pi's can hold back, refuse or repeat a request, and `before_provider_request` misses summaries. But a
 * session sends every request (turn, retry, summary or cache refresh) through `streamSimple` of its model runtime. A
 * child has a runtime of its own, so we wrap that method. Pinned by the REC04 and AWAY01 scenarios.
 */
import {
  type Api,
  type AssistantMessageEvent,
  type AssistantMessageEventStream,
  lazyStream,
  type Model,
  type ProviderResponse,
  type StreamOptions,
} from "@earendil-works/pi-ai";
import type { AgentSession, ModelRuntime } from "@earendil-works/pi-coding-agent";

export interface Request {
  model: Model<Api>;
  kind: "turn" | "summary" | "other";
  signal: AbortSignal | undefined;
  /** Sends it, and may be called again. `onResponse` hears each HTTP response. */
  send(onResponse: (response: ProviderResponse) => void): AssistantMessageEventStream;
}

/** Pi gets the events of `handle`. If that throws, the request fails with the error's message. */
export function guardRequests(
  session: AgentSession,
  handle: (request: Request) => AsyncIterable<AssistantMessageEvent>,
): void {
  const runtime = session.modelRuntime;
  const [send, sendOwn] = [runtime.streamSimple.bind(runtime), runtime.stream.bind(runtime)];
  const guarded = (
    kind: Request["kind"],
    model: Model<Api>,
    { signal, onResponse }: Pick<StreamOptions, "signal" | "onResponse"> = {},
    open: (onResponse: StreamOptions["onResponse"]) => AssistantMessageEventStream,
  ): AssistantMessageEventStream => {
    const request: Request = {
      model,
      kind,
      signal,
      send: (listener) =>
        open((response, asked) => {
          listener(response);
          return onResponse?.(response, asked);
        }),
    };
    return lazyStream(model, async () => handle(request), undefined, signal);
  };
  runtime.streamSimple = (model, context, options) => {
    const isTurn = options?.signal !== undefined && options.signal === session.agent.signal;
    const isSummary = session.isCompacting && options?.sessionId !== session.sessionId;
    const kind = isTurn ? "turn" : isSummary ? "summary" : "other";
    return guarded(kind, model, options, (onResponse) => send(model, context, { ...options, onResponse }));
  };
  // An extension that writes its own summaries comes this way.
  runtime.stream = (model, context, options) =>
    guarded("other", model, options, (onResponse) =>
      sendOwn(model, context, Object.assign({}, options, { onResponse })),
    );
}

// `createAgentSessionServices` ends by rebuilding the whole catalogue of models, which is a third of its time, and has
// no option not to. A new runtime needs that only if an extension has registered a model. Each registration starts a
// refresh of its own, so leaving out the first one loses nothing. Pinned by test/integration/pi-compat.test.ts.

/** Call on a runtime that has just been refreshed. */
export function skipNextRefresh(runtime: ModelRuntime): void {
  const { refresh } = runtime;
  runtime.refresh = async (options) => {
    runtime.refresh = refresh;
    return runtime.getRegisteredProviderIds().length > 0
      ? runtime.refresh(options)
      : { aborted: false, errors: new Map() };
  };
}
