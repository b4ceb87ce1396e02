// Reads TypeScript by its syntax tree, so that a comment, an import or a call never counts as a declaration.
import { parseAst } from "vitest/node";
import { filesIn, read } from "./files.ts";

function parse(root, file, problems) {
  const text = read(root, file);
  const lineOf = (offset) => text.slice(0, offset).split("\n").length;
  try {
    return { body: parseAst(text, { lang: "ts" }).body, lineOf };
  } catch (error) {
    problems.push(`${file}: ${error.message}`);
    return { body: [], lineOf };
  }
}

/** The properties of an object literal, also behind `as const` or `satisfies`. */
function propertiesOf(node) {
  if (node?.type === "ObjectExpression") return node.properties;
  return node?.type.startsWith("TS") ? propertiesOf(node.expression) : [];
}

/** From name to first and last line, for what a file declares at its top level, and in those classes and objects. */
export function symbolsOf(root, file, problems) {
  const { body, lineOf } = parse(root, file, problems);
  const declared = body.map((node) => node.declaration ?? node).flatMap((node) => node.declarations ?? node);
  const members = declared.flatMap((node) => (node.type === "ClassDeclaration" ? node.body.body : []));
  const symbols = new Map();
  for (const node of [...declared, ...members, ...declared.flatMap(({ init }) => propertiesOf(init))]) {
    const key = node.id ?? node.key;
    const name = key?.type === "PrivateIdentifier" ? `#${key.name}` : (key?.name ?? key?.value);
    if (name && !symbols.has(name)) symbols.set(name, { line: lineOf(key.start), lastLine: lineOf(node.end) });
  }
  return symbols;
}

/** `test.each(rows)` gives test, each. */
function chain(node) {
  if (node.type === "MemberExpression") return [...chain(node.object), node.property.name];
  const inner = node.callee ?? node.tag;
  return inner ? chain(inner) : [node.name];
}

function titlesIn(node) {
  if (typeof node !== "object" || node === null) return [];
  const names = node.type === "CallExpression" ? chain(node.callee) : [];
  const isTest = ["test", "it", "describe"].includes(names[0]);
  if (isTest && names.some((name) => name === "skip" || name === "todo")) return [];
  const first = isTest ? node.arguments[0] : undefined;
  const name = first?.quasis?.map(({ value }) => value.cooked).join("…") ?? first?.value;
  return [...(typeof name === "string" ? [{ name, at: first }] : []), ...Object.values(node).flatMap(titlesIn)];
}

/** The titles of the unit and integration tests and their groups, except those that are skipped. */
export function readTests(root, problems) {
  const files = filesIn(root, "test", ".test.ts").filter((file) => /^test\/(integration\/|[^/]+$)/.test(file));
  return files.flatMap((file) => {
    const real = file.startsWith("test/integration/");
    const { body, lineOf } = parse(root, file, problems);
    return titlesIn(body).map(({ name, at }) => {
      return { name, file, line: lineOf(at.start), real, fake: !real, isExtra: name.includes("@extra") };
    });
  });
}
