/** Which tools a child has. */

import type { AgentSession, Extension, ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import {
  allowedTools,
  BUILTIN_TOOLS,
  deniedTools,
  FILE_WRITERS,
  listed,
  matchesTool,
  namesFor,
  roleAllows,
  SHELLS,
} from "../model/role.ts";
import { startingTools, switchedOffIn, USUAL_TOOLS } from "../pi-compat/rules.ts";
import { field, listAt } from "../shared/text.ts";
import { SUBMIT_RESULT } from "../tree/checks.ts";
import type { MountSpec, ToolLimits } from "../tree/session-port.ts";
import type { Role } from "../tree/types.ts";
import { isCalled, type Plan } from "./extensions.ts";

/**
 * Whether a role with a shell keeps it depends on whether the child's own extensions switch `edit` and `write` off.
 * To see that, a role that lacks them starts with them, and `Withholding` takes them away before the first request.
 */
function heldBriefly({ role, toolLimits }: MountSpec): string[] {
  if (!SHELLS.some((shell) => roleAllows(role, shell))) return [];
  return FILE_WRITERS.filter((tool) => toolLimits?.switchedOff.includes(tool) && !roleAllows(role, tool));
}

/** Pi never registers an excluded tool, so it stays denied whoever adds or activates it later. */
export function toolSelection(spec: MountSpec, listed: ListedTools): { tools?: string[]; excludeTools: string[] } {
  const { role, tools: ours, toolLimits } = spec;
  const lent = heldBriefly(spec);
  // Pi applies a role's list to our tools too, so we add them: a role should not have to list message_parent.
  return {
    tools: allowedTools(role)
      ? [...listed.names, ...ours.map(({ name }) => name), ...(spec.outputSchema ? [SUBMIT_RESULT] : []), ...lent]
      : role.tools,
    excludeTools: [...deniedTools(role).filter((entry) => !lent.includes(entry)), ...(toolLimits?.denied ?? [])],
  };
}

// Makes each tool in a role's list one that the child can call, or names it in the report.

/** As long as Pi waits for a server whose tools it declares. */
const CONNECT_MS = 10_000;

/** The tools through which Pi reaches those that it does not declare to the model. */
const ROUTES = ["codemode", "tool_search"];

const isIndirect = ({ exposure }: ToolInfo): boolean => exposure === "codemode" || exposure === "deferred";

/** Some providers refuse a whole request over one odd parameter name. */
const canDeclare = ({ parameters }: ToolInfo): boolean =>
  Object.keys(field(parameters, "properties") ?? {}).every((name) => /^[\w.-]+$/.test(name));

export class ListedTools {
  readonly #role: Role;
  /** For each entry of the list, the names and patterns that it stands for. */
  readonly #entries = new Map<string, string[]>();
  #canWait = false;

  constructor(role: Role) {
    this.#role = role;
  }

  /** The list to give Pi. An older Pi does not say when a server has connected, but its `tool_search` waits for that. */
  get names(): string[] {
    const names = [...this.#entries.values()].flat();
    const needsSearch = !this.#canWait && !this.#hasRoute && names.some((name) => name.startsWith("mcp__"));
    return needsSearch ? [...names, "tool_search"] : names;
  }

  get #hasRoute(): boolean {
    return ROUTES.some((route) => roleAllows(this.#role, route));
  }

  listen(pi: ExtensionAPI): void {
    this.#canWait = typeof pi.getPendingNamespaces === "function";
    if (!this.#canWait || !allowedTools(this.#role) || this.#hasRoute) return;
    pi.on("before_agent_start", async () => {
      await this.#connected(pi);
      const active = pi.getActiveTools();
      const wanted = pi.getAllTools().filter((tool) => isIndirect(tool) && listed(this.names, tool.name));
      const added = wanted.flatMap((tool) => (canDeclare(tool) && !active.includes(tool.name) ? tool.name : []));
      if (added.length > 0) pi.setActiveTools([...active, ...added]);
    });
  }

  /** Call once the extensions have loaded. `kit:saw` and `ext:kit/saw` are one tool of `kit`, and `ext:kit` is all. */
  prepare(plan: Plan, loaded: Extension[]): void {
    const ofExtension = (entry: string): string[] => {
      const [, owner = "", tool = "*"] =
        /^ext:((?:@[^/]+\/)?[^/]+)(?:\/(.+))?$/.exec(entry) ?? /^(.+):(.+)$/.exec(entry) ?? [];
      const paths = plan.extensions.filter((extension) => isCalled(extension, owner)).map(({ path }) => path);
      const tools = loaded.flatMap(({ path, tools }) => (paths.includes(path) ? [...tools.keys()] : []));
      return tools.filter((name) => matchesTool(tool, name));
    };
    for (const entry of allowedTools(this.#role) ?? [])
      this.#entries.set(entry, entry.includes(":") ? ofExtension(entry) : namesFor(entry));
  }

  /** A note for the report. Call it at the end of the task, when MCP servers have had time to connect. */
  missing(session: AgentSession): string[] {
    const active = session.getActiveToolNames();
    const isReached = (tool: ToolInfo): boolean =>
      isIndirect(tool) ? [tool.name, ...ROUTES].some((name) => active.includes(name)) : tool.exposure !== "hidden";
    const present = session.getAllTools().filter(isReached);
    const found = (entry: string): boolean =>
      present.some(({ name }) => matchesTool(entry, name) || name.startsWith(`${entry}__`));
    const missing = [...this.#entries].flatMap(([entry, names]) =>
      roleAllows(this.#role, entry) && !names.some(found) ? entry : [],
    );
    return missing.length > 0 ? [`Its role lists tools that it did not have: ${missing.join(", ")}.`] : [];
  }

  async #connected(pi: ExtensionAPI): Promise<void> {
    const isListed = (namespace: string): boolean =>
      this.names.some((name) => listed([name.split("__", 2).join("__")], namespace));
    const pending = pi.getPendingNamespaces().filter(({ namespace }) => isListed(namespace.name));
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((resolve) => {
      timer = setTimeout(resolve, CONNECT_MS);
    });
    await Promise.race([Promise.allSettled(pending.map(({ ready }) => ready)), late]);
    clearTimeout(timer);
  }
}

// The limits that cannot be given to Pi as a list when the session is made, because they depend on what the child's
// extensions do or on what a tool says of itself. Such a tool is switched off, and a call to it is blocked.

/** Pi restores a history's last tools. This entry says which of them were missing only for that task. */
const WITHHELD = "subagent-withheld";

/** These are off by default. But where `--tools` has them in place of a shell, a child cannot search without them. */
const SEARCH_TOOLS = ["grep", "find", "ls"];

const isMcp = (tool: string): boolean => tool.startsWith("mcp__");

function declaresWriting({ annotations }: ToolInfo): boolean {
  return annotations?.readOnlyHint === false || (annotations?.destructiveHint === true && !annotations.readOnlyHint);
}

function withheldLastTime({ sessionManager }: AgentSession): string[] {
  const entry = sessionManager
    .getBranch()
    .findLast((entry) => entry.type === "custom" && entry.customType === WITHHELD);
  return entry?.type === "custom" ? listAt(entry.data, "tools").map(String) : [];
}

export class Withholding {
  readonly #spec: MountSpec;
  readonly #limits: ToolLimits;
  #pi: ExtensionAPI | undefined;
  #session: AgentSession | undefined;
  /** What the child lacks because its parent does. It is settled when the task starts. */
  #taken: string[] | undefined;
  #note: string[] = [];

  constructor(spec: MountSpec) {
    this.#spec = spec;
    this.#limits = spec.toolLimits ?? { denied: [], switchedOff: [] };
  }

  /** For the report. */
  get notes(): string[] {
    return this.#note;
  }

  /** What this session's own children must lack. */
  get switchedOff(): string[] {
    const roleHas = (tool: string): boolean => roleAllows(this.#spec.role, tool);
    return this.#pi ? switchedOffIn(this.#pi).filter(roleHas) : [];
  }

  /** Our hidden extension is the last, so its handlers see what the others have done. */
  listen(pi: ExtensionAPI): void {
    this.#pi = pi;
    pi.on("before_agent_start", () => {
      this.#taken ??= this.#settle(pi);
      this.#switchOff(pi);
    });
    pi.on("turn_end", () => this.#switchOff(pi));
    pi.on("tool_call", ({ toolName }) => {
      const tool = pi.getAllTools().find(({ name }) => name === toolName);
      const reason = tool && this.#whyWithheld(tool);
      return reason ? { block: true, reason: `You may not use ${toolName}: ${reason}.` } : undefined;
    });
  }

  /** Call before the extensions start. They must find these tools on, or we could not see them switch one off. */
  prepare(session: AgentSession): void {
    this.#session = session;
    const { switchedOff, only = [] } = this.#limits;
    const entries = [...withheldLastTime(session), ...switchedOff];
    const starting = entries.length > 0 && this.#pi ? startingTools(this.#pi) : [];
    const added = [
      ...starting.filter((tool) => listed(entries, tool) && this.#isOnByDefault(tool)),
      ...SEARCH_TOOLS.filter((tool) => listed(only, tool) && roleAllows(this.#spec.role, tool)),
    ];
    if (added.length > 0) session.setActiveToolsByName([...new Set([...session.getActiveToolNames(), ...added])]);
  }

  #isOnByDefault(tool: string): boolean {
    return this.#session?.getToolDefinition(tool)?.defaultActive !== false;
  }

  /** A tool that the child's own extensions have switched off too is swapped in every session, and is not a limit. */
  #settle(pi: ExtensionAPI): string[] {
    const { denied, switchedOff, only } = this.#limits;
    const [active, swapped] = [pi.getActiveTools(), switchedOffIn(pi)];
    const taken = switchedOff.filter((tool) => !swapped.includes(tool) && this.#isOnByDefault(tool));
    if (FILE_WRITERS.every((tool) => listed([...denied, ...taken], tool))) taken.push(...SHELLS);

    const { role } = this.#spec;
    const isFlagged = (tool: string): boolean => listed(denied, tool) || (only !== undefined && !listed(only, tool));
    const flagged = (allowedTools(role) ?? USUAL_TOOLS).filter(
      (tool) => BUILTIN_TOOLS.includes(tool) && isFlagged(tool),
    );
    const lost = [...new Set([...active.filter((tool) => taken.includes(tool)), ...flagged])].filter((tool) =>
      roleAllows(role, tool),
    );
    if (lost.length > 0)
      this.#note = [`It did not have ${lost.join(", ")}, because of the limits on its parent's tools.`];
    const tools = [...new Set([...denied, ...taken, ...active.filter((tool) => only && !listed(only, tool))])];
    if (this.#session && tools.join() !== withheldLastTime(this.#session).join()) pi.appendEntry(WITHHELD, { tools });
    return taken;
  }

  #whyWithheld(tool: ToolInfo): string | undefined {
    const { name } = tool;
    const { only } = this.#limits;
    if (this.#spec.role.readonly && declaresWriting(tool)) return "it writes, and your role is read-only";
    if (heldBriefly(this.#spec).includes(name)) return "your role does not have it";
    if (this.#taken?.includes(name) && this.#isOnByDefault(name)) return "your parent's limits forbid it";
    // As in Pi, a list that names no MCP tool leaves them all to codemode.
    const isExempt =
      name === "message_parent" ||
      name === SUBMIT_RESULT ||
      (isMcp(name) && tool.exposure !== "direct" && !only?.some(isMcp));
    return only && !isExempt && !listed(only, name) ? "the user's --tools leaves it out" : undefined;
  }

  #switchOff(pi: ExtensionAPI): void {
    const withheld = pi.getAllTools().flatMap((tool) => (this.#whyWithheld(tool) ? tool.name : []));
    const active = pi.getActiveTools();
    const kept = active.filter((tool) => !withheld.includes(tool));
    if (kept.length < active.length) pi.setActiveTools(kept);
  }
}
