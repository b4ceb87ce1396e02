import { messageOf, quote, SubagentError } from "../tree/errors.ts";
import { allowedTools, deniedTools, namesFor, roleAllows, roleDenies } from "../tree/role.ts";
import type { Role } from "../tree/types.ts";
import { readAllowed } from "./tool-lists.ts";

const EVERY_MCP_TOOL = ["mcp__*", "*_mcp_resource*"];

const namesMcp = (tools: string[] = []): boolean => tools.some((tool) => tool.startsWith("mcp__"));

function read(names: string[]): string[] | undefined {
  try {
    if (names.some((name) => /^\s*[+-]/.test(name))) throw new Error("takes plain names, without + or -");
    return readAllowed(names);
  } catch (error) {
    throw new SubagentError("INVALID_ARGUMENT", `"tools" ${messageOf(error)}. Correct it and call again.`);
  }
}

/**
 * Returns the role with only the named tools. The result is stored with the agent, so later asks have the same limit.
 */
export function narrowed(whole: Role, names: string[] | undefined): Role {
  const tools = names && read(names);
  if (!tools) return whole;
  const allowed = allowedTools(whole);
  // Naming a tool switches it on, even powershell, which is off by default. A role that denies bash must not gain
  // another shell that way.
  const noShell = !allowed && roleDenies(whole, "bash") && !whole.tools?.includes("+powershell");
  const role = { ...whole, disallowedTools: [...(whole.disallowedTools ?? []), ...(noShell ? ["powershell"] : [])] };
  // A requested pattern is checked as if it were a name, so it passes only if one of the role's patterns covers it
  // whole. No pattern covers `kit:saw`, which is not a tool's name.
  const covers = (tool: string): boolean =>
    allowed && tool.includes(":") ? allowed.includes(tool) : namesFor(tool).every((name) => roleAllows(role, name));
  const beyond = tools.filter((tool) => !covers(tool));
  if (beyond.length > 0) {
    const message = `Role ${quote(role.id)} does not allow ${beyond.join(", ")}, and "tools" can only narrow it. Use another role.`;
    throw new SubagentError("INVALID_ARGUMENT", message);
  }
  // If a list names no MCP tool, Pi leaves all of them callable through codemode. So when narrowing drops the last one,
  // we deny them all.
  const denied = [...deniedTools(role), ...(namesMcp(allowed) && !namesMcp(tools) ? EVERY_MCP_TOOL : [])];
  return { ...role, tools, disallowedTools: denied };
}
