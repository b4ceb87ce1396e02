/** Which of our tools the root's model has, and the skill that goes with them. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { leaveOutStaleThinking, offeredPrefix } from "../child/signed-thinking.ts";
import type { RootConfig } from "../settings/config.ts";
import { toolDefinition } from "../tools/definition.ts";
import { success } from "../tools/results.ts";
import { ARGUMENTS, delegatorSpecs, ENABLE, keepArgumentsOptional } from "../tools/specs.ts";
import type { Link, ToolResult } from "../tree/session-port.ts";

const ENABLED = "subagents-enabled";

export class Offering {
  readonly #pi: ExtensionAPI;
  readonly #call: Link["call"];
  readonly #config: RootConfig;
  readonly #skill: string | undefined;
  #enabled: boolean;
  #registered: string[] = [];

  constructor(
    pi: ExtensionAPI,
    ctx: ExtensionContext,
    config: RootConfig,
    skill: string | undefined,
    call: Link["call"],
  ) {
    this.#pi = pi;
    this.#call = call;
    this.#config = config;
    this.#skill = skill;
    this.#enabled = ctx.sessionManager
      .getEntries()
      .some((entry) => entry.type === "custom" && entry.customType === ENABLED);
  }

  get #dormant(): boolean {
    return this.#config.settings.on_demand && !this.#enabled;
  }

  /** Also adapts each request to its provider. Returns the function that removes the handlers. */
  offerSkill(): () => void {
    const removals = [
      this.#pi.on("resources_discover", () => ({ skillPaths: this.#skill && !this.#dormant ? [this.#skill] : [] })),
      keepArgumentsOptional(this.#pi),
      leaveOutStaleThinking(this.#pi, offeredPrefix([ENABLE.name, ...Object.keys(ARGUMENTS)], this.#skill)),
    ];
    return () => {
      for (const remove of removals) remove();
    };
  }

  /** Call again when the settings have changed. Pi cannot unregister a tool, so one that has gone is switched off. */
  register(): void {
    const appendEntry = (customType: string, data: object): void => this.#pi.appendEntry(customType, data);
    const tools = this.#dormant
      ? [toolDefinition(ENABLE, async () => this.#enable(), appendEntry)]
      : delegatorSpecs(this.#config.mandate, this.#config).map((spec) => toolDefinition(spec, this.#call, appendEntry));
    const before = this.#registered;
    const now = tools.map(({ name }) => name);
    // A tool that is registered again stays on or off, since the user or an extension may have switched it off.
    const staying = this.#pi.getActiveTools().filter((name) => now.includes(name) || !before.includes(name));
    this.#registered = now;
    for (const tool of tools) this.#pi.registerTool(tool);
    if (before.length > 0) this.#pi.setActiveTools([...staying, ...now.filter((name) => !before.includes(name))]);
  }

  #enable(): ToolResult {
    if (!this.#enabled) this.#pi.appendEntry(ENABLED);
    this.#enabled = true;
    this.register();
    const advice = this.#skill ? ` For a large task, first read ${this.#skill}.` : "";
    return success(`You now have ${this.#registered.join(", ")}.${advice}`, { tools: this.#registered });
  }
}
