/** Starts a new agent's history with a copy of its parent's conversation, and lets it reuse the parent's cache. */
import { readFile } from "node:fs/promises";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
  type Api,
  getCurrentSystemPrompt,
  getCurrentTools,
  type Message,
  type Model,
  type SystemMessage,
} from "@earendil-works/pi-ai";
import {
  buildSessionContext,
  convertToLlm,
  type ExtensionAPI,
  estimateTokens,
  parseSessionEntries,
  type SessionManager,
} from "@earendil-works/pi-coding-agent";
import { type Conversation, nameOf } from "../model/agent.ts";
import { SubagentError } from "../model/errors.ts";
import { ENTRY } from "../model/mail.ts";
import { NO_USAGE, piUsage } from "../model/task.ts";
import { field } from "../shared/json.ts";
import { digestOf } from "../shared/text.ts";
import { sentWith } from "../tools/definition.ts";
import { ARGUMENTS, MESSAGE_PARENT } from "../tools/specs.ts";
import type { MountSpec, ToolCall, ToolSpec } from "../tree/session-port.ts";
import { isForced, markedAsSent, type Prefix, unforcedPrefix, wholePrefix } from "./signed-thinking.ts";

/** Room for the system prompt, the task and a reply. */
const RESERVED_TOKENS = 16_384;

const COPY_NOTE =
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

/** The request that led to the parent's last reply, if a copy of it can be sent unchanged. */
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

/** OpenAI and Mistral look for a cached prefix under a key, for which Pi takes the session's id. */
const CACHE_KEY_FIELDS = ["prompt_cache_key", "promptCacheKey"];

const sharedCacheKey = ({ cwd }: MountSpec): string => `subagents-${digestOf(cwd)}`;

export async function fork(
  conversation: Conversation,
  history: SessionManager,
  model: Model<Api>,
  spec: MountSpec,
): Promise<void> {
  const { role, path } = spec;
  const file = parseSessionEntries(await readFile(conversation.sessionFile, "utf8"));
  const entries = file.filter((entry) => entry.type !== "session");
  const parents = buildSessionContext(entries, conversation.leafId).messages;
  // The digests also differ if an extension forced a prompt on the parent, which its history does not hold.
  const isAlike = conversation.sentWith === sentWith(model, history.getCwd(), getCurrentSystemPrompt(parents));
  const isGeneral = role.id === "general" && role.systemPromptMode !== "replace";
  const request = isAlike && isGeneral ? lastRequest(parents, model) : undefined;
  const cacheKey = parentPrefixIn(parents)?.prefix.cacheKey ?? (path.length > 1 ? sharedCacheKey(spec) : file[0]?.id);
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
  history.appendCustomMessageEntry(ENTRY.fork, COPY_NOTE, true, prefix);
  // A later ask restores the last model that the history names. Without this entry, that would be the parent's.
  history.appendModelChange(provider, id);
}

// A provider caches a request from its first byte, so a fork reuses its parent's cache only with the parent's prompt
// and tools. Such a fork's requests carry those in place of its own, and the note after the copy says what differs.
// Only the request changes. The session keeps its own tools, so a call to one that it lacks fails.

/** The `details` of the note of a fork that shares its parent's prefix. */
interface ParentPrefix {
  /** The parent's system messages, each with the message that it stood before. */
  system: { message: SystemMessage; before: Pick<AgentMessage, "role" | "timestamp"> }[];
  cacheKey: string;
}

const isParentPrefix = (details: unknown): details is ParentPrefix => Array.isArray(field(details, "system"));

/** Undefined once a compaction has removed the fork's note. The cache is lost then, so the fork needs no prefix. */
export function parentPrefixIn(messages: AgentMessage[]): { prefix: ParentPrefix; at: number } | undefined {
  const at = messages.findIndex((message) => message.role === "custom" && message.customType === ENTRY.fork);
  const prefix = field(messages[at], "details");
  return isParentPrefix(prefix) ? { prefix, at } : undefined;
}

/** A fork messages its parent by asking this name: declaring `message_parent` would change the root's prefix. */
const PARENT = "(parent)";

const ASK_PARENT: ToolSpec = {
  name: "ask_subagent",
  description: `With the name "${PARENT}", the same as message_parent.`,
  parameters: ARGUMENTS.ask_subagent,
};

