import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { roleAllows } from "../src/model/role.ts";
import { splitRoleFile } from "../src/roles/frontmatter.ts";
import { readRoleFile } from "../src/roles/role-file.ts";

const TOOLS = ["read", "write", "edit", "bash", "grep", "find", "ls"];
const options = { seed: 1, numRuns: 3000 };

/** The role, or undefined for a refusal. Anything but a plain Error is a crash of the reader. */
function load(content) {
  try {
    return readRoleFile("role", { source: "/roles/role.md", home: "/home", isOwn: true }, content).role;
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

test.each([
  "verify: False\nmaxCost: 1e-2\nmaxTurns: 3 # few\nmodel: NULL\nthinking: ~",
  "tools: &mine [read, grep]\nskills: *mine",
  "description: |\n  Two\n  lines\ncolor: red",
  'description: "One\n  line"\n"tools": read',
  "model: large\n# A comment\n\nskills:\n# Another\n- tidy\n- sweep",
  "  tools: read\n  model: large",
])("%j, which is valid YAML, is read as YAML reads it", (yaml) => {
  const text = `---\n${yaml}\n---`;
  expect(Object.fromEntries(splitRoleFile(text).entries)).toEqual(parseFrontmatter(text).frontmatter);
});
