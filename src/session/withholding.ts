/**
 * The limits that cannot be given to Pi as a list when the session is made, because they depend on what the child's
 * extensions do or on what a tool says of itself. Such a tool is switched off, and a call to it is blocked.
 */
import type { AgentSession, ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import { listAt } from "../shared/text.ts";
import { SUBMIT_RESULT } from "../tree/checks.ts";
import { allowedTools, BUILTIN_TOOLS, FILE_WRITERS, listed, roleAllows, SHELLS } from "../tree/role.ts";
import type { MountSpec, ToolLimits } from "../tree/session-port.ts";
import { startingTools, switchedOffIn, USUAL_TOOLS } from "./switched-off.ts";
import { heldBriefly } from "./tool-selection.ts";

/** Pi restores a history's last tools. This entry says which of them were missing only for that task. */
const ENTRY = "subagent-withheld";

/** These are off by default. But where `--tools` has them in place of a shell, a child cannot search without them. */
const SEARCH_TOOLS = ["grep", "find", "ls"];

const isMcp = (tool: string): boolean => tool.startsWith("mcp__");

function declaresWriting({ annotations }: ToolInfo): boolean {
  return annotations?.readOnlyHint === false || (annotations?.destructiveHint === true && !annotations.readOnlyHint);
}

function withheldLastTime({ sessionManager }: AgentSession): string[] {
  const entry = sessionManager.getBranch().findLast((entry) => entry.type === "custom" && entry.customType === ENTRY);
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
    if (this.#session && tools.join() !== withheldLastTime(this.#session).join()) pi.appendEntry(ENTRY, { tools });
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
