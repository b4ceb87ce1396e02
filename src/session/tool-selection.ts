import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { MountSpec } from "../tree/ports.ts";
import { allowedTools, deniedTools, matchesTool, roleAllows } from "../tree/role.ts";
import type { Role } from "../tree/types.ts";

/** Pi never registers an excluded tool, so it stays denied whoever adds or activates it later. */
export function toolSelection({ role, tools: ours }: MountSpec): { tools?: string[]; excludeTools: string[] } {
  // Pi applies a role's list to our tools too, so we add them: a role should not have to list message_parent.
  const allowed = allowedTools(role);
  return {
    tools: allowed ? [...allowed, ...ours.map(({ name }) => name)] : role.tools,
    excludeTools: deniedTools(role),
  };
}

/**
 * Returns a note for the report if the role lists tools that the child never had. Call it at the end of the task, when
 * MCP servers have had time to connect.
 */
export function missingTools(role: Role, session: AgentSession): string[] {
  const present = session.getAllTools().map(({ name }) => name);
  const found = (entry: string): boolean =>
    present.some((tool) => matchesTool(entry, tool) || tool.startsWith(`${entry}__`));
  const missing = (allowedTools(role) ?? []).filter((entry) => roleAllows(role, entry) && !found(entry));
  return missing.length > 0 ? [`Its role lists tools that it did not have: ${missing.join(", ")}.`] : [];
}
