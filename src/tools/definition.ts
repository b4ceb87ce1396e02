import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { digestOf } from "../shared/digest.ts";
import { field, listAt, sortedLines } from "../shared/text.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { ToolCall, ToolResult, ToolSpec } from "../tree/session-port.ts";
import { ENTRY, type ModelRef } from "../tree/types.ts";
import { cleanArguments } from "./arguments.ts";
import { failure } from "./results.ts";

const REFUSAL = "invalid_arguments";

/** Adds an entry to the caller's session, outside its model's context. */
type AppendEntry = (customType: string, data: object) => void;

/** One of our tools as Pi takes it, in the root or in a child. */
export function toolDefinition(
  spec: ToolSpec,
  call: (call: ToolCall, signal: AbortSignal) => Promise<ToolResult>,
  appendEntry: AppendEntry,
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
        const { required = [], properties } = spec.parameters;
        const accepted = (key: string): unknown => field(field(properties[key], "enum"), "0") ?? "";
        return { ...Object.fromEntries(required.map((key) => [key, accepted(key)])), [REFUSAL]: messageOf(error) };
      }
    },

    async execute(id, args, signal, _onUpdate, ctx) {
      const refusal = typeof args === "object" && args !== null && REFUSAL in args ? String(args[REFUSAL]) : undefined;
      // Pi names a call that another tool makes `<that call's id>/<n>`.
      const scriptCall = /^(.+?)(?:\/\d+)+$/.exec(id)?.[1];
      const facts = { ...callerFacts(ctx), byScript: scriptCall !== undefined };
      if (facts.conversation && field(args, "context") === "fork")
        facts.conversation.sentWith = sentWith(ctx.model, ctx.cwd, ctx.getSystemPrompt());
      const { text, details, isError, value } = refusal
        ? failure(new SubagentError("INVALID_ARGUMENT", refusal))
        : await call({ tool: spec.name, args, ...facts }, signal ?? new AbortController().signal);
      if (scriptCall) recordReturned(scriptCall, details, appendEntry);
      return {
        content: [{ type: "text", text }],
        details,
        isError,
        ...(value && { structuredContent: JSON.parse(JSON.stringify(value)) }),
      };
    },
  };
}

/** Pi keeps no result of a script's calls, so this entry is the only sign that their reports arrived. */
function recordReturned(toolCallId: string, details: object, appendEntry: AppendEntry): void {
  const reports = listAt(details, "reports").map((report) => ({
    sessionFile: field(report, "sessionFile"),
    task: field(report, "task"),
  }));
  if (reports.length > 0) appendEntry(ENTRY.returned, { toolCallId, reports });
}

export const sentWith = (model: ModelRef | undefined, cwd: string, prompt: string): string =>
  digestOf([model?.provider, model?.id, cwd, sortedLines(prompt)]);

export function callerFacts(ctx: ExtensionContext): Omit<ToolCall, "tool" | "args"> {
  const { model, thinkingLevel, sessionManager } = ctx;
  const sessionFile = sessionManager.getSessionFile();
  return {
    model: model && { provider: model.provider, id: model.id },
    thinking: thinkingLevel ?? "off",
    room: roomIn(ctx),
    conversation: sessionFile ? { sessionFile, leafId: sessionManager.getLeafId() } : undefined,
  };
}

/** The tokens left in a session's context window. Just after a compaction Pi does not know, and half is a safe guess. */
export function roomIn(ctx: ExtensionContext): number | undefined {
  const usage = ctx.getContextUsage();
  return usage && Math.max(usage.contextWindow - (usage.tokens ?? usage.contextWindow / 2), 0);
}
