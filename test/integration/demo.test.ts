import { execFile } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterEach, beforeEach, expect, test } from "vitest";
import { REPOSITORY } from "../support/sandbox.ts";

let scratch = "";

beforeEach(() => {
  scratch = fs.mkdtempSync(join(tmpdir(), "pst-demo-"));
  fs.mkdirSync(join(scratch, "tmp"));
});

afterEach(() => fs.rmSync(scratch, { recursive: true, force: true }));

/** Rejects unless the demo exits 0. It skips the launcher, which might reinstall node_modules under other tests. */
async function runDemo(...args) {
  const { PATH, PI_UNDER_TEST } = process.env;
  const env = { PATH, PI_UNDER_TEST, HOME: scratch, TMPDIR: join(scratch, "tmp") };
  const { stdout } = await promisify(execFile)(process.execPath, ["demo/main.ts", ...args], { cwd: REPOSITORY, env });
  return stdout;
}

test("the piped demo says it is scripted, prints three reports and a follow-up, lands a reviewed change and one that builds on it, and leaves nothing behind", async () => {
  const output = await runDemo();

  expect(output).toContain("The model in this demo is scripted");
  expect(output).toContain("**mapper**: 5 functions in 3 files");
  expect(output).toContain("**todos**: 3 TODO comments");
  expect(output).toContain("**tester**: 7 checks passed and 1 failed:\n- discount of 10%: expected 180, got 190");
  expect(output).toContain("**mapper, in a follow-up**: `discount` is at src/prices.js:8");
  expect(output).toMatch(/\*\*percent\*\*: Take a percentage[^*]*8 checks passed and 0 failed/);
  expect(output).toMatch(/\*\*reviewer\*\*: .*below zero[\s\S]*\*\*reviewer\*\*: I found no defect/);
  expect(output).toMatch(/\[G\] Add a receipt line for a sale\s+src\/receipt.js .*\n 1 file/);
  expect(output).toMatch(/\[G\] Take a percentage off in discounts\s+src\/prices.js .*\n 1 file/);
  expect(output).toMatch(/\$ git branch\n\* main\n\n\$ git worktree list\n.*\[main\]\n$/);
  expect(fs.readdirSync(scratch, { recursive: true })).toEqual(["tmp"]);
});

test("the demo's findings come from the project's files @extra", async () => {
  const project = join(scratch, "project");
  fs.cpSync(join(REPOSITORY, "demo/project"), project, { recursive: true });
  fs.writeFileSync(join(project, "src/basket.js"), "// TODO: start again\nexport function add() {\n  return [];\n}\n");
  fs.appendFileSync(join(project, "src/basket.js"), "export function total() {\n  return 0;\n}\n");

  // The hook that runs the checks then refuses the merge.
  const { stdout: output } = await runDemo(project).catch((error) => error);

  expect(output).toContain("src/basket.js:1: start again");
  expect(output).toContain("5 checks passed and 3 failed");
  expect(output).toContain("**mapper, in a follow-up**: `add` is at src/basket.js:2");
});
