/** The tool that a task with a schema ends with. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { SUBMIT_RESULT } from "../model/role.ts";
import type { OutputSchema } from "../model/task.ts";
import { field } from "../shared/json.ts";
import { standIn } from "../tools/definition.ts";
import { argumentsFor } from "../tools/outline.ts";
import type { Link } from "../tree/session-port.ts";

const PURPOSE = "Give your final result, which ends your task. Call it alone, and in place of a reply in words.";

/** It only gives the verdict. The result counts at the end of the turn, even if an extension blocked the call. */
export function submitTool({ $schema: _, ...schema }: OutputSchema, link: Pick<Link, "faultIn">): ToolDefinition {
  const { outline, isWhole } = argumentsFor(schema);
  let last: unknown;
  return {
    name: SUBMIT_RESULT,
    label: SUBMIT_RESULT,
    description: isWhole ? PURPOSE : `${PURPOSE} Its arguments must fit this JSON Schema:\n${JSON.stringify(schema)}`,
    parameters: outline,
    exposure: "model-only",
    // Pi's own check would coerce the result, or refuse one that is valid.
    prepareArguments(raw) {
      last = raw;
      return standIn(outline);
    },
    async execute() {
      const fault = await link.faultIn(JSON.stringify(last));
      return {
        content: [{ type: "text", text: fault ?? "It fits." }],
        details: {},
        isError: !!fault,
        terminate: !fault,
      };
    },
  };
}

/** Pi repairs arguments that broke off, and runs no such call. What is left of them is no result. */
export function submittedIn(reply: AgentMessage): string | undefined {
  if (reply.role !== "assistant") return undefined;
  const call = reply.content.filter((part) => part.type === "toolCall").findLast(({ name }) => name === SUBMIT_RESULT);
  return call && (field(call, "argumentsError") || reply.stopReason === "length" ? "" : JSON.stringify(call.arguments));
}
