import { expect, test } from "vitest";
import { Attached } from "../src/tree/attached.ts";
import { Changes } from "../src/tree/changes.ts";
import { FakeClock, settle } from "./fakes/clock.ts";

const unattached = () => new Attached(new Changes(new FakeClock()), {});

/** A window that keeps the kinds of the events that it is shown. */
function window() {
  const seen = [];
  return { seen, config: {}, announce: ({ is }) => seen.push(is) };
}

test("KEEP04.2: what changes a session's record waits for that session, and the rest is only shown", () => {
  const [attached, other, own] = [unattached(), window(), window()];
  attached.lend(other);
  for (const is of ["started", "notice", "spent", "finished", "recovered", "lock-lost"]) attached.announce({ is });
  attached.attach(own);
  expect(other.seen).toEqual(["started", "notice", "finished", "recovered", "lock-lost"]);
  expect(own.seen).toEqual(["started", "finished", "recovered", "lock-lost"]);
});

test("KEEP01.2: a mount that waits for a window goes on as soon as one shows the tree", async () => {
  const attached = unattached();
  const mounted = attached.mount({}, {}, new AbortController().signal);
  attached.lend({ ...window(), mount: async () => "a session" });
  expect(await mounted).toBe("a session");
});

test("U04.1: a stop ends a mount and a dialog that wait for a window", async () => {
  const [attached, stop] = [unattached(), new AbortController()];
  const mounted = attached.mount({}, {}, stop.signal);
  const answer = attached.dialog(["a"], { kind: "input", title: "Name?" }, stop.signal);
  stop.abort(new Error("Stopped."));
  await expect(mounted).rejects.toThrow("Stopped.");
  expect(await answer).toEqual({});
}, 2000);

test("KEEP01.2: a dialog outlasts a window that goes before it can show it", async () => {
  const attached = unattached();
  const answer = attached.dialog(["a"], { kind: "input", title: "Name?" }, new AbortController().signal);
  attached.lend(window());
  attached.detach();
  await settle();
  attached.lend({ ...window(), dialog: async () => ({ value: "Ada" }) });
  expect(await answer).toEqual({ value: "Ada" });
});
