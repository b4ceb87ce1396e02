import type { AgentState, AgentStatus } from "../model/status.ts";
import { type Ending, NO_USAGE, type Progress, type Spending, sum, type Usage } from "../model/task.ts";
import type { Agent } from "./agent.ts";
import type { Leftover } from "./git-port.ts";
import type { Execution, Services } from "./task/execution.ts";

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
  /** Of each of those tasks, and of the one under way. */
  spending: Spending[];
  /** The name of its latest model, if that is not the root's. */
  otherModel?: string;
  last?: Ending;
  live?: LiveView;
  /** The name of its branch, even while it works. */
  branch?: string;
  leftover?: Leftover;
  /** The name of the sibling whose work it builds on. */
  base?: string;
}

function activityOf(status: AgentStatus, activity: string): string {
  if (status === "working") return activity || "thinking";
  if (status === "waiting") return "waiting for its children";
  return status === "closing" || status === "queued" ? status : "opening";
}

function liveView(execution: Execution): LiveView {
  const { agent, progress, limits, unread, trouble, elapsedMs, isSideChat, waitsFor, heldFor } = execution;
  return {
    ...progress,
    steers: [...progress.steers, ...unread.waiting],
    needsUser: execution.openDialogs > 0,
    trouble: trouble.mark,
    activity:
      waitsFor && agent.status === "queued"
        ? `queued after ${waitsFor.name}`
        : activityOf(agent.status, heldFor ?? progress.activity),
    turns: limits.used.turns + (agent.status === "working" ? 1 : 0),
    elapsedMs,
    sideChat: isSideChat,
  };
}

export function viewOf(
  agent: Agent,
  execution: Execution | undefined,
  { branches, attached }: Pick<Services, "branches" | "attached">,
): AgentView {
  const { path, role, status, state, record, tasks } = agent;
  const live = execution && liveView(execution);
  const all = execution ? [...tasks, execution.spending] : tasks;
  return {
    path,
    role: role.id,
    status,
    state,
    sessionFile: record?.sessionFile,
    usage: all.map(({ usage }) => usage).reduce(sum, NO_USAGE),
    spending: all,
    otherModel: attached.unlessRoots(all.at(-1)?.model),
    last: tasks.at(-1)?.ending,
    live,
    branch: record?.branch?.name,
    leftover: branches.of(agent),
    base: agent.base?.name,
  };
}
