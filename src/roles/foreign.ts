/**
 * How other coding agents spell the keys and tool names of a role file. Keys are compared without letter case and
 * separators.
 */
import type { roleKeys } from "../model/role.ts";
import { fold } from "../shared/checking.ts";

export type RoleKey =
  keyof typeof roleKeys | "name" | "extends" | "enabled" | "noTools" | "isolated" | "permissionMode" | "defaultModel";

/** For each of our keys, the others that mean the same. `!` marks one that means the opposite. */
const KEYS: Record<RoleKey, string[]> = {
  name: [],
  extends: [],
  description: [],
  model: [],
  defaultModel: [],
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
  permissionMode: [],
  isolated: [],
  allowSubagents: ["spawning", "allowedsubagents", "allownestedsubagents"],
  extensions: ["!noextensions"],
  excludeExtensions: ["excludedextensions", "disallowedextensions", "denyextensions"],
  skills: ["skill"],
  inheritSkills: ["!noskills"],
  contextFiles: ["inheritprojectcontext", "!nocontextfiles", "!omitclaudemd"],
  systemPromptMode: ["promptmode", "systemprompt"],
  maxTurns: ["maxsteps", "steps", "maxiterations"],
  timeoutMs: [],
  isolation: [],
  outputSchema: [],
  maxCost: ["maxbudgetusd", "maxcostusd"],
  fallbackModels: ["fallbackmodel"],
  verify: [],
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

export const LIMITING_KEYS = OUR_KEYS.filter(
  (key) => !/^(name|description|thinking|outputSchema|permissionMode|isolated)$|model|skills/i.test(key),
);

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

/** Whether an unknown key may cap something. Unlike one that `confines`, it guards nothing, so a warning is enough. */
export function looksLikeLimit(typed: string): boolean {
  return /^(max|constrain|guardrail|spawns$)|(limits?|cap|quota|ceiling|only|max)$/.test(fold(typed));
}

/** Whether `hooks` has only events that run beside the work, and so can refuse none of it. */
export function onlyObserves(hooks: unknown): boolean {
  const observing =
    /^(pre(execution|task)?|post.*|on(error|failure|success)|(session|subagent)start|sessionend|notification)$/;
  return typeof hooks === "object" && Object.keys(hooks ?? {}).every((event) => observing.test(fold(event)));
}

const POWER_KEYS: RoleKey[] = [
  "permissionMode",
  "isolated",
  "tools",
  "disallowedTools",
  "noTools",
  "readonly",
  "allowSubagents",
  "extensions",
  "excludeExtensions",
  "isolation",
];

/** Whether a key says which tools a child gets, so that losing it would widen the role. */
export function limitsPower(typed: string): boolean {
  const key = meaningOf(typed)?.key;
  if (key) return POWER_KEYS.includes(key);
  return /^(permission|sandbox|isolat)/.test(fold(typed));
}
