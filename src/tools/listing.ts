/** The wording of `list_subagents`. */

import { duration, joined, money, tokens } from "../shared/figures.ts";
import type { ToolResult } from "../tree/session-port.ts";
import type { AgentView } from "../tree/view.ts";
import { nameText, success } from "./results.ts";

const MAX_AT_REST = 100;

export function listing(views: AgentView[]): ToolResult {
  const omitted = new Set(views.filter(({ state }) => state !== "running").slice(0, -MAX_AT_REST));
  const agents = views
    .filter((view) => !omitted.has(view))
    .map(({ path, role, state, live, last, usage }) => ({
      path,
      agentType: role,
      state,
      activity: live?.sideChat
        ? "in a side chat with the user"
        : live?.needsUser
          ? "waiting for the user"
          : live?.activity,
      outcome: live ? undefined : last?.outcome,
      elapsedMs: (live ?? last)?.elapsedMs,
      usage,
    }));
  const lines = agents.map(({ path, agentType, state, activity, outcome, elapsedMs, usage }) => {
    const used = usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
    const facts = [
      state,
      activity,
      outcome,
      elapsedMs !== undefined && duration(elapsedMs),
      used > 0 && `${tokens(used)} tokens`,
      money(usage.cost),
    ];
    return `${"  ".repeat(path.length - 1)}- ${nameText(path.at(-1) ?? "")} (role: ${agentType}): ${joined(facts, ", ")}`;
  });
  const text = joined(
    [...lines, omitted.size > 0 && `(${omitted.size} older ones are not listed; give a name to see one)`],
    "\n",
  );
  return success(text || "You have no subagents.", { agents, omittedCount: omitted.size });
}
