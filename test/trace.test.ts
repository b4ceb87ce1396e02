import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { main } from "../scripts/trace/main.ts";

const [IDS, PAGE, GUIDE] = ["docs/specs/ids.md", "docs/specs/trace.md", "docs/guide.md"];
const [FEATURE, SOURCE, TEST] = ["features/box.feature", "src/box.ts", "test/integration/box.test.ts"];
const [SOURCES, SIZES, UNIT] = ["docs/specs/sources.md", "features/sizes.feature", "test/box.test.ts"];

const FIXTURE = {
  [IDS]: `## Boxes
| Clause | Proof | Requirement | Enforced in |
|---|---|---|---|
| B01 | fake | It opens. | \`box.ts#Box\`, \`box.ts#open\` |
| B02 | real | It shuts. | \`box.ts#shut\` |
| B03 | real | It locks. | \`box.ts#lock\` |
| B05.1 | fake | It has a size. | \`box.ts#wide\`, \`/README.md\` |
| B05.2 | fake | It has a weight. | \`box.ts#SIZES\` |
`,
  [SOURCES]: `| ID | Note |
|---|---|
| X01 | Another table. |

| ID | Became | What changed |
|---|---|---|
| A01 | B01 | A clash. |
| A02 | retired | No more bags. |
| B02 | reversed | It stayed open. |
| B03 | B05 | Another clash. |
`,
  [SIZES]: "@B05\nFeature: Sizes\n  @B05.1\n  Scenario: Measuring\n    Given a box\n",
  [UNIT]: 'test("B05.2: it weighs", () => {});\n',
  "features/false-claims/lie.feature": "@wip\nFeature: Lies\n",
  [FEATURE]: `@tui
Feature: Boxes
  @B01 @B03
  Rule: Lids
    Scenario: Opening
      Given a box
  Rule: Hinges
    Scenario Outline: Shutting <how>
      Given a box
      @B02 @real @tui
      Examples:
        | how  |
        | hard |
`,
  [SOURCE]:
    "export class Box {\n  open(): void {}\n  #shut(): void {}\n}\nexport const lock = () => 1, SIZES = { wide: 2 } as const;\n",
  [TEST]: 'test.each([1])("B03: it locks %s", () => {});\n',
  [GUIDE]: "# The `lid`, again\n# The `lid`, again\n[up](#the-lid-again-1) [code](../src/box.ts#L5) `[no](link.md)`\n",
  "README.md": "[guide](docs/guide.md#the-lid-again) [web](https://example.com/)\n",
};

let root;
const read = (file) => readFileSync(join(root, file), "utf8");
const edit = (file, from, to) => writeFileSync(join(root, file), read(file).replace(from, to));
const problems = (...args) => main(root, args).problems;

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "pst-trace-"));
  for (const [file, text] of Object.entries(FIXTURE)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  main(root, []);
});
afterEach(() => rmSync(root, { recursive: true }));

test("a sound project passes, and its page links to files", () => {
  expect(problems("--check")).toEqual([]);
  expect(read(PAGE)).toContain("### B02\n\nB02 was reversed. It stayed open.");
  expect(read(PAGE)).toContain("[box.feature](../../features/box.feature): Shutting \\<how\\> *(real Pi)*");
  expect(read(PAGE)).toContain("[box.test.ts](../../test/integration/box.test.ts): B03: it locks %s");
  expect(read(PAGE)).toContain("[box.ts#wide](../../src/box.ts)<br>[/README.md](../../README.md)");
  expect(read(PAGE)).toContain('<a id="a02"></a>A02 was retired.');
});

test("the page stays current when lines move", () => {
  for (const file of [SOURCE, FEATURE, TEST, IDS]) edit(file, /^/, "\n");
  expect(problems("--check")).toEqual([]);
});

test.each([
  ["b05", /^B05 was called B03\..*B05\.1 \(fake\).*sizes\.feature:4.*B05\.2 \(fake\)/s],
  ["b05.2", /clash\.\n\nB05\.2 \(fake\).*Unit test.*test\/box\.test\.ts:1/s],
  ["a01", /^A01 was renamed to B01\. A clash\..*B01 was called A01.*B01 \(fake\)/s],
  ["A02", /^A02 was retired\. No more bags\.$/],
  ["B03", /^An older B03 was renamed to B05\. Another clash\.\n\nB03 \(real\)/],
])("%s is printed with what became of it", (name, expected) => {
  expect(main(root, [name])).toEqual({ output: expect.stringMatching(expected), problems: [] });
});

