// A mutant that survives costs a run of every test that reaches it. So likely survivors share those runs, as a crowd.

/** Deals mutants out like cards, so that neighbours, which could hide each other, end up apart. */
export function crowdsOf(mutants, size) {
  const count = Math.ceil(mutants.length / size);
  const sorted = mutants.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  return [...Map.groupBy(sorted, (_, at) => at % count).values()];
}

/** The mutants that fail a test on their own. `run(mutants)` says if it `failed`, and whom it `missed`. */
async function culpritsAmong(mutants, run) {
  if (mutants.length === 0) return [];
  const { failed, missed } = await run(mutants);
  if (mutants.length === 1) return failed ? mutants : [];
  // A mutant that the others steered the test away from has not been tried yet.
  const open = failed ? mutants : missed;
  const groups = open.length < mutants.length ? [open] : crowdsOf(open, Math.ceil(open.length / 2));
  const culprits = [];
  for (const group of groups) culprits.push(...(await culpritsAmong(group, run)));
  return culprits;
}

/** Resolves to a map from each mutant that is noticed to its test. Only a failure with no other mutant on counts. */
export async function sift(crowd, tests, { reaches, run }) {
  const noticed = new Map();
  for (const test of tests) {
    const present = crowd.filter((mutant) => !noticed.has(mutant) && reaches(test, mutant));
    for (const mutant of await culpritsAmong(present, (mutants) => run(test, mutants))) noticed.set(mutant, test);
  }
  return noticed;
}
