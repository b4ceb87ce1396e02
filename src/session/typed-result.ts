import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { SUBMIT_RESULT } from "../tree/checks.ts";
import type { OutputSchema } from "../tree/types.ts";

/** It only ends the turn. Pi coerces its arguments, so the tree is given them as the model wrote them. */
export function submitTool({ $schema: _, ...schema }: OutputSchema): ToolDefinition {
  return {
    name: SUBMIT_RESULT,
    label: SUBMIT_RESULT,
    description: "Give your final result, which ends your task. Call it alone, and in place of a reply in words.",
    parameters: { properties: {}, ...schema },
    exposure: "model-only",
    execute: async () => ({ content: [{ type: "text", text: "Received." }], details: {}, terminate: true }),
  };
}

export function submittedIn(reply: AgentMessage): unknown {
  const calls = reply.role === "assistant" ? reply.content.filter((part) => part.type === "toolCall") : [];
  return calls.findLast(({ name }) => name === SUBMIT_RESULT)?.arguments;
}
