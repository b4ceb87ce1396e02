/**
 * Which tools a child has, from its `MountSpec`: the role, our own tools, and the limits from above. What can be
 * said as a list is given to Pi, which never registers the rest. What depends on the child's extensions, or on what
 * a tool declares, is switched off before each request, and a call to it is blocked.
 */
import type { AgentSession, Extension, ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import { allowedTools, deniedTools, listed, namesFor, type Role, roleAllows, SUBMIT_RESULT } from "../model/role.ts";
import type { ToolLimits } from "../model/tool-limits.ts";
import {
  BUILTIN_TOOLS,
  FILE_WRITERS,
  matchesTool,
  SHELLS,
  startingTools,
  switchedOffIn,
  USUAL_TOOLS,
} from "../pi-compat/rules.ts";
import { unlessAborted } from "../shared/async.ts";
import { field, listAt } from "../shared/json.ts";
import type { MountSpec } from "../tree/session-port.ts";
import { isCalled, type Plan } from "./extensions.ts";

/** As long as Pi waits for a server whose tools it declares. */
const CONNECT_MS = 10_000;

/** The tools through which Pi reaches those that it does not declare to the model. */
const ROUTES = ["codemode", "tool_search"];

const isIndirect = ({ exposure }: ToolInfo): boolean => exposure === "codemode" || exposure === "deferred";

/** Some providers refuse a whole request over one odd parameter name. */
const canDeclare = ({ parameters }: ToolInfo): boolean =>
  Object.keys(field(parameters, "properties") ?? {}).every((name) => /^[\w.-]+$/.test(name));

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

export class ToolPolicy {
  readonly #role: Role;
  readonly #limits: ToolLimits;
  /** For each entry of the role's list, the names and patterns that it stands for. */
  readonly #entries = new Map<string, string[]>();
  /**
   * Whether a role with a shell keeps it depends on whether the child's own extensions switch `edit` and `write` off.
   * To see that, a role that lacks them starts with them, and loses them before the first request.
   */
  readonly #lent: string[];
  #pi: ExtensionAPI | undefined;
  #session: AgentSession | undefined;
  /** What the child lacks because its parent does. It is settled when the task starts. */
  #taken: string[] | undefined;
  #lost: string[] = [];

  constructor({ role, toolLimits = { denied: [], switchedOff: [] } }: MountSpec) {
    const hasShell = SHELLS.some((shell) => roleAllows(role, shell));
    this.#role = role;
    this.#limits = toolLimits;
    this.#lent = FILE_WRITERS.filter(
      (tool) => hasShell && toolLimits.switchedOff.includes(tool) && !roleAllows(role, tool),
    );
  }

  /**
   * The tools that are switched off for this lead's children: those off above it, and those off in its own session.
   * Its own tool list cannot show the former, because its role may never have had them.
   */
  get passedOn(): string[] {
    const own = this.#pi ? switchedOffIn(this.#pi).filter((tool) => roleAllows(this.#role, tool)) : [];
    return [...new Set([...this.#limits.switchedOff, ...own])];
  }

  /** Our hidden extension is the last, so its handlers see what the others have done. */
  listen(pi: ExtensionAPI): void {
    this.#pi = pi;
    pi.on("before_agent_start", async () => {
      if (this.#canWaitForServers && allowedTools(this.#role) && !this.#hasRoute) await this.#declareListed(pi);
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

  /**
   * The lists for Pi, once the extensions have loaded. Pi applies a role's list to `ours` too, so we add them: a role
   * should not have to list message_parent. In a list, `kit:saw` and `ext:kit/saw` are one tool of `kit`, and `ext:kit`
   * is all of them.
   */
  select(ours: string[], plan: Plan, loaded: Extension[]): { tools?: string[]; excludeTools: string[] } {
    const role = this.#role;
    const ofExtension = (entry: string): string[] => {
      const [, owner = "", tool = "*"] =
        /^ext:((?:@[^/]+\/)?[^/]+)(?:\/(.+))?$/.exec(entry) ?? /^(.+):(.+)$/.exec(entry) ?? [];
      const paths = plan.extensions.filter((extension) => isCalled(extension, owner)).map(({ path }) => path);
      const tools = loaded.flatMap(({ path, tools }) => (paths.includes(path) ? [...tools.keys()] : []));
      return tools.filter((name) => matchesTool(tool, name));
    };
    for (const entry of allowedTools(role) ?? [])
      this.#entries.set(entry, entry.includes(":") ? ofExtension(entry) : namesFor(entry));
    return {
      tools: allowedTools(role) ? [...this.#listed, ...ours, ...this.#lent] : role.tools,
      excludeTools: [...deniedTools(role).filter((entry) => !this.#lent.includes(entry)), ...this.#limits.denied],
    };
  }

  /** Call before the extensions start. They must find these tools on, or we could not see them switch one off. */
  prepare(session: AgentSession): void {
    this.#session = session;
    const { switchedOff, only = [] } = this.#limits;
    const entries = [...withheldLastTime(session), ...switchedOff];
    const starting = entries.length > 0 && this.#pi ? startingTools(this.#pi) : [];
    const added = [
      ...starting.filter((tool) => listed(entries, tool) && this.#isOnByDefault(tool)),
      ...SEARCH_TOOLS.filter((tool) => listed(only, tool) && roleAllows(this.#role, tool)),
    ];
    if (added.length > 0) session.setActiveToolsByName([...new Set([...session.getActiveToolNames(), ...added])]);
  }

  /** For the report. Call it at the end of the task, when MCP servers have had time to connect. */
  notes(session: AgentSession): string[] {
    const active = session.getActiveToolNames();
    const isReached = (tool: ToolInfo): boolean =>
      isIndirect(tool) ? [tool.name, ...ROUTES].some((name) => active.includes(name)) : tool.exposure !== "hidden";
    const present = session.getAllTools().filter(isReached);
    const found = (entry: string): boolean =>
      present.some(({ name }) => matchesTool(entry, name) || name.startsWith(`${entry}__`));
    const missing = [...this.#entries].flatMap(([entry, names]) =>
      roleAllows(this.#role, entry) && !names.some(found) ? entry : [],
    );
    return [
      this.#lost.length > 0 && `It did not have ${this.#lost.join(", ")}, because of the limits on its parent's tools.`,
      missing.length > 0 && `Its role lists tools that it did not have: ${missing.join(", ")}.`,
    ].filter((note) => note !== false);
  }

  /** An older Pi does not say when a server has connected, but its `tool_search` waits for that. */
  get #listed(): string[] {
    const names = [...this.#entries.values()].flat();
    return !this.#canWaitForServers && !this.#hasRoute && names.some(isMcp) ? [...names, "tool_search"] : names;
  }

  get #canWaitForServers(): boolean {
    return typeof this.#pi?.getPendingNamespaces === "function";
  }

  get #hasRoute(): boolean {
    return ROUTES.some((route) => roleAllows(this.#role, route));
  }

  /** Without codemode or `tool_search`, the role's indirect tools are unreachable, so they are declared directly. */
  async #declareListed(pi: ExtensionAPI): Promise<void> {
    const names = this.#listed;
    const isListed = (namespace: string): boolean =>
      names.some((name) => matchesTool(name.split("__", 2).join("__"), namespace));
    const pending = pi.getPendingNamespaces().filter(({ namespace }) => isListed(namespace.name));
    const connected = Promise.allSettled(pending.map(({ ready }) => ready));
    await unlessAborted(connected, AbortSignal.timeout(CONNECT_MS)).catch(() => undefined);
    const active = pi.getActiveTools();
    const wanted = pi.getAllTools().filter((tool) => isIndirect(tool) && listed(names, tool.name));
    const added = wanted.flatMap((tool) => (canDeclare(tool) && !active.includes(tool.name) ? tool.name : []));
    if (added.length > 0) pi.setActiveTools([...active, ...added]);
  }

  #isOnByDefault(tool: string): boolean {
    return this.#session?.getToolDefinition(tool)?.defaultActive !== false;
  }

  /** Returns the tools that the parent's limits take. One that the child's extensions also switch off is no limit. */
  #settle(pi: ExtensionAPI): string[] {
    const { denied, switchedOff, only } = this.#limits;
    const [active, swapped] = [pi.getActiveTools(), switchedOffIn(pi)];
    const taken = switchedOff.filter((tool) => !swapped.includes(tool) && this.#isOnByDefault(tool));
    if (FILE_WRITERS.every((tool) => listed([...denied, ...taken], tool))) taken.push(...SHELLS);

    const role = this.#role;
    const isFlagged = (tool: string): boolean => listed(denied, tool) || (only !== undefined && !listed(only, tool));
    const flagged = (allowedTools(role) ?? USUAL_TOOLS).filter(
      (tool) => BUILTIN_TOOLS.includes(tool) && isFlagged(tool),
    );
    this.#lost = [...new Set([...active.filter((tool) => taken.includes(tool)), ...flagged])].filter((tool) =>
      roleAllows(role, tool),
    );
    const tools = [...new Set([...denied, ...taken, ...active.filter((tool) => only && !listed(only, tool))])];
    if (this.#session && tools.join() !== withheldLastTime(this.#session).join()) pi.appendEntry(WITHHELD, { tools });
    return taken;
  }

  #whyWithheld(tool: ToolInfo): string | undefined {
    const { name } = tool;
    const { only } = this.#limits;
    if (this.#role.readonly && declaresWriting(tool)) return "it writes, and your role is read-only";
    if (this.#lent.includes(name)) return "your role does not have it";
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
