/**
 * A caller's JSON Schema, reduced to the keywords that every provider takes as a tool's arguments: types, properties,
 * items, unions and choices of text, with each `$ref` written out. Providers refuse or drop much of the rest.
 */
import { isDeepStrictEqual } from "node:util";
import type { OutputSchema } from "../model/task.ts";
import { atPointer, isRecord, listAt } from "../shared/json.ts";

/** Empty for a value that can be anything. */
interface Outline {
  type?: string;
  description?: string;
  enum?: string[];
  anyOf?: Outline[];
  properties?: Record<string, Outline>;
  required?: string[];
  additionalProperties?: false | Outline;
  items?: Outline;
}

/** Writing out references can double the size at each level, so the outline stops at these. */
const MAX = { depth: 24, characters: 32_000 };
const CHARACTERS_PER_NODE = 20;

/** Anthropic refuses any other name. */
const PLAIN_NAME = /^[\w.-]{1,64}$/;

const isOpen = ({ type, anyOf }: Outline): boolean => !type && !anyOf;

function unionOf(outlines: Outline[]): Outline {
  const members = outlines.flatMap((outline) => outline.anyOf ?? outline);
  const anyOf = [...new Map(members.map((member) => [JSON.stringify(member), member])).values()];
  if (anyOf.some(isOpen)) return {};
  return anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? {});
}

/** One object with the properties of them all. It requires what `some` or `every` one of them requires. */
function mergedObject(objects: Outline[], requiredBy: "some" | "every"): Outline | undefined {
  if (objects.length < 2) return objects[0];
  const entries = objects.flatMap(({ properties = {} }) => Object.entries(properties));
  const byName = [...Map.groupBy(entries, ([name]) => name)];
  return {
    type: "object",
    properties: Object.fromEntries(byName.map(([name, same]) => [name, unionOf(same.map(([, outline]) => outline))])),
    required: byName.map(([name]) => name).filter((name) => objects[requiredBy]((it) => it.required?.includes(name))),
  };
}

function asObject(outline: Outline): Outline | undefined {
  const objects = (outline.anyOf ?? [outline]).filter(({ type }) => type === "object");
  return mergedObject(objects, "every");
}

function objectOutline(node: OutputSchema, below: (node: unknown) => Outline): Outline {
  const all = Object.entries(isRecord(node.properties) ? node.properties : {});
  const named = all.filter(([name]) => PLAIN_NAME.test(name));
  const required = named.map(([name]) => name).filter((name) => listAt(node, "required").includes(name));
  const others = named.length === all.length && !node.patternProperties ? node.additionalProperties : undefined;
  return {
    type: "object",
    properties: Object.fromEntries(named.map(([name, property]) => [name, below(property)])),
    ...(required.length > 0 && { required }),
    ...(others === false
      ? { additionalProperties: false }
      : isRecord(others) && { additionalProperties: below(others) }),
  };
}

/** What a node says itself, apart from its references and unions. */
function ownOutline(node: OutputSchema, below: (node: unknown) => Outline): Outline {
  const choices = "const" in node ? [node.const] : listAt(node, "enum");
  const texts = choices.filter((choice) => typeof choice === "string");
  if (texts.length > 0 && texts.length === choices.length) return { type: "string", enum: texts };
  const types = [node.type ?? (node.properties ? "object" : [])].flat().map(String);
  const items = [node.prefixItems, node.items, node.additionalItems].flat().filter(isRecord);
  const ofType = (type: string): Outline =>
    type === "object"
      ? objectOutline(node, below)
      : type === "array"
        ? { type, items: unionOf(items.map(below)) }
        : { type };
  return unionOf(types.map(ofType));
}

function outlineOf(schema: OutputSchema): Outline {
  let left = MAX.characters;
  const visit = (node: unknown, above: unknown[]): Outline => {
    if (!isRecord(node)) return {};
    if (left < 0 || above.length > MAX.depth || above.includes(node))
      return node.type === "object" ? { type: "object" } : {};
    left -= CHARACTERS_PER_NODE + JSON.stringify([node.description, node.enum, node.const]).length;
    const below = (part: unknown): Outline => visit(part, [...above, node]);
    const target = String(node.$ref).startsWith("#") ? atPointer(schema, String(node.$ref).slice(1)) : undefined;
    const parts = [
      ownOutline(node, below),
      ...[target, ...listAt(node, "allOf")].map(below),
      ...["anyOf", "oneOf"].map((key) => unionOf(listAt(node, key).map(below))),
    ].filter((part) => !isOpen(part));
    const objects = parts.length > 1 ? parts.flatMap((part) => asObject(part) ?? []) : [];
    const outline = mergedObject(objects, "some") ?? parts[0] ?? {};
    return {
      ...(node.nullable === true ? unionOf([outline, { type: "null" }]) : outline),
      ...(typeof node.description === "string" && { description: node.description }),
    };
  };
  return visit(schema, []);
}

export function allowsObject(schema: OutputSchema): boolean {
  const outline = outlineOf(schema);
  return isOpen(outline) ? ["$ref", "allOf", "anyOf", "oneOf"].some((key) => key in schema) : !!asObject(outline);
}

/** `isWhole` says that the outline leaves nothing out. */
export function argumentsFor(schema: OutputSchema): { outline: Outline; isWhole: boolean } {
  // On Anthropic, Pi sends only a root's properties and which of them are required.
  const { properties = {}, required } = asObject(outlineOf(schema)) ?? {};
  const outline = { type: "object", properties, ...(required && { required }) };
  return { outline, isWhole: isDeepStrictEqual(outline, { properties: {}, ...schema }) };
}
