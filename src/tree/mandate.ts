import { quote, SubagentError } from "../model/errors.ts";
import { canWrite, roleAllows } from "../model/role.ts";
import type { Agent } from "./agent.ts";
import type { Config, Mandate, Target } from "./ports.ts";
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

/** Throws if the user is planning, and this agent could change files. */
export function refuseWhilePlanning({ role }: Agent, { toolLimits, mandate }: Config): void {
  if (!toolLimits?.isPlanning || !canWrite(role)) return;
  const readOnly = mandate instanceof SubagentError ? [] : mandate.roles.filter((other) => !canWrite(other));
  const ids = readOnly.slice(0, 10).map(({ id }) => id);
  const choices = ids.length > 0 ? ` These roles cannot: ${ids.join(", ")}.` : "";
  const cause = `The user is planning, and the role ${quote(role.id)} can change files`;
  throw new SubagentError("DELEGATION_DISABLED", `${cause}, so it gets no work until /plan:approve.${choices}`);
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
