/**
 * How other coding agents spell the keys and tool names of a role file. Keys are compared without letter case and
 * separators.
 */
import type { roleKeys } from "../shared/role-schema.ts";
import { fold } from "./spelling.ts";

export type RoleKey = keyof typeof roleKeys | "name" | "enabled" | "noTools";

/** For each of our keys, the others that mean the same. `!` marks one that means the opposite. */
const KEYS: Record<RoleKey, string[]> = {
  name: [],
  description: [],
  model: [],
  thinking: ["thinkinglevel", "effort", "reasoningeffort"],
  tools: ["tool", "allowedtools", "allowtools"],
  disallowedTools: [
    "disallowtools",
    "denytools",
    "deniedtools",
    "excludetools",
    "excludedtools",
    "disabledtools",
    "blockedtools",
  ],
  noTools: [],
  readonly: [],
  allowSubagents: ["spawning"],
  extensions: ["!noextensions"],
  contextFiles: ["inheritprojectcontext", "!nocontextfiles"],
  systemPromptMode: ["promptmode", "systemprompt"],
  maxTurns: ["maxsteps", "steps", "maxiterations"],
  timeoutMs: [],
  isolation: [],
  enabled: ["!disabled", "!disable", "!disablemodelinvocation"],
};

/** Other tools' names for Pi's tools, in lower case. Pi's own names are here to catch their capitalised forms. */
export const TOOL_NAMES = new Map(
  Object.entries({
    read: ["readfile", "read_file"],
    write: ["writefile", "write_file"],
    edit: ["multiedit", "edit_file"],
    bash: ["shell", "run_shell_command"],
    powershell: [],
    grep: [],
    find: ["glob"],
    ls: ["list_directory"],
    codemode: [],
    tool_search: ["toolsearch"],
    subagent: ["task", "agent"],
    ask_subagent: [],
  }).flatMap(([tool, others]) => [tool, ...others].map((name) => [name, tool] as const)),
);

/**
 * Matches the keys with which other coding agents restrict a child in ways that we cannot. Ignoring such a key would
 * give the child more power than its author meant.
 */
const CONFINING =
  /^(runner|cli|launcher|cwd|hooks|container|)$|tool|permission|sandbox|isolat|worktree|extension|timeout|depth|budget|approval|^(allow|disallow|deny|denied|exclude|block|restrict|forbid)/;

function isRoleKey(key: string): key is RoleKey {
  return Object.hasOwn(KEYS, key);
}

const OUR_KEYS = Object.keys(KEYS).filter(isRoleKey);

const MEANINGS = new Map(
  OUR_KEYS.flatMap((key) =>
    [key, ...KEYS[key]].map((spelling) => [fold(spelling), { key, negated: spelling.startsWith("!") }] as const),
  ),
);

export const LIMITING_KEYS = OUR_KEYS.filter((key) => !["name", "description", "model", "thinking"].includes(key));

export function meaningOf(typed: string): { key: RoleKey; negated: boolean } | undefined {
  return MEANINGS.get(fold(typed));
}

/**
 * Whether an unknown key may restrict the child. One with no letters, such as YAML's merge key `<<`, counts too,
 * because it can bring in any other key.
 */
export function confines(typed: string): boolean {
  return !meaningOf(typed) && CONFINING.test(fold(typed));
}

/** Whether a key says which tools a child gets, so that losing it would widen the role. */
export function limitsPower(typed: string): boolean {
  const key = meaningOf(typed)?.key;
  if (key)
    return ["tools", "disallowedTools", "noTools", "readonly", "allowSubagents", "extensions", "isolation"].includes(
      key,
    );
  return /^(permission|sandbox|isolat)/.test(fold(typed));
}
