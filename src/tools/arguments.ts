import { validateToolArguments } from "@earendil-works/pi-ai";
import { Value } from "@sinclair/typebox/value";
import { expectation, shown } from "../shared/expectation.ts";
import { SubagentError } from "../tree/errors.ts";
import type { ToolSpec } from "../tree/ports.ts";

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
  const args = Object.fromEntries(given.filter(([, value]) => value !== "" && value !== null && value !== undefined));
  for (const key of required) {
    if (String(args[key] ?? "").trim() === "") throw refuse(`"${key}" is required and must not be blank`);
  }
  try {
    return validateToolArguments(spec, { type: "toolCall", id: "", name: spec.name, arguments: args });
  } catch {
    const faults = Object.entries(properties).filter(([key, schema]) => key in args && !Value.Check(schema, args[key]));
    throw refuse(
      faults.map(([key, schema]) => `"${key}" must be ${expectation(schema)}, not ${shown(args[key])}`).join("; "),
    );
  }
}
