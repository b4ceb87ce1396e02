// Keeps the vocabulary of the scenarios small, and each of its claims under test.
import { PassThrough } from "node:stream";
import { loadConfiguration, loadSupport, runCucumber } from "@cucumber/cucumber/api";

const MAX_STEPS = 150;

const configure = async (paths) => {
  const provided = { import: ["features/support/*.ts", "features/steps/*.ts"], paths, dryRun: true };
  return (await loadConfiguration({ file: false, provided })).runConfiguration;
};
const support = await loadSupport(await configure([]));

/** The ids of the step definitions that these features use. */
async function usedIn(path) {
  const used = new Set();
  const stdout = new PassThrough().resume();
  await runCucumber({ ...(await configure([path])), support }, { stdout }, ({ testCase }) => {
    for (const { stepDefinitionIds = [] } of testCase?.testSteps ?? [])
      for (const id of stepDefinitionIds) used.add(id);
  });
  return used;
}

const [spec, falseClaims] = [await usedIn("features/*.feature"), await usedIn("features/false-claims/*.feature")];
const steps = support.stepDefinitions;
const problems = steps.flatMap(({ id, keyword, uri, line }) => {
  if (!spec.has(id)) return `${uri}:${line}: no scenario uses this step`;
  return keyword === "Then" && !falseClaims.has(id)
    ? `${uri}:${line}: no false claim shows that this step can fail`
    : [];
});
if (steps.length > MAX_STEPS) problems.push(`There are ${steps.length} steps, of at most ${MAX_STEPS}.`);
for (const problem of problems) console.error(problem);
if (problems.length === 0) console.log(`All ${steps.length} steps are used, and each claim among them can fail.`);
process.exitCode = problems.length > 0 ? 1 : 0;