test("one ID is printed in any letter case, and an unknown one is an error", () => {
  expect(main(root, ["b02"]).output).toMatch(/B02 \(real\): It shuts\..*box\.feature:8.*src\/box\.ts:3$/s);
  expect(problems("B99")).toEqual([expect.stringContaining('There is no ID "B99"')]);
  expect(problems("B05.3")).toEqual([expect.stringContaining("B05 has B05.1, B05.2")]);
  expect(problems("--chek")).toEqual([expect.stringContaining("Usage")]);
});

test("a feature's tags reach its scenarios, and @fake @real counts for both", () => {
  edit(FEATURE, "@tui\nFeature", "@fake @real\nFeature");
  edit(TEST, "B03", "none");
  expect(problems()).toEqual([]);
});

test.each([
  ["B01 has no scenario", FEATURE, "@B01", ""],
  ["B03 has no scenario", FEATURE, "@B03", ""],
  ["B02 has no scenario", FEATURE, "| hard |", ""],
  ["B01 has no scenario that runs on the fakes", FEATURE, "@B01", "@B01 @real"],
  ["B02 has no @real scenario", FEATURE, "@real", ""],
  ["B03 has no real proof in the default run", TEST, "locks", "locks @extra"],
  ["B02 has no real proof in the default run", FEATURE, "@real", "@real @extra"],
  ["B03 has no @real scenario and no integration test", TEST, "B03", "B030"],
  ["B03 has no @real scenario and no integration test", TEST, "test.", "test.skip."],
  ["box.feature:1: unknown tag @wip", FEATURE, "@tui", "@wip"],
  ["box.feature:10: unknown tag @B04", FEATURE, "@B02", "@B02 @B04"],
  ["box.feature: Parser errors", FEATURE, "Feature:", "Faeture:"],
  ["there is no file src/bag.ts", IDS, "box.ts#lock", "bag.ts#lock"],
  ["src/box.ts declares no lock", SOURCE, "export const", "// export const"],
  ["ids.md:4: a row must read", IDS, "fake", "mock"],
  ["B02 is listed twice", IDS, "B03", "B02"],
  ["README.md: dead link docs/gone.md", "README.md", "guide.md", "gone.md"],
  ["README.md: dead anchor docs/guide.md#lid", "README.md", "the-lid-again", "lid"],
  ["guide.md: dead anchor ../src/box.ts#L6", GUIDE, "L5", "L6"],
  ["trace.md is stale", FEATURE, "Opening", "Lifting"],
  ["sizes.feature:4: @B05.1 needs @B05", SIZES, "@B05\n", "\n"],
  ["sizes.feature:4: @B05 needs the tag of one of its clauses", SIZES, "@B05.1", ""],
  ["box.feature:8: @B05 needs the tag of one of its clauses", FEATURE, "@B02", "@B02 @B05"],
  ["unknown tag @B05.3", SIZES, "@B05.1", "@B05.1 @B05.3"],
  ["unknown tag @B01.1", FEATURE, "@B01", "@B01 @B01.1"],
  ["B05.2 has no scenario that runs on the fakes and no unit test", UNIT, "B05.2", "B05.21"],
  ["B05.2 has no @real scenario and no integration test", IDS, "B05.2 | fake", "B05.2 | real"],
  ["B05.3 must be B05.2", IDS, "B05.2", "B05.3"],
  ["B01.1 must be B01", IDS, "B01", "B01.1"],
  ["there is no file GONE.md", IDS, "README", "GONE"],
  ["ids.md:6: a row must read", IDS, "box.ts#lock", "box.ts"],
  ["A01 became B09, which is not in", SOURCES, "B01", "B09"],
  ["B01 is retired, but is still in", SOURCES, "A02", "B01"],
  ["B09 is reversed, but is not in", SOURCES, "B02", "B09"],
  ["sources.md:8: a row must read", SOURCES, "retired", "gone"],
])("--check reports: %s", (message, file, from, to) => {
  edit(file, from, to);
  expect(problems("--check").join("\n")).toContain(message);
});
