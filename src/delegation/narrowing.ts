import { messageOf, quote, SubagentError } from "../tree/errors.ts";
import { allowedTools, deniedTools, roleAllows, roleDenies } from "../tree/role.ts";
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

/** The role with only some of its tools. It becomes the agent's snapshot, so the limit lasts. */
export function narrowed(whole: Role, names: string[] | undefined): Role {
  const tools = names && read(names);
  if (!tools) return whole;
  const allowed = allowedTools(whole);
  // Naming a tool switches it on, and powershell, which is off by default, would stand in for a denied bash.
  const noShell = !allowed && roleDenies(whole, "bash") && !whole.tools?.includes("+powershell");
  const role = { ...whole, disallowedTools: [...(whole.disallowedTools ?? []), ...(noShell ? ["powershell"] : [])] };
  // A pattern is read as a name here, so it passes only where the role's own pattern covers all that it does.
  const beyond = tools.filter((tool) => !roleAllows(role, tool));
  if (beyond.length > 0) {
    const message = `Role ${quote(role.id)} does not allow ${beyond.join(", ")}, and "tools" can only narrow it. Use another role.`;
    throw new SubagentError("INVALID_ARGUMENT", message);
  }
  // To Pi, a list that names no MCP tool leaves them all to codemode.
  const denied = [...deniedTools(role), ...(namesMcp(allowed) && !namesMcp(tools) ? EVERY_MCP_TOOL : [])];
  return { ...role, tools, disallowedTools: denied };
}
