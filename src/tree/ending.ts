/** From the way a run ended, or the reason it was cancelled, to what its parent is told. */
import { asRefusal, callAborted, rootClosing, SubagentError } from "./errors.ts";
import type { RunResult } from "./ports.ts";
import type { AgentRecord, Ending, Outcome } from "./types.ts";

/** Why an Execution was cancelled. */
export type Cancellation =
  | { by: "shutdown" | "owner" | "call" | "user" | "parent" }
  | { by: "lock"; loss: SubagentError }
  | { by: "limit"; limit: string }
  | { by: "crash"; account: string };

/** How long a stop waits for an agent whose extensions do not let go. It stays busy until they do. */
export const STOP_DEADLINE_MS = 10_000;

const CANCELLED = {
  shutdown: "The session closed.",
  user: "The user stopped it. Do not restart this work unless they ask for it.",
  parent: "You stopped it.",
  owner: "Its parent ended first.",
  call: "The call that started it was cancelled.",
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

/** What the caller is told when the cancellation comes before the task is accepted. */
export function refusalFor(cancellation: Cancellation): SubagentError {
  const { by } = cancellation;
  if (by === "crash") return asRefusal(cancellation.account);
  if (by === "lock") return cancellation.loss;
  if (by === "shutdown") return rootClosing();
  return by === "user" || by === "parent" ? new SubagentError("ABORTED", CANCELLED[by]) : callAborted();
}

export function endingOf(run: RunResult, cancellation: Cancellation | undefined): Ending {
  const result = run.text;
  if (!cancellation) return { ...ENDS[run.end], result, ...(run.error && { error: run.error }) };
  switch (cancellation.by) {
    case "limit":
      return { outcome: "incomplete", result, error: `It reached its ${cancellation.limit}.` };
    case "crash":
      return { outcome: "failed", result, error: cancellation.account };
    case "lock":
      return { outcome: "aborted", result, error: `This window lost the lock. ${cancellation.loss.message}` };
    default:
      return { outcome: "aborted", result, error: CANCELLED[cancellation.by] };
  }
}

/** What the parent's file says of an agent afterwards. One that nobody meant to stop is pointed out after a restart. */
export function stateAfter(
  outcome: Outcome,
  cancellation: Cancellation | undefined,
  isSideChat: boolean,
): Pick<AgentRecord, "state" | "stopped"> {
  if (outcome !== "aborted") return { state: "idle" };
  const isSudden = cancellation?.by === "shutdown" || cancellation?.by === "lock";
  return isSudden && !isSideChat ? { state: "interrupted" } : { state: "interrupted", stopped: true };
}
