import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { scoreLine, scoresOf, survivorLine } from "./scores.ts";

const VIEWER = createRequire(import.meta.url).resolve("mutation-testing-elements/dist/mutation-test-elements.js");

function asText(mutants) {
  const survivors = mutants
    .filter(({ noticedBy }) => !noticedBy)
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
    .map((mutant) => survivorLine(mutant) + (mutant.reached ? "" : "  (not reached)"));
  return [...scoresOf(mutants).map(scoreLine), "", ...survivors, ""].join("\n");
}

/** A mutant as Stryker's report schema has it. */
const resultOf = ({ id, mutatorName, replacement, line, lastLine, column, endColumn, noticedBy, reached }) => ({
  id,
  mutatorName,
  replacement,
  location: { start: { line, column: column + 1 }, end: { line: lastLine, column: endColumn + 1 } },
  status: noticedBy ? "Killed" : reached ? "Survived" : "NoCoverage",
  statusReason: noticedBy && `Noticed by ${noticedBy}`,
});

function asHtml(mutants, sources) {
  const files = [...Map.groupBy(mutants, ({ file }) => file)].map(([file, own]) => [
    file,
    { language: "typescript", source: sources.get(file), mutants: own.map(resultOf) },
  ]);
  const report = { schemaVersion: "1.0", thresholds: { high: 90, low: 80 }, files: Object.fromEntries(files) };
  return `<!DOCTYPE html>
<meta charset="utf-8">
<script>${readFileSync(VIEWER, "utf8")}</script>
<mutation-test-report-app></mutation-test-report-app>
<script>document.querySelector("mutation-test-report-app").report = ${JSON.stringify(report).replaceAll("<", "\\u003c")};</script>
`;
}

/** Returns the files that it wrote. */
export function writeReports(root, mutants, sources) {
  const reports = { "reports/mutation.txt": asText(mutants), "reports/mutation.html": asHtml(mutants, sources) };
  mkdirSync(join(root, "reports"), { recursive: true });
  for (const [file, text] of Object.entries(reports)) writeFileSync(join(root, file), text);
  return Object.keys(reports);
}
