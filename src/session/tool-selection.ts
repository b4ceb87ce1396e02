import { SUBMIT_RESULT } from "../tree/checks.ts";
import { allowedTools, deniedTools, FILE_WRITERS, roleAllows, SHELLS } from "../tree/role.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { ListedTools } from "./listed-tools.ts";

/**
 * Whether a role with a shell keeps it depends on whether the child's own extensions switch `edit` and `write` off.
 * To see that, a role that lacks them starts with them, and `Withholding` takes them away before the first request.
 */
export function heldBriefly({ role, toolLimits }: MountSpec): string[] {
  if (!SHELLS.some((shell) => roleAllows(role, shell))) return [];
  return FILE_WRITERS.filter((tool) => toolLimits?.switchedOff.includes(tool) && !roleAllows(role, tool));
}

/** Pi never registers an excluded tool, so it stays denied whoever adds or activates it later. */
export function toolSelection(spec: MountSpec, listed: ListedTools): { tools?: string[]; excludeTools: string[] } {
  const { role, tools: ours, toolLimits } = spec;
  const lent = heldBriefly(spec);
  // Pi applies a role's list to our tools too, so we add them: a role should not have to list message_parent.
  return {
    tools: allowedTools(role)
      ? [...listed.names, ...ours.map(({ name }) => name), ...(spec.outputSchema ? [SUBMIT_RESULT] : []), ...lent]
      : role.tools,
    excludeTools: [...deniedTools(role).filter((entry) => !lent.includes(entry)), ...(toolLimits?.denied ?? [])],
  };
}
