import type { Agent } from "./agent.ts";
import type { Execution } from "./execution.ts";
import type { Leftover } from "./ports.ts";
import type { Services } from "./services.ts";
import {
  type AgentState,
  type AgentStatus,
  NO_USAGE,
  type Progress,
  sum,
  type TaskEnding,
  type Usage,
} from "./types.ts";

interface LiveView extends Progress {
  turns: number;
  elapsedMs: number;
  needsUser: boolean;
  sideChat: boolean;
}

/** A snapshot of an agent, as plain data. */
export interface AgentView {
  path: string[];
  role: string;
  status: AgentStatus;
  /** The status in the three words that a model is given. */
  state: AgentState;
  sessionFile?: string;
  /** Over all the tasks that its history records. */
  usage: Usage;
  last?: TaskEnding;
  live?: LiveView;
  leftover?: Leftover;
}

function activityOf(status: AgentStatus, activity: string): string {
  if (status === "working") return activity || "thinking";
  if (status === "waiting") return "waiting for its children";
  return status === "closing" ? "closing" : "opening";
}

function liveView({ agent: { status }, snapshot, startedAt, isSideChat }: Execution, now: number): LiveView {
  const { finishedTurns, ...progress } = snapshot;
  return {
    ...progress,
    activity: activityOf(status, progress.activity),
    turns: finishedTurns + (status === "working" ? 1 : 0),
    elapsedMs: now - startedAt,
    sideChat: isSideChat,
  };
}

export function viewOf(
  agent: Agent,
  execution: Execution | undefined,
  { leftovers, clock }: Pick<Services, "leftovers" | "clock">,
): AgentView {
  const { path, role, status, state, record, tasks } = agent;
  const live = execution && liveView(execution, clock.now());
  return {
    path,
    role: role.id,
    status,
    state,
    sessionFile: record?.sessionFile,
    usage: tasks.map(({ usage }) => usage).reduce(sum, live?.usage ?? NO_USAGE),
    last: tasks.at(-1)?.ending,
    live,
    leftover: leftovers.of(agent),
  };
}
