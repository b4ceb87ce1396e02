/** How the root's own limits on tools become its children's, by the `tool_limits` setting. */
import type { Args } from "@earendil-works/pi-coding-agent";
import { BUILTIN_TOOLS, FILE_WRITERS, SHELLS } from "../pi-compat/rules.ts";
import { allowedTools, askedTools, deniedTools, hasByDefault, listed, type Role, roleAllows } from "./role.ts";
import type { Settings } from "./settings.ts";

/** The limits on a caller's tools that also bind its children. Entries may be patterns. */
export interface ToolLimits extends Guards {
  denied: string[];
  /** No tool but these. */
  only?: string[];
}

export type ToolFlags = Pick<Args, "tools" | "excludeTools" | "noBuiltinTools" | "noTools">;

/** The limits that other extensions put on a session. */
export interface Guards {
  /** The tools that a session would start with, and does not have now. */
  switchedOff: string[];
  /** While the user is planning, only read-only agents get work. */
  isPlanning?: boolean;
}

/** The root's only tools, if its flags give such a list. */
const onlyIn = (flags: ToolFlags): string[] | undefined => (flags.noTools ? askedTools(flags) : allowedTools(flags));

/** What `--tools -name` and `--no-builtin-tools` leave registered, but off. */
function leftOff(flags: ToolFlags): string[] {
  const builtins = flags.noBuiltinTools ? BUILTIN_TOOLS.filter((tool) => !listed(askedTools(flags), tool)) : [];
  return [...deniedTools(flags), ...builtins];
}

export function toolLimitsOf(
  setting: Settings["tool_limits"],
  flags: ToolFlags,
  guards: Guards,
): ToolLimits | undefined {
  if (setting === "none") return undefined;
  const denied = flags.excludeTools ?? [];
  const switchedOff = guards.switchedOff.filter((tool) => !listed(leftOff(flags), tool));
  if (setting === "denied") return { ...guards, switchedOff, denied };
  return { ...guards, switchedOff, denied: [...denied, ...leftOff(flags)], only: onlyIn(flags) };
}

/** Users limit the root's tools either for safety or to make it delegate, so say whether agents are bound too. */
export function flagNotice(setting: Settings["tool_limits"], flags: ToolFlags): string[] {
  if (setting === "all" || (!onlyIn(flags) && leftOff(flags).length === 0)) return [];
  const flag = flags.noTools ? "--no-tools" : flags.noBuiltinTools ? "--no-builtin-tools" : "--tools";
  return setting
    ? [`${flag} limits this session only, not its agents. Set "tool_limits": "all" to bind them too.`]
    : [`${flag} binds subagents too. If this session only delegates, set "tool_limits": "denied".`];
}

/** It goes by the flags alone, since a tool's description must not change when an extension switches a tool off. */
export function mayRunCommands(role: Role, limits: ToolLimits | undefined): boolean {
  const { denied = [], only = ["*"] } = limits ?? {};
  return SHELLS.some((tool) => hasByDefault(role, tool) && listed(only, tool) && !listed(denied, tool));
}

/** Whether a caller under these limits has `edit` or `write`. The root has no role. */
export function mayEdit(role: Role | undefined, limits: ToolLimits | undefined): boolean {
  const { denied = [], only = ["*"], switchedOff = [], isPlanning } = limits ?? {};
  const has = (tool: string): boolean => listed(only, tool) && !listed([...denied, ...switchedOff], tool);
  return !isPlanning && FILE_WRITERS.some((tool) => has(tool) && (!role || roleAllows(role, tool)));
}
