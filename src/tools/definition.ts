/** Our tools as Pi takes them, and the check of a model's arguments. */
import { validateToolArguments } from "@earendil-works/pi-ai";
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Value } from "@sinclair/typebox/value";
import type { ModelRef } from "../model/agent.ts";
import { ADVICE, messageOf, SubagentError } from "../model/errors.ts";
import { ENTRY } from "../model/mail.ts";
import { outerCallOf } from "../pi-compat/rules.ts";
import { expectation, shown } from "../shared/checking.ts";
import { field, isTooDeep, listAt, parsedIfJson, TOO_DEEP } from "../shared/json.ts";
import { digestOf, sortedLines } from "../shared/text.ts";
import type { ToolCall, ToolResult, ToolSpec } from "../tree/session-port.ts";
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
        return { ...standIn(spec.parameters), [REFUSAL]: messageOf(error) };
      }
    },

    async execute(id, args, signal, _onUpdate, ctx) {
      const refusal = typeof args === "object" && args !== null && REFUSAL in args ? String(args[REFUSAL]) : undefined;
      const scriptCall = outerCallOf(id);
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

/** The tokens left in a session's context window. Just after a compaction Pi does not know, so we guess half. */
export function roomIn(ctx: ExtensionContext): number | undefined {
  const usage = ctx.getContextUsage();
  return usage && Math.max(usage.contextWindow - (usage.tokens ?? usage.contextWindow / 2), 0);
}

/** What a model sends for an argument that it would rather leave out. */
function isNeutral(key: string, value: unknown): boolean {
  if (value === null || value === undefined) return true;
  if (key === "output_schema" && JSON.stringify(value) === "{}") return true;
  const text = typeof value === "string" || typeof value === "number" ? String(value).trim() : undefined;
  return text === "" || (key === "timeout_ms" && text === "0") || (key === "isolation" && text === "none");
}

/** Checks a model's raw arguments, with Pi's coercions. Throws INVALID_ARGUMENT. */
export function cleanArguments(spec: ToolSpec, raw: unknown): Record<string, unknown> {
  const { properties, required = [] } = spec.parameters;
  const refuse = (fault: string): SubagentError =>
    new SubagentError("INVALID_ARGUMENT", `${fault}. ${ADVICE.correctIt}`);
  const isStructured = (key: string): boolean => ["array", "object"].includes(String(field(properties[key], "type")));
  const given = Object.entries(typeof raw === "object" && raw !== null ? raw : {});

  for (const entry of given) {
    const [key] = entry;
    if (isStructured(key)) entry[1] = parsedIfJson(entry[1]);
    if (isTooDeep(entry[1])) throw refuse(`${shown(key)} is ${TOO_DEEP}`);
    if (Object.hasOwn(properties, key)) continue;
    if (key === "id") throw refuse(`Subagents have no "id": use "name"`);
    throw refuse(`Unknown argument ${shown(key)}; ${spec.name} takes ${Object.keys(properties).join(", ") || "none"}`);
  }
  const args = Object.fromEntries(given.filter(([key, value]) => !isNeutral(key, value)));
  // Drop `tools: []` and `max_cost: 0` only if the model filled in every argument: then they are placeholders.
  const fillsAll = given.filter(([, value]) => value !== null).length === Object.keys(properties).length;
  if (fillsAll && Array.isArray(args.tools) && args.tools.length === 0) delete args.tools;
  if (fillsAll && args.max_cost === 0) delete args.max_cost;
  for (const key of required) {
    if (String(args[key] ?? "").trim() === "") throw refuse(`"${key}" is required and must not be blank`);
  }
  const faults = Object.entries(properties).filter(([key, schema]) => key in args && !Value.Check(schema, args[key]));
  const invalid = (): SubagentError =>
    refuse(
      faults.map(([key, schema]) => `"${key}" must be ${expectation(schema)}, not ${shown(args[key])}`).join("; "),
    );
  // Pi would read `true` as a cap of one dollar, or a time limit of one millisecond.
  if (faults.some(([key, schema]) => args[key] === true && Value.Check(schema, 1))) throw invalid();
  try {
    return faults.length === 0
      ? args
      : validateToolArguments(spec, { type: "toolCall", id: "", name: spec.name, arguments: args });
  } catch {
    throw invalid();
  }
}

function valueFor(schema: unknown): unknown {
  const [member] = listAt(schema, "anyOf");
  if (member) return valueFor(member);
  const type = String(field(schema, "type"));
  const least = { string: listAt(schema, "enum")[0] ?? "", array: [], boolean: false, null: null };
  return type === "object" ? standIn(schema) : type in least ? field(least, type) : 0;
}

/** The smallest object that fits a schema of plain types, for Pi to check in place of arguments that we check ourselves. */
export function standIn(schema: unknown): Record<string, unknown> {
  const required = listAt(schema, "required").map(String);
  return Object.fromEntries(required.map((name) => [name, valueFor(field(field(schema, "properties"), name))]));
}
