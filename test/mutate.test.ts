import { join } from "node:path";
import { expect, test } from "vitest";
import { crowdsOf, sift } from "../scripts/mutate/crowds.ts";
import { likeliestFirst } from "../scripts/mutate/order.ts";
import { sampleOf, scoresOf, survivorLine, verdictOn } from "../scripts/mutate/scores.ts";
import { clausesNamed, isWithin, rangesOf } from "../scripts/mutate/targets.ts";

const ROOT = join(import.meta.dirname, "..");
const mutantsAt = (...lines) => lines.map((line) => ({ file: "src/tree/box.ts", line, lastLine: line }));

test("a path is a folder, a file or some of its lines, and must be code under src/", () => {
  expect(rangesOf(ROOT, ["./src/"])).toContainEqual({ file: "src/shared/text.ts" });
  expect(rangesOf(ROOT, ["src/shared/text.ts:3-9"])).toEqual([{ file: "src/shared/text.ts", line: 3, lastLine: 9 }]);
  for (const path of ["src/gone", "test", "README.md"]) expect(() => rangesOf(ROOT, [path])).toThrow("nor code");
});

test("a mutant belongs to a range only if all of it lies there", () => {
  const range = { file: "a", line: 3, lastLine: 5 };
  expect(isWithin({ ...range, line: 4 }, range)).toBe(true);
  expect(isWithin({ ...range, line: 2 }, range)).toBe(false);
  expect(isWithin({ ...range, file: "b" }, range)).toBe(false);
});

test("an ID stands for its clauses, and a renamed or unknown one is refused", () => {
  const clauses = [{ name: "B01.1" }, { name: "B01.2" }];
  const trace = { entries: [{ id: "B01", clauses }], changes: [{ id: "A01", became: "B01", why: "A clash." }] };
  expect(clausesNamed(trace, ["b01.2", "B01"])).toEqual(clauses.toReversed());
  expect(() => clausesNamed(trace, ["A01"])).toThrow("A01 was renamed to B01");
  expect(() => clausesNamed(trace, ["A02"])).toThrow('There is no ID "A02"');
});

test("a test that noticed a neighbour comes first, and then the quickest", () => {
  const [slow, quick, lucky] = [{ ms: 30 }, { ms: 10 }, { ms: 40 }];
  const [mutant, neighbour] = mutantsAt(5, 6);
  expect(likeliestFirst(mutant, [slow, quick, lucky], [{ mutant: neighbour, test: lucky }])).toEqual([
    lucky,
    quick,
    slow,
  ]);
});

test("neighbours go to different crowds", () => {
  expect(crowdsOf(mutantsAt(2, 1, 4, 3), 2)).toEqual([mutantsAt(1, 3), mutantsAt(2, 4)]);
});

const crowd = mutantsAt(1, 2, 3, 4);
const [a, b, c] = crowd;
test.each([
  ["one that fails alone is noticed", (on) => ({ failed: on.includes(c) }), [c]],
  ["two that fail only together both survive", (on) => ({ failed: on.includes(a) && on.includes(b) }), []],
  [
    "one that another hides is tried alone",
    (on) => (on.includes(a) ? { missed: [b] } : { failed: on.includes(b) }),
    [b],
  ],
])("in a crowd, %s", async (_, outcome, expected) => {
  const noticed = await sift(crowd, ["a test"], {
    reaches: () => true,
    run: (_, on) => ({ missed: [], ...outcome(on) }),
  });
  expect([...noticed.keys()]).toEqual(expected);
});

test("an unreached mutant lowers the score, and only the tree and the store have a floor", () => {
  const score = (file, noticed) =>
    scoresOf(
      Array.from({ length: 10 }, (_, at) => (at < noticed ? { file, noticedBy: "seeds", reached: true } : { file })),
    );
  expect(score("src/tree/a.ts", 9)).toMatchObject([{ folder: "src/tree", percent: 90, unreached: 1, tooLow: false }]);
  expect(score("src/store/a.ts", 8)).toMatchObject([{ tooLow: true }]);
  expect(score("src/ui/a.ts", 0)).toMatchObject([{ tooLow: false }]);
});

test("a sample is spread over each folder, and takes all of a small one", () => {
  const small = { file: "src/ui/a.ts", line: 20 };
  const sample = sampleOf([...mutantsAt(0, 1, 2, 3, 4, 5, 6, 7, 8, 9), small], 3);
  expect(sample.map(({ line }) => line)).toEqual([0, 4, 7, 20]);
});

test("a pointer is wrong if it names nothing, or its scenarios notice none of its mutants", () => {
  const claim = { name: "B01 box.ts#open", found: true, mutants: [a, b], noticed: new Set(), fake: [{}], real: [] };
  const isWrong = (change) => Boolean(verdictOn({ ...claim, ...change }).wrong);
  expect([{}, { found: false, mutants: [] }].map(isWrong)).toEqual([true, true]);
  expect([{ noticed: new Set([a]) }, { mutants: [] }, { fake: [] }].map(isWrong)).toEqual([false, false, false]);
});

test("a survivor takes one line", () => {
  expect(survivorLine({ ...a, original: "{\n  go();\n}", replacement: "{}" })).toBe(
    "src/tree/box.ts:1  { go(); }  →  {}",
  );
});
