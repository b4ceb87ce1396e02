// Writes, beside each unit test file in the copy, which mutants its tests reached.
import { writeFileSync } from "node:fs";
import { afterAll, expect } from "vitest";

const { testPath } = expect.getState();
afterAll(() => writeFileSync(`${testPath}.hits`, JSON.stringify(globalThis.__stryker__?.mutantCoverage?.static ?? {})));
