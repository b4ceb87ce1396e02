import type { Agent } from "./agent.ts";
import type { Execution } from "./execution.ts";
import type { Leftover } from "./ports.ts";
import type { RootScope } from "./scope.ts";
import { type AgentState, type LastTask, NO_USAGE, type Progress, sum, type Usage } from "./types.ts";

interface LiveView extends Progress {
  turns: number;
  startedAt: number;
  waiting: boolean;
  needsUser: boolean;
  sideChat: boolean;
}

/** An agent as the UI sees it: a snapshot, with no way back to the Execution. */
export interface AgentView {
  path: string[];
  role: string;
  /** One that is `running` and not `live` runs in another window. */
  state: AgentState;
  /** The model has one state for a stop and for a crash. A person needs to tell them apart. */
  shownState: AgentState | "stopped";
  sessionFile?: string;
  /** These two go back as far as this life of the root. */
  usage: Usage;
  last?: LastTask;
  live?: LiveView;
  leftover?: Leftover;
}

function liveView({ phase, progress, finishedTurns, startedAt, openDialogs, isSideChat }: Execution): LiveView {
  const activities = {
    opening: phase,
    working: progress.activity || "thinking",
    waiting: "waiting for its children",
    closing: phase,
  };
  return {
    ...progress,
    activity: activities[phase],
    turns: finishedTurns + (phase === "working" ? 1 : 0),
    startedAt,
    waiting: phase === "waiting",
    needsUser: openDialogs > 0,
    sideChat: isSideChat,
  };
}

export function viewOf(scope: RootScope, agent: Agent): AgentView {
  const { path, role, state, record, execution } = agent;
  const past = scope.ledger.get(record?.sessionId ?? "");
  return {
    path,
    role: role.id,
    state,
    shownState: state === "interrupted" && record?.stopped ? "stopped" : state,
    sessionFile: record?.sessionFile,
    usage: sum(past?.usage ?? NO_USAGE, execution?.progress.usage ?? NO_USAGE),
    last: past?.last,
    live: execution && liveView(execution),
    leftover: scope.leftovers.of(agent),
  };
}

export function indexOfPath(views: AgentView[], path: string[]): number {
  return views.findIndex(
    (view) => view.path.length === path.length && view.path.every((name, at) => name === path[at]),
  );
}
