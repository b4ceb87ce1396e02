import { readChanges, remarksOn } from "./changes.ts";
import { readTests, symbolsOf } from "./code.ts";
import { isFile } from "./files.ts";
import { readClauses } from "./ids.ts";
import { readFeatures, scenariosOf } from "./scenarios.ts";
import { tagProblems } from "./tags.ts";

function missingProof({ proof, scenarios, tests }) {
  const proofs = [...scenarios, ...tests].filter((item) => item[proof]);
  if (proof === "fake") return proofs.length === 0 && "has no scenario that runs on the fakes and no unit test";
  if (proofs.length === 0) return "has no @real scenario and no integration test";
  return proofs.every(({ isExtra }) => isExtra) && "has no real proof in the default run, since each is tagged @extra";
}

/** Returns a function that finds what a clause's pointer names. It parses each file once. */
function locator(root, problems) {
  const symbols = new Map();
  return ({ text, file, symbol }, clause) => {
    const fail = (problem) => {
      problems.push(`${clause.place}: ${clause.name}: ${problem}`);
      return [];
    };
    if (!isFile(root, file)) return fail(`there is no file ${file}`);
    if (!symbol) return { text, name: file, file };
    if (!symbols.has(file)) symbols.set(file, symbolsOf(root, file, problems));
    const name = [symbol, `#${symbol}`].find((spelling) => symbols.get(file).has(spelling));
    return name ? { text, name, file, ...symbols.get(file).get(name) } : fail(`${file} declares no ${symbol}`);
  };
}

/** Joins the clauses to the features, the tests and the source, one entry per ID, and says what does not join. */
export function collect(root) {
  const problems = [];
  const rows = readClauses(root, problems);
  const changes = readChanges(root, new Set(rows.map(({ id }) => id)), problems);
  const features = readFeatures(root, problems);
  const tests = readTests(root, problems);
  const locate = locator(root, problems);
  problems.push(...tagProblems(features, rows));

  const clauses = rows.map((row) => ({
    ...row,
    scenarios: scenariosOf(row.name, features.scenarios),
    tests: tests.filter(({ name }) => name.match(/\w+(?:\.\d+)?/g)?.includes(row.name)),
    sources: row.pointers.flatMap((pointer) => locate(pointer, row)),
  }));
  const entries = [...Map.groupBy(clauses, ({ id }) => id)].map(([id, own]) => ({
    id,
    group: own[0].group,
    remarks: remarksOn(id, changes, true),
    clauses: own,
  }));
  for (const { id, clauses } of entries) {
    if (scenariosOf(id, features.scenarios).length === 0) problems.push(`${clauses[0].place}: ${id} has no scenario`);
    for (const clause of clauses) {
      const missing = missingProof(clause);
      if (missing) problems.push(`${clause.place}: ${clause.name} ${missing}`);
    }
  }
  return { entries, changes, problems };
}
