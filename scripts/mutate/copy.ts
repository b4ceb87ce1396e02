// Tests run in a copy of the checkout, so that no run can leave the source changed, however it ends.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { Instrumenter } from "@stryker-mutator/instrumenter";
import { isFile, read } from "../trace/files.ts";
import { isWithin } from "./targets.ts";

const SILENT = { debug() {}, info() {}, warn: console.warn, isDebugEnabled: () => false };

/** Makes a mutant throw once it loops without end. In a real Pi, nothing else would stop it. */
const HIT_LIMIT = "globalThis.__stryker__ ??= { hitCount: 0, hitLimit: 1e7 };\n";

/** Stryker's switch knows one mutant at a time. A worker may turn on several, through `isOn`. */
function withSwitch(code) {
  return HIT_LIMIT + code.replace("ns.activeMutant === id", "$& || ns.isOn?.(id)");
}

function copyCheckout(root) {
  fs.mkdirSync(join(root, ".stryker-tmp"), { recursive: true });
  const copy = fs.mkdtempSync(join(root, ".stryker-tmp/run-"));
  process.on("exit", () => fs.rmSync(copy, { recursive: true, force: true, maxRetries: 3 }));
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  for (const file of execFileSync("git", list, { cwd: root, encoding: "utf8" }).split("\0")) {
    if (isFile(root, file)) fs.cpSync(join(root, file), join(copy, file));
  }
  for (const installed of ["node_modules", "test/published/node_modules"]) {
    if (fs.existsSync(join(root, installed))) fs.symlinkSync(join(root, installed), join(copy, installed));
  }
  return copy;
}

/** Stryker counts lines from 0. */
function describe({ id, fileName: file, location: { start, end }, mutatorName, replacement }, source) {
  const lines = source.split("\n").slice(start.line, end.line + 1);
  const original = [...lines.slice(0, -1), lines.at(-1).slice(0, end.column)].join("\n").slice(start.column);
  const place = { file, line: start.line + 1, lastLine: end.line + 1, column: start.column, endColumn: end.column };
  return { id, ...place, mutatorName, original, replacement };
}

/** Stryker writes every mutant into the copy at once, each behind a switch. Returns those that lie in the ranges. */
export async function mutatedCopy(root, ranges) {
  const copy = copyCheckout(root);
  const sources = new Map(ranges.map(({ file }) => [file, read(copy, file)]));
  const { files, mutants } = await new Instrumenter(SILENT).instrument(
    [...sources].map(([name, content]) => ({ name, content, mutate: true })),
    { plugins: null, excludedMutations: [], ignorers: [] },
  );
  for (const { name, content } of files) fs.writeFileSync(join(copy, name), withSwitch(content));
  const chosen = mutants
    .filter(({ status }) => status !== "Ignored")
    .map((mutant) => describe(mutant, sources.get(mutant.fileName)))
    .filter((mutant) => ranges.some((range) => isWithin(mutant, range)));
  return { copy, sources, mutants: chosen };
}
