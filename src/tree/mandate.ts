import type { Agent } from "./agent.ts";
import { quote, SubagentError } from "./errors.ts";
import type { Mandate, Target } from "./ports.ts";
import type { Limits, Role } from "./types.ts";

/** Pi's rule for an entry of a tool list: the exact name, with `*` for any run of characters. */
export function matchesTool(entry: string, tool: string): boolean {
  const [first = "", ...rest] = entry.split("*");
  const last = rest.pop();
  if (last === undefined) return entry === tool;
  if (!tool.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = tool.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return tool.length - last.length >= at && tool.endsWith(last);
}

const DENIED_WHEN_READONLY = ["edit", "write", "bash", "powershell"];

/** The role's list of the only tools allowed. A list of `+name` and `-name` changes the defaults instead. */
export function allowedTools({ tools }: Role): string[] | undefined {
  return tools?.some((entry) => /^[+-]/.test(entry)) ? undefined : tools;
}

export function deniedTools(role: Role): string[] {
  const removed = (role.tools ?? []).filter((entry) => entry.startsWith("-")).map((entry) => entry.slice(1));
  return [...(role.disallowedTools ?? []), ...removed, ...(role.readonly ? DENIED_WHEN_READONLY : [])];
}

export function roleDenies(role: Role, tool: string): boolean {
  return deniedTools(role).some((entry) => matchesTool(entry, tool));
}

export function roleAllows(role: Role, tool: string): boolean {
  return !roleDenies(role, tool) && (allowedTools(role)?.some((entry) => matchesTool(entry, tool)) ?? true);
}

export function isolates({ isolation }: Role, by: "process" | "worktree"): boolean {
  return isolation === by || isolation === "both";
}

export function depthLimit(limits: Limits): SubagentError {
  return new SubagentError(
    "DEPTH_LIMIT",
    `Agents nest at most ${limits.maxDepth} deep (max_depth). Do the work yourself.`,
  );
}

/** Decides whether a child may delegate. Only if so are its project's roles and settings read. */
export function mandateOf({ role, path }: Agent, target: Target, limits: Limits): Mandate {
  if (!(role.allowSubagents ?? target.external) || !roleAllows(role, "subagent")) {
    return new SubagentError(
      "DELEGATION_DISABLED",
      `Role ${quote(role.id)} may not delegate here. Do the work yourself.`,
    );
  }
  return path.length >= limits.maxDepth ? depthLimit(limits) : target.delegation();
}

/** The same mandate for an agent in a worktree, which knows its directory by the worktree's path. */
export function seenFrom(cwd: string, mandate: Mandate): Mandate {
  if (mandate instanceof SubagentError) return mandate;
  return {
    cwd,
    roles: mandate.roles,
    externalDirectories: mandate.externalDirectories,
    role: (id) => mandate.role(id),
    enter: (requested, signal) => mandate.enter(requested === cwd ? mandate.cwd : requested, signal),
  };
}
