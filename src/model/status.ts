/** An agent's status, and the words for it that the user and a model are shown. */

import type { AgentRecord } from "./agent.ts";
import { RULES, type StopCause } from "./stop-cause.ts";
import type { Outcome } from "./task.ts";

/** The stages of an Execution. A new agent is `reserved` instead of `opening`, since it may yet be rolled back. */
export type Phase = "reserved" | "queued" | "opening" | "working" | "waiting" | "closing";

/**
 * `elsewhere` is running in another window. `interrupted` is waiting for `/agents continue`, and `stopped` is not.
 * `idle` is at rest with no outcome on record.
 */
export type AgentStatus =
  Phase | Exclude<Outcome, "aborted"> | "stopped" | "interrupted" | "idle" | "elsewhere" | "removing";

/** The four words that a model is given. */
export type AgentState = "running" | "queued" | "done" | "interrupted";

export type StoredState = Pick<AgentRecord, "state" | "stopped">;

/** For each status, the word that the user sees and the one that a model does. */
const WORDS: Record<AgentStatus, [user: string, model: AgentState]> = {
  reserved: ["running", "running"],
  opening: ["running", "running"],
  working: ["running", "running"],
  waiting: ["running", "running"],
  closing: ["running", "running"],
  elsewhere: ["running", "running"],
  queued: ["queued", "queued"],
  completed: ["done", "done"],
  failed: ["failed", "done"],
  incomplete: ["incomplete", "done"],
  stopped: ["stopped", "interrupted"],
  interrupted: ["interrupted", "interrupted"],
  idle: ["idle", "done"],
  removing: ["removing", "done"],
};

export const wordOf = (status: AgentStatus): string => WORDS[status][0];
export const stateOf = (status: AgentStatus): AgentState => WORDS[status][1];

const TALLIED = ["running", "queued", "done", "failed", "incomplete", "stopped", "interrupted", "idle"];

/** Such as `2 running` and `1 done`. */
export function tallyOf(statuses: AgentStatus[]): string[] {
  return TALLIED.flatMap((word) => {
    const { length } = statuses.filter((status) => wordOf(status) === word);
    return length > 0 ? `${length} ${word}` : [];
  });
}

/** Of an agent with no task in this window. `outcome` is that of its last task, and `lead` the status of its parent. */
export function statusAtRest({ state, stopped }: StoredState, outcome?: Outcome, lead?: AgentStatus): AgentStatus {
  if (state === "running" || state === "opening") return "elsewhere";
  if (state !== "interrupted") return outcome === undefined || outcome === "aborted" ? "idle" : outcome;
  // Only a lead can read its child's report, so the child goes on only if the lead does.
  const hasLeadEnded = lead === "stopped" || (lead !== undefined && stateOf(lead) === "done");
  return stopped || hasLeadEnded ? "stopped" : "interrupted";
}

/** What the parent's file says of an agent whose task has ended for this cause. */
export function stateAfter(by: StopCause | undefined, isSideChat = false): StoredState {
  if (!by || RULES[by].outcome !== "aborted") return { state: "idle" };
  return RULES[by].continues === "always" && !isSideChat
    ? { state: "interrupted" }
    : { state: "interrupted", stopped: true };
}

/** `stateAfter` for an agent that a killed Pi left in mid-task, whose history may still have an ending. */
export function stateAfterKill(stored: StoredState, outcome: Outcome = "aborted", isSideChat = false): StoredState {
  if (stored.state === "opening") return { state: "idle" };
  return stored.state === "running" ? stateAfter(outcome === "aborted" ? "kill" : undefined, isSideChat) : stored;
}

/** One parent's direct children and the tree's slots, at one instant. */
export interface Status {
  delegation: {
    activeDirectSubagents: { name: string; agentType: string }[];
    activeDirectSubagentCount: number;
    directSubagents: { name: string; agentType: string; state: AgentState }[];
    directSubagentCount: number;
    omittedCount: number;
    liveAgents: number;
    maxLiveAgents: number;
    /** In the whole tree. Absent if there are none. */
    queuedTasks?: number;
  };
  /** How many of the live agents have no session yet. */
  opening: number;
}
