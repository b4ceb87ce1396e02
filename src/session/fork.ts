/** Starts a new agent's history with a copy of its parent's conversation. */
import { readFile } from "node:fs/promises";
import type { Api, Message, Model } from "@earendil-works/pi-ai";
import {
  buildSessionContext,
  convertToLlm,
  estimateTokens,
  parseSessionEntries,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";
import { SubagentError } from "../tree/errors.ts";
import type { Conversation } from "../tree/ports.ts";
import { NO_USAGE } from "../tree/types.ts";
import { piUsage } from "./usage.ts";

/** Room for the system prompt, the task and a reply. */
const RESERVED_TOKENS = 16_384;

const NOTE =
  "Everything above is a copy of your parent's conversation, for context. You are now the subagent: do only the task that follows.";

/**
 * Leaves out the parent's system prompt, tools and costs. It also leaves out any reply with a tool call that has no
 * result yet, such as the call that asked for this fork, because providers refuse those.
 */
function copyOf(messages: Message[]): Message[] {
  const answered = new Set(messages.flatMap((message) => (message.role === "toolResult" ? message.toolCallId : [])));
  const kept = new Set<string>();
  return messages.flatMap((message): Message[] => {
    if (message.role === "user") return [message];
    if (message.role === "toolResult") return kept.has(message.toolCallId) ? [{ ...message, usage: undefined }] : [];
    if (message.role !== "assistant") return [];
    const calls = message.content.flatMap((part) => (part.type === "toolCall" ? part.id : []));
    if (!calls.every((id) => answered.has(id))) return [];
    for (const id of calls) kept.add(id);
    return [{ ...message, usage: piUsage(NO_USAGE) }];
  });
}

export async function fork(
  { sessionFile, leafId }: Conversation,
  history: SessionManager,
  model: Model<Api>,
): Promise<void> {
  const entries = parseSessionEntries(await readFile(sessionFile, "utf8")).filter((entry) => entry.type !== "session");
  const messages = copyOf(convertToLlm(buildSessionContext(entries, leafId).messages));
  const size = messages.reduce((sum, message) => sum + estimateTokens(message), 0);
  const { provider, id, contextWindow } = model;
  if (size > contextWindow - Math.min(RESERVED_TOKENS, contextWindow / 4)) {
    const message = `Your conversation, about ${size} tokens, is too large for ${provider}/${id}, which holds ${contextWindow}.`;
    throw new SubagentError(
      "INVALID_ARGUMENT",
      `${message} Choose a larger model, or leave out "context" and brief it in the prompt.`,
    );
  }
  for (const message of messages) history.appendMessage(message);
  history.appendCustomMessageEntry("subagent-fork", NOTE, true);
  // A later ask restores the last model that the history names. Without this entry, that would be the parent's.
  history.appendModelChange(provider, id);
}
