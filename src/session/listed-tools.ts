/** Makes each tool in a role's list one that the child can call, or names it in the report. */
import type { AgentSession, Extension, ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import { field } from "../shared/text.ts";
import { allowedTools, listed, matchesTool, namesFor, roleAllows } from "../tree/role.ts";
import type { Role } from "../tree/types.ts";
import { isCalled } from "./extension-names.ts";
import type { Plan } from "./extension-plan.ts";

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
