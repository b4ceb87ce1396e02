import { validateToolArguments } from "@earendil-works/pi-ai";
import { Value } from "@sinclair/typebox/value";
import { expectation, shown } from "../shared/expectation.ts";
import { parsedIfJson } from "../shared/text.ts";
import { SubagentError } from "../tree/errors.ts";
import type { ToolSpec } from "../tree/session-port.ts";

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
    new SubagentError("INVALID_ARGUMENT", `${fault}. Correct it and call again.`);
  const given = Object.entries(typeof raw === "object" && raw !== null ? raw : {});

  for (const [key] of given) {
    if (Object.hasOwn(properties, key)) continue;
    if (key === "id") throw refuse(`Subagents have no "id": use "name"`);
    throw refuse(`Unknown argument ${shown(key)}; ${spec.name} takes ${Object.keys(properties).join(", ") || "none"}`);
  }
  const args = Object.fromEntries(given.filter(([key, value]) => !isNeutral(key, value)));
  // These two mean what they say, unless they come from a model that fills in every argument and never with null.
  const fillsAll = given.filter(([, value]) => value !== null).length === Object.keys(properties).length;
  if (fillsAll && Array.isArray(args.tools) && args.tools.length === 0) delete args.tools;
  if (fillsAll && args.max_cost === 0) delete args.max_cost;
  if (args.output_schema) args.output_schema = parsedIfJson(args.output_schema);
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
    return validateToolArguments(spec, { type: "toolCall", id: "", name: spec.name, arguments: args });
  } catch {
    throw invalid();
  }
}
