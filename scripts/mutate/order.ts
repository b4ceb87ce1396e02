/**
 * Most mutants are noticed, so a run is as fast as the test that notices comes early. First come the tests that
 * noticed a mutant nearby, and the quick ones. Each of the `catches` is an earlier `mutant` and the `test` that did.
 */
export function likeliestFirst({ file, line }, tests, catches) {
  const luck = new Map();
  for (const { mutant, test } of catches) {
    const nearness = mutant.file === file ? 1 / (1 + Math.abs(mutant.line - line)) : 0.001;
    luck.set(test, (luck.get(test) ?? 0) + nearness);
  }
  const worth = (test) => ((luck.get(test) ?? 0) + 0.001) / test.ms;
  return tests.toSorted((a, b) => worth(b) - worth(a));
}
