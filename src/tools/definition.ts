import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { ToolCall, ToolResult, ToolSpec } from "../tree/ports.ts";
import { cleanArguments } from "./arguments.ts";
import { failure } from "./results.ts";

const REFUSAL = "invalid_arguments";

/** One of our tools as Pi takes it, in the root or in a child. */
export function toolDefinition(
  spec: ToolSpec,
  call: (call: ToolCall, signal: AbortSignal) => Promise<ToolResult>,
  _appendEntry?: (customType: string, data: object) => void,
): ToolDefinition {
  return {
    ...spec,
    label: spec.name,

    // Pi turns a null into "null", and its own refusals carry no details. So we check the raw arguments, and pass
    // a refusal on to `execute` inside a stand-in that Pi's check accepts.
    prepareArguments(raw) {
      try {
        return cleanArguments(spec, raw);
      } catch (error) {
        return {
          ...Object.fromEntries((spec.parameters.required ?? []).map((key) => [key, ""])),
          [REFUSAL]: messageOf(error),
        };
      }
    },

    async execute(_id, args, signal, _onUpdate, ctx) {
      const refusal = typeof args === "object" && args !== null && REFUSAL in args ? String(args[REFUSAL]) : undefined;
      const { text, details, isError } = refusal
        ? failure(new SubagentError("INVALID_ARGUMENT", refusal))
        : await call({ tool: spec.name, args, ...callerFacts(ctx) }, signal ?? new AbortController().signal);
      return { content: [{ type: "text", text }], details, isError };
    },
  };
}

function callerFacts({ model, thinkingLevel, sessionManager }: ExtensionContext): Omit<ToolCall, "tool" | "args"> {
  const sessionFile = sessionManager.getSessionFile();
  return {
    model: model && { provider: model.provider, id: model.id },
    thinking: thinkingLevel ?? "off",
    conversation: sessionFile ? { sessionFile, leafId: sessionManager.getLeafId() } : undefined,
  };
}

/** The tokens left in a session's context window. Just after a compaction Pi does not know, and half is a safe guess. */
export function roomIn(ctx: ExtensionContext): number | undefined {
  const usage = ctx.getContextUsage();
  return usage && Math.max(usage.contextWindow - (usage.tokens ?? usage.contextWindow / 2), 0);
}
