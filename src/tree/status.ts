import type { Agent, Parent } from "./agent.ts";
import type { Limits, Status } from "./types.ts";

/** A status is stored with every result and report, so it must not grow with the number of finished or queued agents. */
const MAX_LISTED_AT_REST = 50;

/** One parent's direct children and the tree's live agents, at one instant. A name that is only reserved is left out. */
export function statusOf(parent: Parent, live: Agent[], queued: number, limits: Limits): Status {
  const all = [...parent.children.values()].filter(({ status }) => status !== "reserved");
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
      liveAgents: live.length,
      maxLiveAgents: limits.maxLiveAgents,
      ...(queued > 0 && { queuedTasks: queued }),
    },
    opening: live.filter(({ status }) => status === "reserved" || status === "queued" || status === "opening").length,
  };
}
