/**
 * Translates `tools` and `disallowedTools` into Pi's tool names. An error's message is worded to follow the key's name.
 */
import { ADVICE, messageOf, quote, SubagentError } from "../model/errors.ts";
import { allowedTools, deniedTools, namesFor, type Role, roleAllows, roleDenies } from "../model/role.ts";
import { shown } from "../shared/checking.ts";
import { TOOL_NAMES } from "./foreign.ts";

const NAME = /^[\w*][\w.*-]*$/;
/** Tools named by their extension, such as `my-plugin:search`. Which they are is known only once a child has loaded. */
const OF_EXTENSION = /^\w[\w.-]*:[\w@./*-]+$/;

function namesIn(value: unknown): string[] {
  if (typeof value === "boolean") return [value ? "all" : "none"];
  const items: unknown[] = Array.isArray(value) ? value : [value];
  return items.flatMap((item) => {
    if (typeof item === "object" && item !== null)
      throw new Error("must be a list of tool names, not a map or nested list");
    if (typeof item !== "string") throw new Error(`has ${shown(item)}, which is no tool name`);
    return item
      .normalize("NFKC")
      .replace(/\p{Cf}/gu, "")
      .replace(/(?<=\w)\(\*\)/g, "")
      .split(/[\s,;|、"'`“”‘’]+/)
      .filter(Boolean)
      .map((name) => (/^mcp:[\w*]/.test(name) ? name.replace(/[:/]/g, "__") : name));
  });
}

/** Returns Pi's names for a typed name. Pi matches by exact case, so denying `Write` as typed would deny nothing. */
function inPi(name: string): string[] {
  if (OF_EXTENSION.test(name)) throw new Error(`has ${shown(name)}; name the tool itself here, without its extension`);
  if (!NAME.test(name))
    throw new Error(`has ${shown(name)}, which is no tool name; rules for a tool's arguments are not supported`);
  const known = TOOL_NAMES.get(name.toLowerCase());
  if (known) return [known];
  // To Claude Code, `mcp__server` means every tool of that server.
  return /^mcp__(?!.*(__|\*))/.test(name) ? [name, `${name}__*`] : [name];
}

function isOnly(names: string[], ...words: string[]): boolean {
  return names.length === 1 && words.includes(names[0]?.toLowerCase() ?? "");
}

/** Undefined means no limit. */
export function readAllowed(value: unknown): string[] | undefined {
  const names = namesIn(value);
  if (isOnly(names, "all", "*", "inherit")) return undefined;
  if (isOnly(names, "none")) return [];
  const signs = names.map((name) => /^[+-]/.exec(name)?.[0] ?? "");
  if (signs.some(Boolean) && (signs.includes("") || names.some((name) => name.includes("*")))) {
    throw new Error("cannot mix +name and -name with plain names or patterns");
  }
  const entries = names.flatMap((name, at) => {
    const sign = signs[at] ?? "";
    if (OF_EXTENSION.test(name)) return name;
    // Claude Code's one tool both starts an agent and resumes it.
    if (/^(agent|task)$/i.test(name)) return ["subagent", "ask_subagent"];
    if (!sign) return inPi(name);
    if (inPi(name.slice(1)).length > 1) throw new Error(`cannot add or remove a whole MCP server with ${shown(name)}`);
    return (sign === "-" ? spellings(name.slice(1)) : inPi(name.slice(1))).map((tool) => sign + tool);
  });
  return [...new Set(entries)];
}

/** Denying too much is safe, so a name is denied in each spelling that an extension may have given the tool. */
function spellings(name: string): string[] {
  const asTyped = inPi(name);
  if (TOOL_NAMES.has(name.toLowerCase())) return asTyped;
  const snake = name.replace(/([a-z\d])([A-Z])/g, "$1_$2").replaceAll("-", "_");
  return [...asTyped, ...[name.toLowerCase(), snake.toLowerCase()].flatMap(inPi)];
}

export function readDenied(value: unknown): string[] {
  const names = namesIn(value);
  if (isOnly(names, "none")) return [];
  return names.some((name) => name.toLowerCase() === "all") ? ["*"] : [...new Set(names.flatMap(spellings))];
}

const EVERY_MCP_TOOL = ["mcp__*", "*_mcp_resource*"];

const namesMcp = (tools: string[] = []): boolean => tools.some((tool) => tool.startsWith("mcp__"));

function readNames(names: string[]): string[] | undefined {
  try {
    if (names.some((name) => /^\s*[+-]/.test(name))) throw new Error("takes plain names, without + or -");
    return readAllowed(names);
  } catch (error) {
    throw new SubagentError("INVALID_ARGUMENT", `"tools" ${messageOf(error)}. ${ADVICE.correctIt}`);
  }
}

/**
 * Returns the role with only the named tools. The result is stored with the agent, so later asks have the same limit.
 */
export function narrowed(whole: Role, names: string[] | undefined): Role {
  const tools = names && readNames(names);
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
