import type { Agent } from "./agent.ts";
import { quote, SubagentError } from "./errors.ts";
import type { Mandate, Target } from "./ports.ts";
import { roleAllows } from "./role.ts";
import type { Limits } from "./types.ts";

/** Decides whether a child may delegate. Only if so are its project's roles and settings read. */
export function mandateOf({ role, path }: Agent, target: Target, limits: Limits): Mandate {
  if (!(role.allowSubagents ?? target.external) || !roleAllows(role, "subagent")) {
    return new SubagentError(
      "DELEGATION_DISABLED",
      `Role ${quote(role.id)} may not delegate here. Do the work yourself.`,
    );
  }
  if (path.length < limits.maxDepth) return target.delegation();
  const message = `Agents nest at most ${limits.maxDepth} deep (max_depth). Do the work yourself.`;
  return new SubagentError("DEPTH_LIMIT", message);
}

/** The same mandate for an agent in a worktree, which knows its directory by the worktree's path. */
export function seenFrom(cwd: string, mandate: Mandate): Mandate {
  if (mandate instanceof SubagentError) return mandate;
  return {
    cwd,
    roles: mandate.roles,
    externalDirectories: mandate.externalDirectories,
    role: (id, tools) => mandate.role(id, tools),
    enter: (requested, signal) => mandate.enter(requested === cwd ? mandate.cwd : requested, signal),
  };
}
