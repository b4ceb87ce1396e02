import { readTests, symbolsOf } from "./code.ts";
import { isFile } from "./files.ts";
import { IDS, readIds } from "./ids.ts";
import { readFeatures, scenariosOf } from "./scenarios.ts";

const OTHER_TAGS = ["@fake", "@real", "@tui", "@process"];

function missingProof({ proof, scenarios, tests }) {
  if (scenarios.length === 0) return "has no scenario";
  if (proof === "fake" && !scenarios.some(({ fake }) => fake)) return "has no scenario that runs on the fakes";
  if (proof === "real" && !scenarios.some(({ real }) => real) && tests.length === 0)
    return "has no @real scenario and no integration test";
  return undefined;
}

/** Joins the list of IDs to the features, the tests and the source, and says what does not join. */
export function collect(root) {
  const problems = [];
  const rows = readIds(root, problems);
  const { tags, scenarios } = readFeatures(root, problems);
  const tests = readTests(root, problems);

  const known = new Set([...OTHER_TAGS, ...rows.map(({ id }) => `@${id}`)]);
  for (const { name, file, line } of tags) {
    if (!known.has(name)) problems.push(`${file}:${line}: unknown tag ${name}. An ID needs a row in ${IDS}`);
  }

  const symbols = new Map();
  const locate = ({ file, name }, { id, place }) => {
    if (!symbols.has(file) && isFile(root, file)) symbols.set(file, symbolsOf(root, file, problems));
    const lines = symbols.get(file);
    const found = [name, `#${name}`].find((spelling) => lines?.has(spelling));
    if (found) return { name: found, file, line: lines.get(found) };
    problems.push(`${place}: ${id}: ${lines ? `${file} declares no ${name}` : `there is no file ${file}`}`);
    return [];
  };

  const entries = rows.map((row) => ({
    ...row,
    scenarios: scenariosOf(row.id, scenarios),
    tests: tests.filter(({ name }) => name.split(/\W+/).includes(row.id)),
    sources: row.sources.flatMap((source) => locate(source, row)),
  }));
  for (const entry of entries) {
    const missing = missingProof(entry);
    if (missing) problems.push(`${entry.place}: ${entry.id} ${missing}`);
  }
  return { entries, problems };
}
