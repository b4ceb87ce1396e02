import { readdirSync, readFileSync } from "node:fs";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { roleAllows } from "../src/model/role.ts";
import { flatText } from "../src/roles/frontmatter.ts";
import { readRoleFile } from "../src/roles/role-file.ts";

const TOOLS = ["read", "write", "edit", "bash", "grep", "find", "ls"];
const options = { seed: 1, numRuns: 3000 };

/** The role, or undefined for a refusal. Anything but a plain Error is a crash of the reader. */
function load(content) {
  try {
    return readRoleFile("role", { source: "/roles/role.md", home: "/home" }, content).role;
  } catch (error) {
    expect(error.constructor).toBe(Error);
    return undefined;
  }
}

const cased = (word) =>
  fc.constantFrom(
    word,
    word.toUpperCase(),
    word[0].toUpperCase() + word.slice(1),
    ` ${word}\u00a0`,
    `"${word}"`,
    `\u200b${word}`,
  );
const fragment = fc.constantFrom(
  ..."- --- : # & * ! | > [ ] { } ' \" , ? << ... 代码 &a *a a b: true null".split(" "),
  " ",
  "\n",
  "\n  ",
  "\t",
);
const noise = fc
  .array(fc.oneof(fragment, fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 6 })
  .map((parts) => parts.join(""));
const otherLine = fc
  .tuple(fc.constantFrom("description: ", "color: ", "name: ", "# ", ""), noise)
  .map((parts) => parts.join(""));

const LAYOUTS = [
  (names) => ` ${names.join(", ")}`,
  (names) => names.join("，"),
  (names) => ` ${names.join(" ")} # a comment`,
  (names) => ` [${names.join(",")}]`,
  (names) => names.map((name) => `\n  - ${name}`).join(""),
  (names) => names.map((name) => `\n- ${name}`).join(""),
  (names) => names.map((name) => `\n  -${name}`).join(""),
  (names) => names.map((name) => `\n  ${name}: true`).join(""),
];

/** A file whose author wrote one tool list, among other lines that may be anything. */
const fileWith = (keys) =>
  fc.subarray(TOOLS, { minLength: 1 }).chain((tools) =>
    fc
      .record({
        key: fc.constantFrom(...keys).chain(cased),
        names: fc.tuple(...tools.map(cased)),
        layout: fc.constantFrom(...LAYOUTS),
        before: fc.array(otherLine, { maxLength: 2 }),
        after: fc.array(otherLine, { maxLength: 2 }),
        eol: fc.constantFrom("\n", "\r\n"),
      })
      .map(({ key, names, layout, before, after, eol }) => {
        const lines = ["---", ...before, `${key.trim()}:${layout(names)}`, ...after, "---", "The prompt."];
        const mentionsMore = after.some((line) => /\*/.test(line));
        return { tools, mentionsMore, content: lines.join("\n").replaceAll("\n", eol) };
      }),
  );

async function holds(keys, allowed) {
  let loaded = 0;
  await fc.assert(
    fc.property(fileWith(keys), (file) => {
      const role = load(file.content);
      if (!role) return;
      loaded++;
      expect(TOOLS.filter((tool) => roleAllows(role, tool) && !allowed(file, tool))).toEqual([]);
    }),
    options,
  );
  // Refusing everything would pass too.
  expect(loaded).toBeGreaterThan(options.numRuns / 10);
}

test("no frontmatter widens an allow list", async () => {
  await holds(["tools", "allowed-tools"], ({ tools, mentionsMore }, tool) => mentionsMore || tools.includes(tool));
});

test("no frontmatter loses an entry of a deny list", async () => {
  await holds(
    ["disallowedTools", "disallowed_tools", "deny-tools", "excludeTools"],
    ({ tools }, tool) => !tools.includes(tool),
  );
});

test("any frontmatter loads or is refused", async () => {
  const line = fc.tuple(
    fc.constantFrom("tools: ", "extensions: ", "maxTurns: ", "thinking: ", "readonly: ", "model: ", ""),
    noise,
  );
  await fc.assert(
    fc.property(fc.array(line), (lines) => void load(`---\n${lines.map((parts) => parts.join("")).join("\n")}\n---\n`)),
    options,
  );
});

test.each(["[", "{a: ", "- ", "a", " ", '"', "\\", "*a ", "\n", "a: b\n", "-", "\n "])(
  "a long run of %j ends",
  (unit) => {
    const run = unit.repeat(15_000 / unit.length);
    for (const start of ["tools: ", "description: ", 'description: "', "x:\n  ", ""])
      load(`---\n${start}${run}x\n---\n`);
    load(unit.repeat(250_000 / unit.length));
  },
);

test("a frontmatter that is read without the YAML parser is read as YAML reads it", () => {
  const word = fc.constantFrom(
    "read",
    "True",
    "false",
    "null",
    "+ls",
    "it's",
    ";",
    "no",
    "e3",
    "a,b",
    "x/y",
    "*",
    "-",
    ".",
    " ",
    "\\n",
    '\\"',
    "\\",
  );
  const text = fc.array(fc.oneof(word, word, noise), { maxLength: 4 }).map((parts) => parts.join(""));
  const value = fc.oneof(
    text,
    text.map((inner) => `"${inner}"`),
    fc.array(word, { maxLength: 3 }).map((words) => `[${words.join(", ")}]`),
  );
  const line = fc.tuple(fc.constantFrom("tools", "max-turns", "True", "name"), value).map((parts) => parts.join(": "));
  let compared = 0;
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 2 }), (lines) => {
    const flat = flatText(lines);
    if (!flat) return;
    compared++;
    expect(flat).toEqual(parseFrontmatter(`---\n${lines.join("\n")}\n---`).frontmatter);
  });
  fc.assert(property, options);
  expect(compared).toBeGreaterThan(100);
});

test.each(readdirSync("agents"))("the built-in %s needs no YAML parser", (name) => {
  const text = readFileSync(`agents/${name}`, "utf8");
  expect(flatText(text.split("---")[1].trim().split("\n"))).toEqual(parseFrontmatter(text).frontmatter);
});
