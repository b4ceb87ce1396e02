/** How the root's own limits on tools become its children's, by the `tool_limits` setting. */
import type { Args } from "@earendil-works/pi-coding-agent";
import type { Settings } from "../delegation/settings.ts";
import { allowedTools, BUILTIN_TOOLS, deniedTools, listed } from "../tree/role.ts";
import type { ToolLimits } from "../tree/session-port.ts";

export type ToolFlags = Pick<Args, "tools" | "excludeTools" | "noBuiltinTools">;

/** What `--tools -name` and `--no-builtin-tools` leave registered, but off. */
function leftOff(flags: ToolFlags): string[] {
  const named = (flags.tools ?? []).map((entry) => entry.replace(/^\+/, ""));
  return [...deniedTools(flags), ...(flags.noBuiltinTools ? BUILTIN_TOOLS.filter((tool) => !listed(named, tool)) : [])];
}

/** `inactive` is what the root would start with, and does not have now. */
export function toolLimitsOf(
  setting: Settings["tool_limits"],
  flags: ToolFlags,
  inactive: string[],
): ToolLimits | undefined {
  if (setting === "none") return undefined;
  const denied = flags.excludeTools ?? [];
  const switchedOff = inactive.filter((tool) => !listed(leftOff(flags), tool));
  if (setting === "denied") return { denied, switchedOff };
  return { denied: [...denied, ...leftOff(flags)], only: allowedTools(flags), switchedOff };
}

/** A warning, if the user may think that a flag binds children when it does not. */
export function unboundFlags(setting: Settings["tool_limits"], flags: ToolFlags): string[] {
  if (setting === "all" || (!allowedTools(flags) && leftOff(flags).length === 0)) return [];
  const flag = flags.noBuiltinTools ? "--no-builtin-tools" : "--tools";
  return [`${flag} limits this session only, not its agents. Set "tool_limits": "all" to bind them too.`];
}
