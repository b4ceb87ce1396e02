import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { main } from "../scripts/trace/main.ts";

const [IDS, PAGE, GUIDE] = ["docs/specs/ids.md", "docs/specs/trace.md", "docs/guide.md"];
const [FEATURE, SOURCE, TEST] = ["features/box.feature", "src/box.ts", "test/integration/box.test.ts"];

const FIXTURE = {
  [IDS]: `## Boxes
| ID | Proof | Requirement | Source |
|---|---|---|---|
| B01 | fake | It opens. | \`box.ts#Box\`, \`box.ts#open\` |
| B02 | real | It shuts. | \`box.ts#shut\` |
| B03 | real | It locks. | \`box.ts#lock\` |
`,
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
  [SOURCE]: "export class Box {\n  open(): void {}\n  #shut(): void {}\n}\nexport const lock = () => 1;\n",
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

test("a sound project passes, and its page links to lines", () => {
  expect(problems("--check")).toEqual([]);
  expect(read(PAGE)).toContain("Scenario, fakes: [Opening](../../features/box.feature#L5)");
  expect(read(PAGE)).toContain("Scenario, real Pi: [Shutting \\<how\\>](../../features/box.feature#L8)");
  expect(read(PAGE)).toContain("Test, real Pi: [B03: it locks %s](../../test/integration/box.test.ts#L1)");
  expect(read(PAGE)).toContain("Source: [#shut](../../src/box.ts#L3)");
});

test("one ID is printed in any letter case, and an unknown one is an error", () => {
  expect(main(root, ["b02"]).output).toMatch(/^B02 \(real\): It shuts\..*box\.feature:8.*src\/box\.ts:3$/s);
  expect(problems("B99")).toEqual([expect.stringContaining('There is no ID "B99"')]);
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
  ["trace.md is stale", SOURCE, "export", "\nexport"],
])("--check reports: %s", (message, file, from, to) => {
  edit(file, from, to);
  expect(problems("--check").join("\n")).toContain(message);
});
