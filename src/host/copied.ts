/** A fork or a clone has its original's conversation but none of its agents, and would wait for their reports for ever. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { field } from "../shared/text.ts";
import { quote } from "../tree/errors.ts";
import { asNotice, ENTRY } from "../tree/types.ts";

const MAX_NAMES = 50;

/** The agents that were created in the copied part of the conversation, unless the model has been told of them. */
function foreignAgents({ sessionManager }: ExtensionContext): string[] {
  const { parentSession, timestamp: copiedAt = "" } = sessionManager.getHeader() ?? {};
  if (!parentSession) return [];
  const names = new Set<string>();
  for (const entry of sessionManager.getBranch()) {
    if (entry.type === "custom_message" && entry.customType === ENTRY.copied) names.clear();
    if (entry.type !== "message" || entry.message.role !== "toolResult" || entry.timestamp > copiedAt) continue;
    const { toolName, isError, details } = entry.message;
    const name = field(details, "name");
    if (toolName === "subagent" && !isError && typeof name === "string") names.add(name);
  }
  return [...names].slice(-MAX_NAMES);
}

/** Returns the function that removes the handler. */
export function tellCopyOfForeignAgents(pi: ExtensionAPI): () => void {
  return pi.on("before_agent_start", (_event, ctx) => {
    const names = foreignAgents(ctx);
    if (names.length === 0) return undefined;
    const content = [
      asNotice("This session is a copy of another, which keeps the subagents above."),
      `They will not report to you, and you cannot ask them: ${names.map(quote).join(", ")}.`,
      "Create new ones if you need their work.",
    ].join(" ");
    return { message: { customType: ENTRY.copied, content, display: false, details: { names } } };
  });
}
