/** Checks a caller's JSON Schema, and results against it. Unlike Pi's own check of arguments, it coerces nothing. */
import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { ADVICE } from "../model/advice.ts";
import { messageOf, SubagentError } from "../model/errors.ts";
import type { OutputSchema } from "../model/task.ts";
import { oneLine } from "../shared/text.ts";

const MAX_BYTES = 64 * 1024;
const MAX_FAULTS = 5;
const MAX_REMEMBERED = 16;

/** As the standard says, unknown keywords and `format` are annotations. */
const OPTIONS: Options = { strict: false, allErrors: true, validateFormats: false, logger: false };

type FaultIn = (value: unknown) => string | undefined;

/** A fan-out gives one schema to many tasks. */
const compiled = new Map<string, FaultIn>();

function described(errors: ErrorObject[] | null | undefined): string {
  const faults = (errors ?? []).map(({ instancePath, message, params }) => {
    const detail = params.allowedValues ?? params.additionalProperty;
    return oneLine(`${instancePath || "it"} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`);
  });
  return [...new Set(faults)].slice(0, MAX_FAULTS).join("; ");
}

function compile({ $schema, $async: _, ...schema }: OutputSchema): FaultIn {
  // Each has an instance of its own, so that two schemas may use one `$id`.
  const ajv = /draft-0\d/.test(String($schema)) ? new Ajv(OPTIONS) : new Ajv2020(OPTIONS);
  if (!ajv.validateSchema(schema)) throw new Error(described(ajv.errors));
  if (schema.type !== "object")
    throw new Error(`its "type" must be "object"; put a list or a single value in a property`);
  const fits = ajv.compile(schema);
  return (value) => (fits(value) ? undefined : described(fits.errors));
}

/** Throws INVALID_ARGUMENT. The function returns what is wrong with a value, if anything. */
export function compileSchema(schema: OutputSchema): FaultIn {
  const text = JSON.stringify(schema);
  try {
    if (Buffer.byteLength(text) > MAX_BYTES) throw new Error("it is larger than 64 KB");
    const faultIn = compiled.get(text) ?? compile(schema);
    if (compiled.size >= MAX_REMEMBERED) compiled.clear();
    compiled.set(text, faultIn);
    return faultIn;
  } catch (error) {
    const cause =
      error instanceof Ajv.MissingRefError
        ? `the $ref ${oneLine(error.missingRef)} is not in the schema itself, and nothing is fetched`
        : oneLine(messageOf(error), 1_000);
    throw new SubagentError("INVALID_ARGUMENT", `The output schema cannot be used: ${cause}. ${ADVICE.correctIt}`);
  }
}
