/** Some IDs ask for a limit to be documented, because no code can remove it. */
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "./support/sandbox.ts";

const page = (file) => fs.readFileSync(join(REPOSITORY, file), "utf8");

test("D01.4: the README says that an older extension's agents cannot be continued", () => {
  expect(page("README.md")).toMatch(/older .* cannot be continued/);
});

test("D02.3: the docs say that a second Pi can write a child's history", () => {
  expect(page("docs/storage.md")).toMatch(/history from a second Pi is not guarded/);
});

test("R03.3: the docs say that a root's missing file looks like an empty tree", () => {
  expect(page("docs/storage.md")).toMatch(/root's parent file was deleted .* no agents/);
});
