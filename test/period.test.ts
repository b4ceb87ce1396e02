import { expect, test } from "vitest";
import { Periods } from "../src/tree/period.ts";
import { settle } from "./fakes/clock.ts";

const agent = (name) => ({ name, record: { state: "idle" }, tasks: [], children: [] });

/** Periods on a store that reads and releases only when the test says so. */
function setUp() {
  const [reading, releasing] = [Promise.withResolvers(), Promise.withResolvers()];
  const writer = {
    readRemovedCosts: async () => new Map(),
    restore: async () => [agent("newer")],
    release: () => releasing.promise,
  };
  const store = { peek: () => reading.promise, acquire: async () => writer };
  return { reading, releasing, periods: new Periods(store, { changes: { emit() {} }, budget: {} }, () => {}) };
}

test.each([
  { lock: "is still ours", ends: false, inUse: false, isOurs: true },
  { lock: "is free again", ends: true, inUse: false, isOurs: true },
  { lock: "may be another window's", ends: true, inUse: true, isOurs: false },
])("END02.1: a slow look at the disk leaves a newer tree in place, when the lock $lock", async (row) => {
  const { reading, periods } = setUp();
  const peeked = periods.peek();
  await settle();
  if (!row.ends) periods.hold();
  await periods.enter(async () => {});
  reading.resolve({ agents: [agent("older")], inUse: row.inUse });
  expect(await peeked).toBe(row.isOurs);
  expect([...periods.tree.children.keys()]).toEqual(["newer"]);
});

test("END02.1: a window that holds the lock knows its tree without a look at the disk", async () => {
  const { periods } = setUp();
  expect(await periods.enter(() => periods.peek())).toBe(true);
});

test("S10.1: a period is over for those who wait only once its lock is gone", async () => {
  const { releasing, periods } = setUp();
  await periods.enter(async () => {});
  const state = () => Promise.race([Promise.resolve(periods.released).then(() => "gone"), settle().then(() => "held")]);
  expect(await state()).toBe("held");
  releasing.resolve();
  expect(await state()).toBe("gone");
});
