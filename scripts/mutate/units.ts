import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { runCommand } from "./command.ts";

const UNIT = ["--run", "--exclude", "test/integration"];

/** Runs the unit tests that import these source files, and returns each test file with the mutants that it reaches. */
export async function surveyUnits(copy, files) {
  const options = ["--config", "scripts/mutate/unit-config.ts", "--reporter=json", "--outputFile=units.json"];
  const { output } = await runCommand(copy, ["vitest", "related", ...files, ...UNIT, ...options]);
  const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
  if (!existsSync(join(copy, "units.json"))) throw new Error(`Vitest wrote no report:\n${output}`);
  return readJson(join(copy, "units.json")).testResults.flatMap(({ name, status, startTime, endTime }) => {
    const id = relative(copy, name);
    if (status === "passed" && existsSync(`${name}.hits`))
      return { id, ms: endTime - startTime, hits: readJson(`${name}.hits`) };
    console.error(`${id} is left out: it does not pass with no mutant.`);
    return [];
  });
}

export async function unitsNotice(copy, mutant, tests) {
  const limit = tests.reduce((total, { ms }) => total + 5 * ms, 20_000);
  const command = ["vitest", ...UNIT, "--bail=1", ...tests.map(({ id }) => id)];
  return (await runCommand(copy, command, { mutant, limit })).failed;
}