export function withAskParent(tools: ToolSpec[]): ToolSpec[] {
  const has = ({ name }: ToolSpec): boolean => tools.some((tool) => tool.name === name);
  return has(MESSAGE_PARENT) && !has(ASK_PARENT) ? [...tools, ASK_PARENT] : tools;
}

export function toParentIfAsked(call: ToolCall): ToolCall {
  if (call.tool !== ASK_PARENT.name || field(call.args, "name") !== PARENT) return call;
  return { ...call, tool: MESSAGE_PARENT.name, args: { message: field(call.args, "prompt") } };
}

/** What the fork's first system message has that its parent's lack, and the other way round. */
function differences(own: SystemMessage, parents: SystemMessage[]): AgentMessage[] {
  const known = new Set(getCurrentSystemPrompt(parents).split("\n"));
  const lines = getCurrentSystemPrompt([own])
    .split("\n")
    .filter((line) => !known.has(line));
  const declared = getCurrentTools(parents).map(({ name }) => name);
  const has = (own.toolsAdded ?? []).map(({ name }) => name);
  const lacks = declared.filter((name) => !has.includes(name));
  const extra = (own.toolsAdded ?? []).filter(({ name }) => !declared.includes(name));
  const canAsk = declared.includes(ASK_PARENT.name) && has.includes(ASK_PARENT.name);
  const toolsAdded = extra.filter(({ name }) => !canAsk || name !== MESSAGE_PARENT.name);
  if (lacks.length > 0) lines.push(`These tools are your parent's, and you cannot call them: ${lacks.join(", ")}.`);
  if (toolsAdded.length < extra.length)
    lines.push(`To send your parent a question and carry on, call ask_subagent with the name "${PARENT}".`);
  const { timestamp } = own;
  const content = ["The system prompt is your parent's. For you, these lines overrule it:", ...lines].join("\n");
  const declaration: SystemMessage = { role: "system", content: "", toolsAdded, timestamp };
  return [{ role: "user", content, timestamp }, ...(toolsAdded.length > 0 ? [declaration] : [])];
}

/** A session's messages as they are sent. Only those of a fork that shares its parent's prefix change. */
function asSent(messages: AgentMessage[]): AgentMessage[] {
  const own = messages.find((message) => message.role === "system");
  const rest = messages.filter((message) => message !== own);
  const found = parentPrefixIn(rest);
  if (!own || !found) return messages;
  const { system } = found.prefix;
  const copy = rest.slice(0, found.at + 1);
  const places = system.map(({ before }, nth) => {
    const at = copy.findIndex(({ role, timestamp }) => role === before.role && timestamp === before.timestamp);
    // Another extension may have taken that message out.
    return nth === 0 ? 0 : at < 0 ? found.at : at;
  });
  const parents = system.map(({ message }) => message);
  return [
    ...copy.flatMap((message, at) => [...parents.filter((_, nth) => places[nth] === at), message]),
    ...differences(own, parents),
    ...rest.slice(found.at + 1),
  ];
}

/**
 * Any other agent gets the cache key of its siblings. Call before `leaveOutStaleThinking`, and give it the prefix that
 * this returns.
 */
export function sendUnderParentPrefix(pi: ExtensionAPI, spec: MountSpec): Prefix {
  let cacheKey: string | undefined;
  let ownPrompt: string | undefined;
  pi.on("context_with_system", ({ messages }) => {
    cacheKey = parentPrefixIn(messages)?.prefix.cacheKey;
    ownPrompt = cacheKey && getCurrentSystemPrompt(messages);
    return cacheKey ? { messages: asSent(messages) } : undefined;
  });
  pi.on("before_provider_request", ({ payload }) => {
    const name = CACHE_KEY_FIELDS.find((name) => field(payload, name));
    return name && Object.assign({}, payload, { [name]: cacheKey ?? sharedCacheKey(spec) });
  });
  return (messages, ctx) => {
    // A prompt that an extension forces takes the place of the parent's too.
    if (!ownPrompt || isForced(ownPrompt, ctx)) return wholePrefix(messages, ctx);
    return unforcedPrefix(messages, ctx.model);
  };
}
