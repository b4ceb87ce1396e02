/** A role as an agent keeps it, and what it allows. */
import { type Static, Type } from "@sinclair/typebox";
import { FILE_WRITERS, matchesTool, mcpToolName, SHELLS } from "../pi-compat/rules.ts";

/** A longer delay overflows Node's timers, which then fire at once. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const names = Type.Array(Type.String({ minLength: 1 }));

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export const ISOLATIONS = ["process", "worktree", "both"] as const;

/** The keys of a role file, as a snapshot keeps them. */
export const roleKeys = {
  description: Type.Optional(Type.String()),
  tools: Type.Optional(names),
  disallowedTools: Type.Optional(names),
  readonly: Type.Optional(Type.Boolean()),
  thinking: Type.Optional(Type.Enum([...THINKING_LEVELS])),
  model: Type.Optional(Type.String()),
  allowSubagents: Type.Optional(Type.Boolean()),
  extensions: Type.Optional(names),
  excludeExtensions: Type.Optional(names),
  skills: Type.Optional(names),
  inheritSkills: Type.Optional(Type.Boolean()),
  contextFiles: Type.Optional(Type.Boolean()),
  systemPromptMode: Type.Optional(Type.Enum(["append", "replace"])),
  maxTurns: Type.Optional(Type.Integer({ minimum: 1 })),
  timeoutMs: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_TIMEOUT_MS })),
  isolation: Type.Optional(Type.Enum(["none", ...ISOLATIONS])),
  outputSchema: Type.Optional(Type.Record(Type.String(), Type.Unknown())),
  maxCost: Type.Optional(Type.Number({ exclusiveMinimum: 0 })),
  fallbackModels: Type.Optional(names),
  verify: Type.Optional(Type.String({ minLength: 1 })),
};

/** A whole role. An agent keeps the one that it was created with. */
export const Role = Type.Object({
  id: Type.String(),
  source: Type.String(),
  contentHash: Type.String(),
  prompt: Type.String(),
  ...roleKeys,
});
export type Role = Static<typeof Role>;
export type Thinking = NonNullable<Role["thinking"]>;
export type Isolation = NonNullable<Role["isolation"]>;

/** What other tools mean by `isolated`. */
export const ISOLATED: Partial<Role> = { extensions: [], skills: [], inheritSkills: false };

/** Only a task with a schema has this tool. */
export const SUBMIT_RESULT = "submit_result";
/** Only a role that lists this tool has it. */
export const GIT_READ = "git_read";
const DENIED_WHEN_READONLY = [...FILE_WRITERS, ...SHELLS];

export function listed(entries: string[], tool: string): boolean {
  return entries.some((entry) => matchesTool(entry, tool));
}

/** Pi has no web tools. These are the names that extensions give to Claude Code's two. */
const WEB_TOOLS = new Map([
  ["WebFetch", ["webfetch", "web_fetch", "fetch_content", "fetch_url"]],
  ["WebSearch", ["websearch", "web_search"]],
]);

/** The names that a listed tool may have in a session. */
export function namesFor(entry: string): string[] {
  const others = entry.startsWith("mcp__") ? [mcpToolName(entry)] : (WEB_TOOLS.get(entry) ?? []);
  return [...new Set([entry, ...others])];
}

/** The role's list of the only tools allowed. A list of `+name` and `-name` changes the defaults instead. */
export function allowedTools({ tools }: Pick<Role, "tools">): string[] | undefined {
  return tools?.some((entry) => /^[+-]/.test(entry)) ? undefined : tools;
}

/** The tools that a list asks for, as `name` or as `+name`. */
export function askedTools({ tools = [] }: Pick<Role, "tools">): string[] {
  return tools.filter((entry) => !entry.startsWith("-")).map((entry) => entry.replace(/^\+/, ""));
}

export function deniedTools(role: Pick<Role, "tools" | "disallowedTools" | "readonly">): string[] {
  const removed = (role.tools ?? []).filter((entry) => entry.startsWith("-")).map((entry) => entry.slice(1));
  const entries = [...(role.disallowedTools ?? []), ...removed, ...(role.readonly ? DENIED_WHEN_READONLY : [])];
  return [...new Set(entries.flatMap(namesFor))];
}

export function roleDenies(role: Role, tool: string): boolean {
  return listed(deniedTools(role), tool);
}

export function roleAllows(role: Role, tool: string): boolean {
  return !roleDenies(role, tool) && listed(allowedTools(role)?.flatMap(namesFor) ?? ["*"], tool);
}

/** For a tool that writes or runs commands. Pi has powershell off, unless a list names it. */
export function hasByDefault(role: Role, tool: string): boolean {
  return (tool !== "powershell" || !!role.tools?.some((entry) => entry.endsWith(tool))) && roleAllows(role, tool);
}

export function canWrite(role: Role): boolean {
  return DENIED_WHEN_READONLY.some((tool) => hasByDefault(role, tool));
}

export function isolates({ isolation }: Role, by: "process" | "worktree"): boolean {
  return isolation === by || isolation === "both";
}
