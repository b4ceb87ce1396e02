import type { Parent } from "./agent.ts";
import type { ActivityPeriod } from "./period.ts";
import type { Limits, Status } from "./types.ts";

/** Without a cap, the cost of status lists would grow with the square of the agents. */
const MAX_LISTED_AT_REST = 50;

/** One parent's direct children and the tree's slots, at one instant. */
export function statusOf(period: ActivityPeriod, parent: Parent, limits: Limits): Status {
  const all = [...parent.children.values()].filter((agent) => agent.established);
  const omitted = new Set(all.filter((agent) => agent.state !== "running").slice(0, -MAX_LISTED_AT_REST));
  const listed = all
    .filter((agent) => !omitted.has(agent))
    .map(({ name, role, state }) => ({ name, agentType: role.id, state }));
  const active = listed.filter(({ state }) => state === "running").map(({ name, agentType }) => ({ name, agentType }));
  return {
    delegation: {
      activeDirectSubagents: active,
      activeDirectSubagentCount: active.length,
      directSubagents: listed,
      directSubagentCount: all.length,
      omittedCount: omitted.size,
      liveAgents: period.executions.size,
      maxLiveAgents: limits.maxLiveAgents,
    },
    opening: [...period.executions].filter((execution) => execution.phase === "opening").length,
  };
}
