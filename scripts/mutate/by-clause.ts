// Checks the trace itself: if a clause is enforced where it says, breaking that code fails the clause's scenarios.
import { readFeatures, runsOnFakes } from "../trace/scenarios.ts";
import { mutatedCopy } from "./copy.ts";
import { Fakes } from "./fakes.ts";
import { inLanes } from "./lanes.ts";
import { RealPi } from "./real.ts";
import { survivorLine, verdictOn } from "./scores.ts";
import { isCode, isWithin } from "./targets.ts";

/** One claim for each pointer of each clause, with the mutants of its code and the cases of its scenarios. */
async function prepare(root, clauses) {
  const { copy, mutants } = await mutatedCopy(root, clauses.flatMap(({ sources }) => sources).filter(isCode));
  const features = readFeatures(copy, []);
  const claims = clauses.flatMap(({ name, pointers, sources }) => {
    const cases = features.cases.filter(({ tags }) => tags.includes(`@${name}`));
    const fake = cases.filter(({ tags }) => runsOnFakes(tags));
    const real = cases.filter(({ tags }) => tags.includes("@real"));
    return pointers.map(({ text, file }) => {
      const source = sources.find((source) => source.text === text);
      const own = source ? mutants.filter((mutant) => isWithin(mutant, source)) : [];
      return { name: `${name} ${text}`, file, found: Boolean(source), mutants: own, fake, real, noticed: new Set() };
    });
  });
  const fakes = new Fakes(copy, "scenarios");
  await fakes.survey([...new Set(claims.flatMap(({ fake }) => fake))]);
  return { copy, mutants, claims, fakes };
}

/** Tries every mutant of the clauses' code: on the fakes, and then on the real Pi. */
export async function checkClauses(root, clauses) {
  const { copy, mutants, claims, fakes } = await prepare(root, clauses);
  const open = (machine) =>
    claims
      .filter((claim) => claim[machine].length > 0)
      .flatMap((claim) =>
        claim.mutants.filter((mutant) => !claim.noticed.has(mutant)).map((mutant) => [claim, mutant]),
      );
  await inLanes("Mutants on the fakes", open("fake"), async ([claim, mutant], lane) => {
    if (await fakes.notice(mutant, claim.fake, lane)) claim.noticed.add(mutant);
  });
  fakes.stop();
  const pi = new RealPi(copy);
  await inLanes("Mutants on the real Pi", open("real"), async ([claim, mutant]) => {
    if (await pi.notice(mutant, claim.real)) claim.noticed.add(mutant);
  });

  const tried = new Set(claims.flatMap(({ fake, real, mutants }) => (fake.length + real.length > 0 ? mutants : [])));
  const survivors = mutants.filter((mutant) => tried.has(mutant) && !claims.some(({ noticed }) => noticed.has(mutant)));
  if (survivors.length > 0) console.log(`Survivors:\n${survivors.map(survivorLine).join("\n")}\n`);
  const verdicts = claims.map(verdictOn);
  for (const { text } of verdicts) console.log(text);
  return verdicts.every(({ wrong }) => !wrong);
}

/** Looks for one noticed mutant for each pointer, on the fakes only. */
export async function checkPointers(root, clauses) {
  const { claims, fakes } = await prepare(root, clauses);
  const testable = claims.filter(({ fake, file, mutants }) => fake.length && mutants.length && fakes.loaded.has(file));
  await inLanes("Pointers", testable, async (claim, lane) => {
    for (const mutant of claim.mutants) {
      if (await fakes.notice(mutant, claim.fake, lane)) return claim.noticed.add(mutant);
    }
  });
  fakes.stop();

  const unnoticed = testable.filter(({ noticed }) => noticed.size === 0);
  const undecided = unnoticed.filter(({ real }) => real.length > 0);
  const wrong = [...unnoticed.filter(({ real }) => real.length === 0), ...claims.filter(({ found }) => !found)];
  for (const { name } of undecided)
    console.log(`${name}: undecided on the fakes. Mutate the clause to try the real Pi`);
  for (const claim of wrong) console.log(verdictOn(claim).text);
  const held = testable.length - unnoticed.length;
  const skipped = claims.length - held - wrong.length - undecided.length;
  console.log(`Pointers: ${held} hold, ${wrong.length} wrong, ${undecided.length} undecided, ${skipped} not tried.`);
  return wrong.length === 0;
}
