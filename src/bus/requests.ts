/** From another extension's message to an order. */
import { type Static, type TObject, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { expectation, shown } from "../shared/expectation.ts";
import { THINKING_LEVELS } from "../shared/role-schema.ts";
import { field, isRecord, oneLine } from "../shared/text.ts";
import { ARGUMENTS } from "../tools/specs.ts";
import { quote, SubagentError } from "../tree/errors.ts";
import type { Order } from "../tree/handing-over.ts";
import type { ToolCall } from "../tree/session-port.ts";
import type { Spawn } from "../tree/spawning.ts";

const MAX_NAME = 60;

const { prompt, model, isolation } = ARGUMENTS.subagent.properties;
const REQUEST = Type.Object({ type: Type.String(), prompt });
const OPTIONS = Type.Partial(
  Type.Object({
    name: Type.String(),
    description: Type.String(),
    model,
    thinkingLevel: Type.Enum([...THINKING_LEVELS], { type: "string" }),
    maxTurns: Type.Integer({ minimum: 0 }),
    inheritContext: Type.Boolean(),
    isolation,
    cwd: Type.String(),
    // Either way the protocol's agents run in the background.
    isBackground: Type.Boolean(),
    run_in_background: Type.Boolean(),
  }),
);
/** Switches that we can honour only while they are off. */
const ONLY_OFF = ["bypassQueue", "isolated"];

export interface SpawnRequest {
  name: string;
  description: string | undefined;
  order: Order & Spawn;
  signal: AbortSignal | undefined;
}

const invalid = (message: string): SubagentError => new SubagentError("INVALID_ARGUMENT", message);

function check<Schema extends TObject>(schema: Schema, given: unknown): asserts given is Static<Schema> {
  for (const [key, wanted] of Object.entries(schema.properties)) {
    const value = field(given, key);
    if (value !== undefined && !Value.Check(wanted, value))
      throw invalid(`"${key}" must be ${expectation(wanted)}, not ${shown(value)}.`);
  }
}

export function requiredText(request: unknown, key: string): string {
  const value = field(request, key);
  if (typeof value !== "string" || value.trim() === "") throw invalid(`"${key}" must be a string that is not blank.`);
  return value;
}

/** A client may send one of Pi's model objects. */
function modelText(value: unknown): unknown {
  const [provider, id] = [field(value, "provider"), field(value, "id")];
  return typeof provider === "string" && typeof id === "string" ? `${provider}/${id}` : value;
}

function optionsIn(request: unknown): Static<typeof OPTIONS> & Pick<SpawnRequest, "signal"> {
  const raw = field(request, "options") ?? {};
  if (!isRecord(raw)) throw invalid(`"options" must be an object.`);
  const isSet = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && value !== null && !(value === false && ONLY_OFF.includes(key));
  const { signal, ...given } = Object.fromEntries(Object.entries(raw).filter(isSet));
  const known = [...Object.keys(OPTIONS.properties), "signal"];
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown !== undefined)
    throw invalid(`pi-subagent-tree cannot honour the option ${quote(unknown)}. It takes ${known.join(", ")}.`);
  if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalid(`"signal" must be an AbortSignal.`);
  const options: unknown = { ...given, model: modelText(given.model) };
  check(OPTIONS, options);
  return { ...options, signal };
}

export function spawnRequest(request: unknown, root: Omit<ToolCall, "tool" | "args">): SpawnRequest {
  for (const key of REQUEST.required) requiredText(request, key);
  check(REQUEST, request);
  const { name, description, signal, ...options } = optionsIn(request);
  return {
    name: [name, description, request.type].map((text) => oneLine(text ?? "", MAX_NAME)).find(Boolean) ?? "agent",
    description,
    signal,
    order: {
      prompt: request.prompt,
      agentType: request.type.trim(),
      cwd: options.cwd,
      model: options.model?.trim() || undefined,
      thinking: options.thinkingLevel,
      maxTurns: options.maxTurns || undefined,
      isolation: options.isolation,
      fork: options.inheritContext ? root.conversation : undefined,
      parent: { model: root.model, thinking: root.thinking },
    },
  };
}
