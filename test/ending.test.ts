import { expect, test } from "vitest";
import { endingOf, refusalFor, stateAfter, stopCauseOf } from "../src/tree/ending.ts";

test.each([
  { run: { end: "failed", error: "Overloaded", retryable: true }, error: "Overloaded", retryable: true },
  { run: { end: "failed", error: "Invalid key", retryable: false }, error: "Invalid key", retryable: false },
  { run: { end: "failed" }, error: "The run failed.", retryable: false },
])("FAN06.3: a failure that says $error has retryable $retryable", ({ run, error, retryable }) => {
  const ending = endingOf({ ...run, text: "So far." }, undefined);
  expect(ending).toEqual({ outcome: "failed", result: "So far.", error, retryable });
});

test("FAN06.3: an answer says nothing of trying again", () => {
  expect(endingOf({ end: "answered", text: "Done." }, undefined)).toEqual({ outcome: "completed", result: "Done." });
});

test("FAN06.3: a crash is worth another try", () => {
  const ending = endingOf({ end: "aborted", text: "" }, { by: "crash", account: "Killed" });
  expect(ending).toEqual({ outcome: "failed", result: "", error: "Killed", retryable: true });
});

test("a hand-over refuses a task that is opening as a quit does, and tells one that ran where it went", () => {
  expect(refusalFor({ by: "handover" }).code).toBe("ROOT_CLOSING");
  expect(endingOf({ end: "aborted", text: "" }, { by: "handover" }).error).toBe("It was moved to another Pi process.");
});

test("a run that was aborted with no cancellation has stopped itself", () => {
  expect(stopCauseOf("aborted", undefined)).toBe("itself");
});

test.each(["shutdown", "handover", "lock"])("UX10.2: a task that a %s cut off is interrupted, not stopped", (by) => {
  expect(stateAfter(by, false)).toEqual({ state: "interrupted" });
});
