/** Starts a new agent's history with a copy of its parent's conversation. */
import { readFile } from "node:fs/promises";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { type Api, getCurrentSystemPrompt, type Message, type Model } from "@earendil-works/pi-ai";
import {
  buildSessionContext,
  convertToLlm,
  estimateTokens,
  parseSessionEntries,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";
import { sentWith } from "../tools/definition.ts";
import { SubagentError } from "../tree/errors.ts";
import { type Conversation, NO_USAGE, type Role } from "../tree/types.ts";
import { asSent, FORK_NOTE, type ParentPrefix, parentPrefixIn } from "./fork-prefix.ts";
import { nameOf } from "./models.ts";
import { markedAsSent } from "./signed-thinking.ts";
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

/** The request that led to the parent's last reply, if a copy can be sent as that was. */
function lastRequest(parents: AgentMessage[], model: Model<Api>): Message[] | undefined {
  const sent = asSent(parents);
  const at = sent.findLastIndex(({ role }) => role === "assistant");
  const reply = sent[at];
  if (reply?.role !== "assistant") return undefined;
  // Pi sends no reply that broke off.
  const request = convertToLlm(sent.slice(0, at)).filter(
    (message) => message.role !== "assistant" || !["error", "aborted"].includes(message.stopReason),
  );
  const isWhole = copyOf(request).length === request.filter(({ role }) => role !== "system").length;
  return isWhole ? convertToLlm(markedAsSent(request, reply, model)) : undefined;
}

function systemOf(request: Message[]): ParentPrefix["system"] {
  return request.flatMap((message, at) => {
    if (message.role !== "system") return [];
    const { role, timestamp } = request.slice(at).find(({ role }) => role !== "system") ?? message;
    return [{ message, before: { role, timestamp } }];
  });
}

export async function fork(
  conversation: Conversation,
  history: SessionManager,
  model: Model<Api>,
  role: Role,
): Promise<void> {
  const file = parseSessionEntries(await readFile(conversation.sessionFile, "utf8"));
  const entries = file.filter((entry) => entry.type !== "session");
  const parents = buildSessionContext(entries, conversation.leafId).messages;
  // The digests also differ if an extension forced a prompt on the parent, which its history does not hold.
  const isAlike = conversation.sentWith === sentWith(model, history.getCwd(), getCurrentSystemPrompt(parents));
  const isGeneral = role.id === "general" && role.systemPromptMode !== "replace";
  const request = isAlike && isGeneral ? lastRequest(parents, model) : undefined;
  const cacheKey = parentPrefixIn(parents)?.prefix.cacheKey ?? file[0]?.id;
  const prefix: ParentPrefix | undefined = request && cacheKey ? { system: systemOf(request), cacheKey } : undefined;
  const messages = copyOf(request ?? convertToLlm(parents));
  const size = messages.reduce((sum, message) => sum + estimateTokens(message), 0);
  const { provider, id, contextWindow } = model;
  if (size > contextWindow - Math.min(RESERVED_TOKENS, contextWindow / 4)) {
    const message = `Your conversation, about ${size} tokens, is too large for ${nameOf(model)}, which holds ${contextWindow}.`;
    throw new SubagentError(
      "INVALID_ARGUMENT",
      `${message} Choose a larger model, or leave out "context" and brief it in the prompt.`,
    );
  }
  for (const message of messages) history.appendMessage(message);
  history.appendCustomMessageEntry(FORK_NOTE, NOTE, true, prefix);
  // A later ask restores the last model that the history names. Without this entry, that would be the parent's.
  history.appendModelChange(provider, id);
}
