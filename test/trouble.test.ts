import { expect, test } from "vitest";
import { Trouble } from "../src/tree/task/watch.ts";
import { FakeClock } from "./fakes/clock.ts";

/** An agent that has made one call for each letter. */
function after(calls) {
  const [clock, told] = [new FakeClock(), []];
  const trouble = new Trouble(clock, { isExcused: () => false, tell: (text) => told.push(text), changed() {} });
  trouble.start();
  for (const letter of calls) trouble.toolEnded({ digest: letter, label: `read ${letter}`, isError: false });
  return { clock, told, trouble };
}

test.each([
  { calls: "xxxx", mark: undefined },
  { calls: "xaxbxcxdex", mark: "repeating" },
  { calls: "xaxbxcxdefx", mark: undefined },
])("FAN07.1: only five of the last ten calls count as repeating: $calls", ({ calls, mark }) => {
  expect(after(calls).trouble.mark).toBe(mark);
});

test("FAN07.1, FAN07.2: the user is told of each kind of trouble as soon as it starts", async () => {
  const { clock, told } = after("xxxxx");
  await clock.advance(300_000);
  expect(told).toEqual(["It has made one call 5 times, with one result: read x", "It has been silent for 5 minutes."]);
});
