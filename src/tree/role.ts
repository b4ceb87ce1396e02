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
