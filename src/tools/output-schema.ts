/** Checks a caller's JSON Schema, and results against it. Unlike Pi's own check of arguments, it coerces nothing. */
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import Draft04 from "ajv-draft-04";
import traverse from "json-schema-traverse";
import { RE2JS } from "re2js";
import { ADVICE, messageOf, SubagentError } from "../model/errors.ts";
import type { OutputSchema } from "../model/task.ts";
import { ranOutOfTime, runFor } from "../shared/async.ts";
import { atPointer, isTooDeep, keysOf, parsedIfJson, TOO_DEEP } from "../shared/json.ts";
import { oneLine } from "../shared/text.ts";
import type { Judged } from "../tree/ports.ts";
import { allowsObject } from "./outline.ts";

const MAX_BYTES = 64 * 1024;
const MAX_FAULTS = 5;
const MAX_REMEMBERED = 16;
const MAX_CHECK_MS = 1_000;

/** Newest first. Generators name the wrong draft or none, so a schema is read in the first that it is valid in. */
const DRAFTS = [Ajv2020, Ajv2019, Ajv, Draft04.default];

/** RE2 takes linear time, but has no lookahead, which zod and pydantic use. Those patterns rely on `MAX_CHECK_MS`. */
function matcherOf(pattern: string): { test(text: string): boolean } {
  try {
    const linear = RE2JS.compile(RE2JS.translateRegExp(pattern));
    // Ajv tells patterns apart by their text.
    return Object.assign({ test: (text: string) => linear.test(text) }, { toString: () => `RE2 ${pattern}` });
  } catch {
    try {
      return new RegExp(pattern, "u");
    } catch {
      return new RegExp(pattern);
    }
  }
}

/** As the standard says, unknown keywords and `format` are annotations. */
const OPTIONS: Options = { strict: false, allErrors: true, ownProperties: true, validateFormats: false, logger: false };

/** In binary, 19.99 / 0.01 is a hair short of a whole number. */
function isMultiple(step: number, value: number): boolean {
  const times = value / step;
  return Math.abs(times - Math.round(times)) <= Math.abs(times) * 4 * Number.EPSILON;
}

/** Ajv takes OpenAPI's `nullable` only beside `type`. The keywords that refuse null become one half of a union. */
function withoutNullable(original: OutputSchema): OutputSchema {
  const schema = structuredClone(original);
  const post = (node: OutputSchema): void => {
    const isNullable = node.nullable === true;
    if (typeof node.nullable === "boolean") delete node.nullable;
    if (!isNullable) return;
    const moved = ["type", "enum", "const", "$ref", "allOf", "anyOf", "oneOf", "not"].filter((key) => key in node);
    const anyOf = [Object.fromEntries(moved.map((key) => [key, node[key]])), { type: "null" }];
    for (const key of moved) delete node[key];
    node.anyOf = anyOf;
  };
  traverse(schema, { allKeys: true, cb: { post } });
  return schema;
}

function described(errors: ErrorObject[]): string {
  const faults = errors.slice(0, 100).map(({ instancePath, message, params }) => {
    const detail = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
    return oneLine(`${instancePath || "it"} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`);
  });
  return [...new Set(faults)].slice(0, MAX_FAULTS).join("; ");
}

function compile({ $schema: _draft, $async: _async, ...schema }: OutputSchema): ValidateFunction {
  const faults: ErrorObject[][] = [];
  for (const Draft of DRAFTS) {
    // Each has an instance of its own, so that two schemas may use one `$id`.
    const regExp = Object.assign(matcherOf.bind(null), { code: "matcherOf" });
    const ajv = new Draft({ ...OPTIONS, code: { regExp } });
    if (!ajv.validateSchema(schema)) {
      faults.push(ajv.errors ?? []);
      continue;
    }
    if (!allowsObject(schema))
      throw new Error(`its "type" must be "object"; put a list or a single value in a property`);
    ajv.removeKeyword("id").removeKeyword("multipleOf");
    const error = { message: ({ schema: step }: { schema: unknown }) => `must be a multiple of ${step}` };
    ajv.addKeyword({ keyword: "multipleOf", type: "number", validate: isMultiple, errors: false, error });
    return ajv.compile(withoutNullable(schema));
  }
  throw new Error(described(faults.toSorted((a, b) => a.length - b.length)[0] ?? []));
}

/** The places that hold text although nothing there takes text. One that takes text has a fault such as `pattern`. */
function placesOfMisplacedText(errors: ErrorObject[]): string[] {
  const isOfKind = ({ keyword }: ErrorObject): boolean => ["type", "anyOf", "oneOf", "enum", "const"].includes(keyword);
  const places = [...Map.groupBy(errors, ({ instancePath }) => instancePath)];
  return places.flatMap(([place, faults]) => (faults.every(isOfKind) ? place : []));
}

/** JSON text in `given` is replaced in place. */
function judge(fits: ValidateFunction, given: unknown): Judged {
  const holder = { value: given };
  for (;;) {
    if (isTooDeep(holder.value)) return { fault: `it is ${TOO_DEEP}` };
    if (fits(holder.value)) return { output: Object(holder.value) };
    const errors = fits.errors ?? [];
    const read = placesOfMisplacedText(errors).filter((place) => {
      const [text, path] = [atPointer(holder.value, place), `/value${place}`];
      const value = parsedIfJson(text);
      const parent = Object(atPointer(holder, path.slice(0, path.lastIndexOf("/"))));
      return value !== text && value instanceof Object && Reflect.set(parent, keysOf(path).at(-1) ?? "", value);
    });
    if (read.length === 0) return { fault: described(errors) };
  }
}

function judgeInTime(fits: ValidateFunction, value: unknown): Judged {
  try {
    return runFor(MAX_CHECK_MS, () => judge(fits, value));
  } catch (error) {
    if (ranOutOfTime(error))
      return { fault: "checking it took too long, as happens when text misses a pattern or unions nest deeply" };
    throw new Error(causeOf(error));
  }
}

function causeOf(error: unknown): string {
  if (error instanceof RangeError) return "the schema refers to itself without end";
  if (!(error instanceof Ajv.MissingRefError)) return oneLine(messageOf(error), 1_000);
  return `the $ref ${oneLine(error.missingRef)} is not in the schema itself, and nothing is fetched`;
}

/** A fan-out gives one schema to many tasks. */
const compiled = new Map<string, ValidateFunction>();

/** Throws INVALID_ARGUMENT. */
export function compileSchema(schema: OutputSchema): (value: unknown) => Judged {
  try {
    if (isTooDeep(schema)) throw new Error(`it is ${TOO_DEEP}`);
    const text = JSON.stringify(schema);
    if (Buffer.byteLength(text) > MAX_BYTES) throw new Error("it is larger than 64 KB");
    const fits = compiled.get(text) ?? compile(schema);
    // An endless reference at the root shows on any value.
    if (!compiled.has(text)) judgeInTime(fits, {});
    if (compiled.size >= MAX_REMEMBERED) compiled.clear();
    compiled.set(text, fits);
    return (value) => judgeInTime(fits, value);
  } catch (error) {
    const message = `The output schema cannot be used: ${causeOf(error)}. ${ADVICE.correctIt}`;
    throw new SubagentError("INVALID_ARGUMENT", message);
  }
}
