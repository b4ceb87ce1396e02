import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Static } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { DelegationContext } from "../delegation/context.ts";
import { findProject } from "../delegation/project.ts";
import { DEFAULTS, type Settings, Toolset } from "../delegation/settings.ts";
import { Trust } from "../delegation/trust.ts";
import { shown } from "../shared/expectation.ts";
import { oneLine } from "../shared/text.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { Isolation, Limits } from "../tree/types.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import type { System } from "./system.ts";

/** The root's settings and roles, and the trust that decides whether its project's files are among them. */
export class RootConfig {
  mandate: DelegationContext | SubagentError;
  readonly #system: System;
  readonly #trust: Trust;
  readonly #cwd: string;
  readonly #ui: SharedUi;
  readonly #toolsetFlag: unknown;
  readonly #told = new Set<string>();

  constructor(ctx: ExtensionContext, system: System, ui: SharedUi, toolsetFlag: unknown) {
    this.#toolsetFlag = toolsetFlag;
    const trust = new Trust(system.trustPolicy, (dialog) => ui.dialog([], dialog));
    this.#ui = ui;
    this.#cwd = system.fs.realpathSync(ctx.cwd);
    this.#system = system;
    this.#trust = trust;
    // Pi calls a folder trusted without asking when it has no Pi resources, so only then is its yes no consent.
    const trusted = ctx.isProjectTrusted();
    if (!trusted || system.trustPolicy.hasPiResources(this.#cwd)) trust.adopt(this.#cwd, trusted);
    this.mandate = this.#load();
  }

  get settings(): Settings {
    return this.mandate instanceof SubagentError ? DEFAULTS : this.mandate.settings;
  }

  get toolset(): Static<typeof Toolset> {
    return Value.Check(Toolset, this.#toolsetFlag) ? this.#toolsetFlag : (this.settings.toolset ?? "minimal");
  }

  get isolation(): Isolation | undefined {
    return this.settings.isolation;
  }

  get limits(): Limits {
    const { max_depth, max_live_agents, max_children_per_agent = Number.POSITIVE_INFINITY } = this.settings;
    return { maxDepth: max_depth, maxLiveAgents: max_live_agents, maxChildrenPerAgent: max_children_per_agent };
  }

  /** Asks about an undecided project. Resolves true if a yes changed the configuration. */
  async askForTrust(): Promise<boolean> {
    const trust = this.#trust;
    const project = findProject(this.#system.fs, this.#cwd);
    if (!project || trust.known(project)) return false;
    if (await trust.obtain(project)) {
      this.mandate = this.#load();
      return true;
    }
    this.#report([`${project} is not trusted, so its roles and subagent settings are not used.`]);
    return false;
  }

  #load(): DelegationContext | SubagentError {
    try {
      if (this.#toolsetFlag !== undefined && !Value.Check(Toolset, this.#toolsetFlag)) {
        const fault = `--subagents-toolset must be minimal or full, not ${shown(this.#toolsetFlag)}`;
        throw new SubagentError("INVALID_CONFIG", `${fault}. Start Pi again.`);
      }
      return new DelegationContext(this.#system, this.#trust, (problems) => this.#report(problems), this.#cwd);
    } catch (error) {
      this.#report([messageOf(error)]);
      return error instanceof SubagentError
        ? error
        : new SubagentError("INVALID_CONFIG", `${messageOf(error)}. Fix it, then run /reload.`);
    }
  }

  /** One short notice, and no problem twice. */
  #report(problems: string[]): void {
    const [first, ...rest] = problems.filter((problem) => !this.#told.has(problem));
    if (!first) return;
    for (const problem of problems) this.#told.add(problem);
    const more = rest.length > 0 ? ` (and ${rest.length} more: see /agents roles)` : "";
    this.#ui.notify([], `Subagents: ${oneLine(first, 400)}${more}`, "warning");
  }
}
