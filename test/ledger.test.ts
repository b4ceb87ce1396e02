import { expect, test } from "vitest";
import { keyOf } from "../src/model/task.ts";
import { Ledger } from "../src/tree/ledger.ts";

const task = (number, more = {}) => ({
  number,
  path: ["lead", "a"],
  sessionFile: "/a.jsonl",
  givenAt: "call",
  ...more,
});
const report = (number) => ({ kind: "report", sessionFile: "/a.jsonl", task: number });
const receipts = ({ current = [], ever = [], inView = [] } = {}) => ({
  current: new Map(current),
  ever: new Set(ever),
  inView: new Set(inView),
});
const KEY = keyOf(task(1));

test.each([
  ["is on the current branch", task(1), { current: [[KEY, "report"]] }, "arrived"],
  ["is of a side chat", task(1, { isSideChat: true }), {}, "none"],
  ["was left behind with its call", task(1), { ever: [KEY] }, "none"],
  ["was left behind, and its call is in view", task(1), { ever: [KEY], inView: ["call"] }, "due"],
  ["was left behind, and its task came before any entry", task(1, { givenAt: "" }), { ever: [KEY] }, "due"],
  ["has no number, and a notice names its agent", task(0), { current: [["a", "notice"]] }, "told"],
  ["has no number, and a notice names its lead", task(0), { current: [["lead", "notice"]] }, "due"],
  ["has no number, and its notice was left behind", task(0), { ever: ["a"] }, "none"],
])("REC02.1: a report that %s", (_what, past, has, state) => {
  expect(new Ledger().stateOf(past, receipts(has))).toBe(state);
});

test("REC02.4: a report is lost if it was taken and the conversation lacks it, whatever else arrived", () => {
  const lostWith = (...numbers) => {
    const ledger = new Ledger();
    for (const mail of [report(1), report(2), { kind: "question", sessionFile: "/a.jsonl" }]) ledger.post(mail);
    expect([ledger.stateOf(task(1), receipts()), ledger.settle(receipts)]).toEqual(["posted", false]);
    ledger.take();
    return ledger.settle(() => receipts({ current: numbers.map((number) => [keyOf(task(number)), "report"]) }));
  };
  expect([lostWith(1, 2), lostWith(1)]).toEqual([false, true]);
});
