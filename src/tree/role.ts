/** What a role snapshot allows and asks for. */
import type { Role } from "./types.ts";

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

/** Only a role that lists this tool has it. */
export const GIT_READ = "git_read";
export const FILE_WRITERS = ["edit", "write"];
export const SHELLS = ["bash", "powershell"];
export const BUILTIN_TOOLS = ["read", "grep", "find", "ls", ...FILE_WRITERS, ...SHELLS];

const DENIED_WHEN_READONLY = [...FILE_WRITERS, ...SHELLS];

export function listed(entries: string[], tool: string): boolean {
  return entries.some((entry) => matchesTool(entry, tool));
}

/** Pi has no web tools. These are the names that extensions give to Claude Code's two. */
const WEB_TOOLS = new Map([
  ["WebFetch", ["webfetch", "web_fetch", "fetch_content", "fetch_url"]],
  ["WebSearch", ["websearch", "web_search"]],
]);

/** The names that a listed tool may have in a session. In an MCP name, Pi writes a hyphen or a dot as `_`. */
export function namesFor(entry: string): string[] {
  const others = entry.startsWith("mcp__") ? [entry.replace(/[.-]/g, "_")] : (WEB_TOOLS.get(entry) ?? []);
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

export function canWrite(role: Role): boolean {
  // Pi has powershell off, unless a list names it.
  const isOn = (tool: string): boolean => tool !== "powershell" || !!role.tools?.some((entry) => entry.endsWith(tool));
  return DENIED_WHEN_READONLY.some((tool) => isOn(tool) && roleAllows(role, tool));
}

export function isolates({ isolation }: Role, by: "process" | "worktree"): boolean {
  return isolation === by || isolation === "both";
}
