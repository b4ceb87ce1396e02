// Mutants of whole files against the fast suites. Each suite gets only what the ones before it did not notice.
import { Failure } from "../exec.js";
import { readFeatures, runsOnFakes } from "../trace/scenarios.ts";
import { mutatedCopy } from "./copy.ts";
import { Fakes } from "./fakes.ts";
import { inLanes } from "./lanes.ts";
import { writeReports } from "./reports.ts";
import { sampleOf, scoreLine, scoresOf } from "./scores.ts";
import { surveyUnits, unitsNotice } from "./units.ts";

const SEEDS = 36;

const survivorsOf = (mutants) => mutants.filter(({ noticedBy }) => !noticedBy);

/** Returns the files that the tests load. */
async function tryOnFakes(copy, kind, tests, mutants, exact) {
  const fakes = new Fakes(copy, kind);
  await fakes.survey(tests);
  const reached = survivorsOf(mutants).filter((mutant) => tests.some((test) => fakes.reaches(test, mutant)));
  for (const mutant of reached) mutant.reached = true;
  for (const mutant of await fakes.noticeAll(reached, tests, exact)) mutant.noticedBy = kind;
  fakes.stop();
  return fakes.loaded;
}

async function tryUnits(copy, survivors) {
  if (survivors.length === 0) return;
  const tests = await surveyUnits(copy, new Set(survivors.map(({ file }) => file)));
  const reaching = ({ id }) => tests.filter(({ hits }) => id in hits);
  const reached = survivors.filter((mutant) => reaching(mutant).length > 0);
  await inLanes("Mutants against unit tests", reached, async (mutant) => {
    mutant.reached = true;
    if (await unitsNotice(copy, mutant, reaching(mutant))) mutant.noticedBy = "unit tests";
  });
}

export async function scoreFiles(root, ranges, { simulate, exact, sample, onlyLoaded }) {
  const { copy, sources, mutants: found } = await mutatedCopy(root, ranges);
  const all = sample ? sampleOf(found, Number(sample)) : found;
  if (all.length === 0) throw new Failure("There is nothing to mutate there. A range must hold a whole expression.", 2);
  const cases = readFeatures(copy, []).cases.filter(({ tags }) => runsOnFakes(tags));
  const loaded = await tryOnFakes(copy, "scenarios", cases, all, exact);
  const mutants = all.filter(({ file }) => !onlyLoaded || loaded.has(file));
  await tryUnits(copy, survivorsOf(mutants));
  const seeds = Array.from({ length: SEEDS }, (_, at) => ({ id: at + 1 }));
  if (simulate) await tryOnFakes(copy, "seeds", seeds, mutants, exact);

  const scores = scoresOf(mutants);
  for (const score of scores) console.log(scoreLine(score));
  console.log(`${survivorsOf(mutants).length} survived. See ${writeReports(root, mutants, sources).join(" and ")}.`);
  return scores.every(({ tooLow }) => !tooLow);
}
