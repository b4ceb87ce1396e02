/**
 * A provider may bind a reply's thinking to the prompt and tools that it was made under. Under others, newer Claude
 * models refuse the request on every retry. So each signed reply is marked with a digest of that prefix, and a request
 * with another prefix leaves its thinking out. The history keeps all of it.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { type AssistantMessage, getCurrentSystemPrompt, getCurrentTools } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { field } from "../shared/json.ts";
import { digestOf, sortedLines } from "../shared/text.ts";

const MARK = "signedUnder";

/** For plain reasoning, Pi keeps the name of its field in place of a signature. */
const FIELD_NAME = /^reasoning(_content|_text)?$/;

/** Gemini, and Claude up to version 4, need the current turn's signed thinking back, and bind it to no prefix. */
const NEEDS_WHOLE_TURNS = /google|gemini|claude-(3|[a-z]+-4)/i;

type Sender = Pick<ExtensionContext, "model" | "getSystemPrompt">;

/** What the thinking of the next reply will be bound to, as JSON. With `undefined`, the request is left alone. */
export type Prefix = (messages: AgentMessage[], ctx: Sender) => unknown;

const declares = ({ model }: Sender, flag: string): boolean => field(model?.compat, flag) === true;

/** Whether Pi sends this model a change of prompt or tools as a later message, which leaves the prefix unchanged. */
function takesChangesInPlace(ctx: Sender): boolean {
  const takesTools = declares(ctx, "supportsMidConvoToolChanges") || declares(ctx, "supportsAdditionalTools");
  return takesTools && declares(ctx, "supportsMidConvoSystemMessages");
}

/** Whether an extension has forced a prompt on this run, in place of the one that the session's messages hold. */
export const isForced = (held: string, ctx: Sender): boolean =>
  sortedLines(held) !== sortedLines(ctx.getSystemPrompt());

/** The prompt, the tools and the summary that a request begins with. */
export const wholePrefix: Prefix = (messages, ctx) => {
  const system = messages.filter((message) => message.role === "system");
  const summarizedAt = messages.find(({ role }) => role === "compactionSummary")?.timestamp;
  // A forced prompt always goes first.
  const inPlace = takesChangesInPlace(ctx) && !isForced(getCurrentSystemPrompt(system), ctx);
  const head = inPlace ? system.slice(0, 1) : system;
  return [inPlace || ctx.getSystemPrompt(), getCurrentSystemPrompt(head), getCurrentTools(head), summarizedAt];
};

/** `wholePrefix`, for a request that is sent under the prompt in its messages. */
export const unforcedPrefix = (messages: AgentMessage[], model: Sender["model"]): unknown =>
  wholePrefix(messages, { model, getSystemPrompt: () => getCurrentSystemPrompt(messages) });

/** The root is the user's own session, so its prefix counts only what we add: our tools and our skill. */
export function offeredPrefix(tools: string[], skill: string | undefined): Prefix {
  return (messages, ctx) => {
    if (takesChangesInPlace(ctx)) return undefined;
    const offered = getCurrentTools(messages).filter(({ name }) => tools.includes(name));
    return [offered, skill !== undefined && getCurrentSystemPrompt(messages).includes(skill)];
  };
}

function isSigned({ content }: AssistantMessage): boolean {
  return content.some((part) => {
    if (part.type === "thinking")
      return Boolean(part.thinkingSignature) && !FIELD_NAME.test(part.thinkingSignature ?? "");
    if (part.type === "toolCall") return Boolean(part.thoughtSignature);
    // Gemini alone signs text. OpenAI's `textSignature` is an id, in JSON.
    return part.textSignature !== undefined && !part.textSignature.startsWith("{");
  });
}

/** Drops the thinking. With `model` blank, Pi also drops the signatures and item ids that depend on it. */
function unsigned(reply: AssistantMessage): AssistantMessage {
  return { ...reply, model: "", content: reply.content.filter(({ type }) => type !== "thinking") };
}

/** Drops stale thinking. A model that needs whole turns keeps that of a turn under way, later too for the cache. */
function withoutStale(messages: AgentMessage[], digest: unknown, model: Sender["model"]): AgentMessage[] {
  const wholeTurns = NEEDS_WHOLE_TURNS.test(`${model?.api} ${model?.id}`);
  let keepsTurn = wholeTurns;
  return messages
    .toReversed()
    .map((message) => {
      if (message.role === "toolResult" || message.role === "system") return message;
      if (message.role !== "assistant") keepsTurn = false;
      else if (field(message, MARK) === digest) keepsTurn = wholeTurns;
      else if (!keepsTurn && isSigned(message)) return unsigned(message);
      return message;
    })
    .reverse();
}

/** Marks a copy of the request that led to `reply`, so that under the same prefix it is sent with the same thinking. */
export function markedAsSent(request: AgentMessage[], reply: AssistantMessage, model: Sender["model"]): AgentMessage[] {
  const parents = field(reply, MARK);
  const sent = parents === undefined ? request : withoutStale(request, parents, model);
  const digest = digestOf(unforcedPrefix(request, model));
  return request.map((message, at) =>
    message.role === "assistant" ? { ...message, [MARK]: sent[at] === message ? digest : undefined } : message,
  );
}

/** Returns the function that removes the handlers. */
export function leaveOutStaleThinking(pi: ExtensionAPI, prefixOf: Prefix): () => void {
  let digest: string | undefined;
  let followsSigned = false;
  const stopFiltering = pi.on("context_with_system", ({ messages }, ctx) => {
    // A provider that takes an empty signature checks none, and some of those insist on getting the thinking back.
    const prefix = declares(ctx, "allowEmptySignature") ? undefined : prefixOf(messages, ctx);
    digest = prefix === undefined ? undefined : digestOf(prefix);
    followsSigned = messages.some((message) => message.role === "assistant" && isSigned(message));
    return digest ? { messages: withoutStale(messages, digest, ctx.model) } : undefined;
  });
  const stopMarking = pi.on("message_end", ({ message }) => {
    // An unsigned reply's mark tells a fork which thinking the request had.
    if (!digest || message.role !== "assistant" || !(followsSigned || isSigned(message))) return undefined;
    const marked = { ...message, [MARK]: digest };
    return { message: marked };
  });
  return () => {
    stopFiltering();
    stopMarking();
  };
}
