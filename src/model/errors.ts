import type { Status } from "./status.ts";
import { RULES } from "./stop-cause.ts";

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

// What our messages advise a model to do. The user reads the same messages, and cannot follow that advice.

const TO_CONTINUE =
  "The user can carry on later with /agents continue, or now with /agents continue all --model MODEL.";

export const ADVICE = {
  raiseCap: "Do the work yourself, or ask the user to raise it.",
  waitOrDoIt: "Wait for a report, or do the work yourself.",
  doItYourself: "Do the work yourself.",
  correctIt: "Correct it and call again.",
  askOrRename: "Continue it with ask_subagent, or pick another name.",
  askWithoutSteer: "Call ask_subagent without isSteer to give it a task.",
  waitOrSteer: "Wait for its report, or steer it with isSteer: true.",
  continueLater: `Do not retry on this model. ${TO_CONTINUE}`,
  leaveToUser: "Leave it to the user.",
};

/** What the user is shown in place of each. */
const FOR_USER = new Map([
  ...Object.values(ADVICE).map((advice): [string, string] => [advice, ""]),
  [ADVICE.raiseCap, "To raise it: /agents settings."],
  [ADVICE.continueLater, TO_CONTINUE],
  [RULES.user.words, "Stopped by you."],
  [RULES.parent.words, "Stopped by its parent."],
]);

/** An error, or the text of one, as the user should read it. */
export function forUser(error: unknown): string {
  return [...FOR_USER]
    .reduce((text, [advice, instead]) => text.replace(advice, instead), messageOf(error))
    .replace(/(?:Ask the user to|The user (?:must|can)) (\w)/g, (_, first: string) => first.toUpperCase())
    .replace(/ask the user to /g, "")
    .trimEnd();
}
