/** From the way a run ended, or the reason it was cancelled, to what its parent is told. */
import { asRefusal, callAborted, rootClosing, SubagentError } from "../model/errors.ts";
import type { RunResult } from "./session-port.ts";
import type { AgentRecord, Ending, Outcome, StopCause } from "./types.ts";

/** Why an Execution was cancelled. */
export type Cancellation =
  | { by: "handover" | "owner" | "call" | "user" | "parent" | "shutdown"; reason?: string }
  | { by: "lock"; loss: SubagentError }
  | { by: "limit"; account: string }
  | { by: "crash"; account: string };

/** How long a stop waits for an agent whose extensions do not let go. It stays busy until they do. */
export const STOP_DEADLINE_MS = 10_000;

const CANCELLED = {
  handover: "It was moved to another Pi process.",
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
  if (by === "shutdown" || by === "handover") return rootClosing();
  return by === "user" || by === "parent" ? new SubagentError("ABORTED", CANCELLED[by]) : callAborted();
}

export function endingOf(run: RunResult, cancellation: Cancellation | undefined): Ending {
  const result = run.text;
  const outlook = run.end === "failed" && { retryable: run.retryable === true };
  if (!cancellation) return { ...ENDS[run.end], result, ...(run.error && { error: run.error }), ...outlook };
  switch (cancellation.by) {
    case "limit":
      return { outcome: "incomplete", result, error: cancellation.account };
    case "crash":
      return { outcome: "failed", result, error: cancellation.account, retryable: true };
    case "shutdown":
      return { outcome: "aborted", result, error: cancellation.reason ?? "The session closed." };
    case "lock":
      return { outcome: "aborted", result, error: `This window lost the lock. ${cancellation.loss.message}` };
    default:
      return { outcome: "aborted", result, error: cancellation.reason ?? CANCELLED[cancellation.by] };
  }
}

/** Undefined unless the task was aborted. */
export function stopCauseOf(outcome: Outcome, cancellation: Cancellation | undefined): StopCause | undefined {
  const by = cancellation?.by ?? "itself";
  return outcome !== "aborted" || by === "limit" || by === "crash" ? undefined : by;
}

/** What the parent's file says of an agent afterwards. One that nobody meant to stop is pointed out after a restart. */
export function stateAfter(by: StopCause | undefined, isSideChat: boolean): Pick<AgentRecord, "state" | "stopped"> {
  if (!by) return { state: "idle" };
  const isSudden = by === "shutdown" || by === "handover" || by === "lock";
  return isSudden && !isSideChat ? { state: "interrupted" } : { state: "interrupted", stopped: true };
}
