import { getEventListeners } from "node:events";
import { expect, test, vi } from "vitest";
import { Changes } from "../src/tree/changes.ts";
import { FakeClock } from "./fakes/clock.ts";

// One signal and one Changes serve many waits, so whatever a wait leaves behind adds up.
test("a wait that has ended is not asked again, and no longer listens to its signal", async () => {
  const changes = new Changes(new FakeClock());
  const { signal } = new AbortController();
  const holds = vi.fn().mockReturnValueOnce(false).mockReturnValue(true);
  const waiting = changes.until(holds, { signal });
  changes.emit();
  expect(await waiting).toBe(true);
  changes.emit();
  expect(holds).toHaveBeenCalledTimes(2);
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

// Node would fire a timer with no delay at once.
test("a wait without a timeout sets no timer", () => {
  const clock = new FakeClock();
  void new Changes(clock).until(() => false);
  expect(clock.timers.size).toBe(0);
});

test("a wait whose signal is already aborted gives up, even if its condition holds", async () => {
  expect(await new Changes(new FakeClock()).until(() => true, { signal: AbortSignal.abort() })).toBe(false);
});

test("END10: a listener that throws keeps neither the others nor the tree from going on", () => {
  const changes = new Changes(new FakeClock());
  const next = vi.fn();
  changes.subscribe(() => {
    throw new Error("Boom");
  });
  changes.subscribe(next);
  changes.emit();
  expect(next).toHaveBeenCalledOnce();
});
