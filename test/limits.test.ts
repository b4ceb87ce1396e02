import { expect, test } from "vitest";
import { Budget, TaskLimits } from "../src/tree/task/limits.ts";
import { FakeClock } from "./fakes/clock.ts";

function capped() {
  const ends = [];
  const bounds = { clock: new FakeClock(), above: new Budget(() => undefined, ""), end: (reason) => ends.push(reason) };
  return { ends, limits: new TaskLimits({ name: "a", role: {} }, { maxCost: 1 }, bounds) };
}

test("REC04.2: a summary is allowed only below the cap", () => {
  const { limits } = capped();
  expect(limits.allows(false, 0)).toBe(true);
  limits.budget.add(1);
  expect([limits.allows(false, 1), limits.owesLastCall]).toEqual([false, false]);
});

test("REC04.1: past the cap a turn is refused, and the last call is tried again only while it has cost nothing", () => {
  const { limits, ends } = capped();
  limits.budget.add(1);
  expect([limits.allows(true, 1), limits.owesLastCall]).toEqual([false, true]);
  expect(limits.beforeTurn()).toEqual([expect.stringContaining("your last reply")]);
  expect([limits.owesLastCall, limits.allows(true, 1), limits.allows(true, 1), ends]).toEqual([false, true, true, []]);
  expect([limits.allows(true, 2), ends]).toEqual([false, [`It reached "a"'s cost cap of $1.`]]);
});
