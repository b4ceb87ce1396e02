import type { Agent } from "./agent.ts";
import type { Execution } from "./execution.ts";
import type { Leftover } from "./git-port.ts";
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
  /** A few words, if it is repeating itself or has fallen silent. */
  trouble?: string;
  sideChat: boolean;
}

/** A snapshot of an agent, as plain data. */
export interface AgentView {
  path: string[];
  role: string;
  status: AgentStatus;
  /** The status in the four words that a model is given. */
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
  return status === "closing" || status === "queued" ? status : "opening";
}

function liveView({ agent: { status }, observer, limits, work, elapsedMs, isSideChat }: Execution): LiveView {
  const { progress, needsUser, trouble } = observer;
  return {
    ...progress,
    steers: [...progress.steers, ...work.texts],
    needsUser,
    trouble: trouble.mark,
    activity: activityOf(status, progress.activity),
    turns: limits.finishedTurns + (status === "working" ? 1 : 0),
    elapsedMs,
    sideChat: isSideChat,
  };
}

export function viewOf(
  agent: Agent,
  execution: Execution | undefined,
  { leftovers }: Pick<Services, "leftovers">,
): AgentView {
  const { path, role, status, state, record, tasks } = agent;
  const live = execution && liveView(execution);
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
