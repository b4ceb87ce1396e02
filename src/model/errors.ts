import type { Status } from "./status.ts";

export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "INVALID_CONFIG"
  | "AGENT_TYPE_NOT_FOUND"
  | "INVALID_AGENT_DEFINITION"
  | "CWD_NOT_FOUND"
  | "CWD_NOT_DIRECTORY"
  | "CWD_NOT_ALLOWED"
  | "PROJECT_NOT_TRUSTED"
  | "DELEGATION_DISABLED"
  | "DELEGATION_CYCLE"
  | "DEPTH_LIMIT"
  | "LIVE_AGENT_LIMIT"
  | "COST_LIMIT"
  | "SUBAGENT_NAME_EXISTS"
  | "SUBAGENT_NOT_FOUND"
  | "SUBAGENT_BUSY"
  | "SUBAGENT_NOT_STEERABLE"
  | "STEER_NOT_QUEUED"
  | "SUBAGENT_START_FAILED"
  | "PARENT_MODEL_UNAVAILABLE"
  | "MODEL_UNAVAILABLE"
  | "MODEL_AUTH_UNAVAILABLE"
  | "MERGE_CONFLICT"
  | "MERGE_FAILED"
  | "STORE_ERROR"
  | "SESSION_HISTORY_UNAVAILABLE"
  | "ROOT_SCOPE_IN_USE"
  | "ROOT_CLOSING"
  | "ROOT_SESSION_NOT_PERSISTENT"
  | "ABORTED";

const BRAND = Symbol.for("pi-subagent-tree/refusal");

/** A refusal that a model or a person will read. Its message says what to do next. */
export class SubagentError extends Error {
  /** A reload evaluates this class anew, so `instanceof` goes by a brand that old and new code share. */
  static override [Symbol.hasInstance](value: unknown): value is SubagentError {
    return value instanceof Error && BRAND in value;
  }

  readonly [BRAND] = true;
  readonly code: ErrorCode;
  readonly status: Status | undefined;

  constructor(code: ErrorCode, message: string, status?: Status) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns any other error into SUBAGENT_START_FAILED. */
export function asRefusal(error: unknown): SubagentError {
  if (error instanceof SubagentError) return error;
  return new SubagentError("SUBAGENT_START_FAILED", `${messageOf(error)}. Fix the cause, then try again.`);
}

export function callAborted(): SubagentError {
  return new SubagentError("ABORTED", "The call was cancelled. Call again if it is still needed.");
}

export function rootClosing(): SubagentError {
  return new SubagentError("ROOT_CLOSING", "The session is closing. Resume it to continue.");
}

/** Names are free text, so messages quote them. */
export function quote(name: string): string {
  return JSON.stringify(name);
}
