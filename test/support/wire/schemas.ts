/** What the APIs demand of a tool's schema. The rules are from their documentation and their error messages. */
import { Ajv2020 } from "ajv/dist/2020.js";
import traverse from "json-schema-traverse";

const ajv = new Ajv2020({ strict: false });

function nodesOf(schema) {
  const nodes = [];
  traverse(schema, (node) => nodes.push(node));
  return nodes;
}

const targetOf = (schema, ref) =>
  ref
    .split("/")
    .slice(1)
    .reduce((node, key) => node?.[key], schema);

/** Whether a value would have to hold itself for ever. */
function requiresItself(schema, node = schema, above = []) {
  if (above.includes(node)) return true;
  const required = (node.required ?? []).map((key) => node.properties?.[key]);
  const below = [...required, node.items, node.$ref && targetOf(schema, node.$ref)];
  return below.some((part) => part && requiresItself(schema, part, [...above, node]));
}

const EVERY_API = {
  "a schema's root must be an object": (schema) => schema.type !== "object",
  "each $ref must name a part of its schema": (schema) =>
    nodesOf(schema).some(({ $ref }) => $ref && !targetOf(schema, $ref)),
};

const NO_ROOT_UNION = {
  "a schema's root may have no anyOf, oneOf, allOf, enum or not": (schema) =>
    ["anyOf", "oneOf", "allOf", "enum", "not"].some((key) => key in schema),
};

export const ANTHROPIC_SCHEMAS = {
  ...EVERY_API,
  ...NO_ROOT_UNION,
  "a schema that names no draft must be valid in 2020-12": (schema) => !schema.$schema && !ajv.validateSchema(schema),
  "an argument's name must be plain": ({ properties = {} }) =>
    Object.keys(properties).some((key) => !/^[\w.-]{1,64}$/.test(key)),
};

export const OPENAI_SCHEMAS = {
  ...EVERY_API,
  ...NO_ROOT_UNION,
  "a list's schema needs items, as one schema": (schema) =>
    nodesOf(schema).some(({ type, items }) => type === "array" && (items === undefined || Array.isArray(items))),
};

export const GOOGLE_SCHEMAS = {
  ...EVERY_API,
  "a $ref may stand only beside a description or a default": (schema) =>
    nodesOf(schema).some(({ $ref, description: _text, default: _value, ...rest }) => $ref && Object.keys(rest)[0]),
  "a cycle may not go through required properties": (schema) => requiresItself(schema),
};
