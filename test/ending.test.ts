import { expect, test } from "vitest";
import { stateAfter } from "../src/model/status.ts";
import { wasCutOff } from "../src/model/stop-cause.ts";
import { refusalFor } from "../src/tree/task/execution.ts";
import { endingOf } from "../src/tree/task/lifecycle.ts";

const ABORTED = { end: "aborted", text: "" };

test.each([
  { run: { end: "failed", error: "Overloaded", retryable: true }, error: "Overloaded", retryable: true },
  { run: { end: "failed", error: "Invalid key", retryable: false }, error: "Invalid key", retryable: false },
  { run: { end: "failed" }, error: "The run failed.", retryable: false },
])("FAN06.3: a failure that says $error has retryable $retryable", ({ run, error, retryable }) => {
  expect(endingOf(run, undefined)).toEqual({ outcome: "failed", error, retryable, stoppedBy: "fault" });
});

test("FAN06.3: an answer says nothing of trying again", () => {
  expect(endingOf({ end: "answered", text: "Done." }, undefined)).toEqual({ outcome: "completed" });
});

test.each([
  { by: "crash", retryable: true },
  { by: "fault", retryable: false },
])("FAN06.3: whether a $by is worth another try: $retryable", ({ by, retryable }) => {
  const ending = endingOf({ ...ABORTED, retryable: true }, { by, reason: "Broken" });
  expect(ending).toEqual({ outcome: "failed", error: "Broken", retryable, stoppedBy: by });
});

test("a hand-over refuses a task that is opening as a quit does, and tells one that ran where it went", () => {
  expect(refusalFor({ by: "handover" }).code).toBe("ROOT_CLOSING");
  expect(endingOf(ABORTED, { by: "handover" }).error).toBe("It was moved to another Pi process.");
});

test("a run that was aborted with no cancellation has stopped itself", () => {
  expect(endingOf(ABORTED, undefined).stoppedBy).toBe("itself");
});

test.each([
  ["user", false, true],
  ["parent", false, true],
  ["call", false, true],
  ["itself", false, true],
  ["owner", true, true],
  ["shutdown", true, undefined],
  ["handover", true, undefined],
  ["lock", true, undefined],
])("KEEP05.1, UX10.2: a task that %s ended was cut off: %s, and its agent is stopped: %s", (by, isCutOff, stopped) => {
  expect(wasCutOff({ ending: { outcome: "aborted" }, stoppedBy: by })).toBe(isCutOff);
  expect(stateAfter(by)).toEqual({ state: "interrupted", stopped });
});
