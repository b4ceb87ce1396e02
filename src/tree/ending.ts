import { asRefusal, callAborted, lockLost, rootClosing, SubagentError } from "./errors.ts";
import type { RunResult } from "./ports.ts";
import type { Ending } from "./types.ts";

/** Why an Execution was cancelled. */
export type Cancellation =
  | { by: "shutdown" | "owner" | "call" | "lock" | "user" | "parent" }
  | { by: "limit"; limit: string }
  | { by: "crash"; account: string };

/** Whether the work was cut off from outside, rather than stopped by somebody who knows of it. */
export function isSudden(cancellation: Cancellation | undefined): boolean {
  return cancellation?.by === "shutdown" || cancellation?.by === "lock";
}

/** How long a stop waits for an agent whose extensions do not let go. It stays busy until they do. */
export const STOP_DEADLINE_MS = 10_000;

/** What the caller is told when the cancellation comes before the task is accepted. */
export function refusalFor(cancellation: Cancellation): SubagentError {
  const { by } = cancellation;
  if (by === "crash") return asRefusal(cancellation.account);
  if (by === "shutdown") return rootClosing();
  if (by === "user" || by === "parent") return new SubagentError("ABORTED", CANCELLED[by]);
  return by === "lock" ? lockLost() : callAborted();
}

const CANCELLED = {
  shutdown: "The session closed.",
  user: "The user stopped it. Do not restart this work unless they ask for it.",
  parent: "You stopped it.",
  owner: "Its parent ended first.",
  call: "The call that started it was cancelled.",
  lock: "This window lost the lock on the session's agents, so it was stopped.",
};

const ENDS: Record<RunResult["end"], Omit<Ending, "result">> = {
  answered: { outcome: "completed" },
  empty: { outcome: "incomplete", error: "Its final reply had no output." },
  "non-text": { outcome: "incomplete", error: "Its final reply had only non-text output." },
  "cut-off": { outcome: "incomplete", error: "Its reply was cut off at the model's output limit." },
  consumed: { outcome: "incomplete", error: "An extension's input hook consumed the task; the model never saw it." },
  failed: { outcome: "failed", error: "The run failed." },
  aborted: { outcome: "aborted", error: "Its run was aborted." },
};

export function endingOf(run: RunResult, cancellation: Cancellation | undefined): Ending {
  const result = run.text;
  if (cancellation?.by === "limit")
    return { outcome: "incomplete", result, error: `It reached its ${cancellation.limit}.` };
  if (cancellation?.by === "crash") return { outcome: "failed", result, error: cancellation.account };
  if (cancellation) return { outcome: "aborted", result, error: CANCELLED[cancellation.by] };
  return { ...ENDS[run.end], result, ...(run.error && { error: run.error }) };
}
