import { join } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { Value } from "@sinclair/typebox/value";
import { messageOf, SubagentError } from "../model/errors.ts";
import { DEFAULTS, type Settings, Toolset } from "../model/settings.ts";
import { flagNotice, type Guards, type ToolFlags, type ToolLimits, toolLimitsOf } from "../model/tool-limits.ts";
import { DelegationContext } from "../roles/delegation.ts";
import { shown } from "../shared/checking.ts";
import { oneLine } from "../shared/text.ts";
import type { Answer, Dialog, NoticeLevel } from "../tree/session-port.ts";
import { checkoutOf, findProject, type UserFiles } from "./files.ts";
import { Trust, type TrustPolicy } from "./trust.ts";

/** Where and how the root was started. It is plain data, so that a detached Pi can reach the same configuration. */
export interface Origin {
  cwd: string;
  /** Pi's own verdict on the project. */
  isTrusted: boolean;
  toolsetFlag: unknown;
  toolFlags: ToolFlags;
  /** The limits that other extensions put on the root, as last seen. */
  guards: Guards;
  /** The last good settings. A detached Pi carries tasks on under these if the files are faulty. */
  settings?: Settings;
  /** The user's answers to trust questions, which hold for this session only. */
  answers: [string, boolean][];
}

/** A way to reach the user. */
export interface Voice {
  dialog(path: string[], dialog: Dialog): Promise<Answer>;
  notify(path: string[], message: string, level: NoticeLevel): void;
}

export const notTrusted = (project: string): string =>
  `${project} is not trusted, so its roles and subagent settings are not used.`;

type Files = UserFiles & { trustPolicy: TrustPolicy };

/** The root's settings and roles, and the trust that decides whether its project's files are among them. */
export class RootConfig {
  mandate: DelegationContext | SubagentError;
  /** Replaced by the tree's own once there is a tree: a lead may ask for trust after this window has gone. */
  voice: Voice;
  /** Called when the files have been read again. */
  onChange: (() => void) | undefined;
  readonly #system: Files;
  readonly #trust: Trust;
  readonly #origin: Origin;
  readonly #cwd: string;
  readonly #told = new Set<string>();
  #guards: () => Guards;
  #lastGood: Settings | undefined;

  constructor(origin: Origin, system: Files, voice: Voice) {
    const { cwd, isTrusted, guards, settings, answers } = origin;
    const trust = new Trust(system.trustPolicy, (dialog) => this.voice.dialog([], dialog));
    this.voice = voice;
    this.#guards = () => guards;
    this.#cwd = system.fs.realpathSync(cwd);
    this.#origin = { ...origin, cwd: this.#cwd };
    this.#system = system;
    this.#trust = trust;
    // Pi trusts a folder with no Pi resources without asking, so its yes counts as consent only if there are some.
    if (!isTrusted || system.trustPolicy.hasPiResources(this.#cwd)) trust.adopt(this.#cwd, isTrusted);
    for (const answer of answers) trust.adopt(...answer);
    this.mandate = this.#load();
    if (this.mandate instanceof SubagentError && settings) this.mandate = this.#load(settings);
  }

  get origin(): Origin {
    return { ...this.#origin, guards: this.#guards(), settings: this.#lastGood, answers: this.#trust.answers };
  }

  /** Throws the fault in the settings, if there is one. */
  get delegation(): DelegationContext {
    if (this.mandate instanceof SubagentError) throw this.mandate;
    return this.mandate;
  }

  /** While a file is faulty no new task starts, and those under way keep the last good settings. */
  get settings(): Settings {
    return this.#lastGood ?? DEFAULTS;
  }

  /** Call on adopting a tree, to keep the last good settings of the earlier extension instance. */
  succeed(earlier: RootConfig): void {
    this.#lastGood ??= earlier.origin.settings;
  }

  get toolset(): Toolset {
    const { toolsetFlag } = this.#origin;
    return Value.Check(Toolset, toolsetFlag) ? toolsetFlag : (this.settings.toolset ?? "minimal");
  }

  get hasChosenToolset(): boolean {
    return (this.#origin.toolsetFlag ?? this.settings.toolset) !== undefined;
  }

  get toolLimits(): ToolLimits | undefined {
    return toolLimitsOf(this.settings.tool_limits, this.#origin.toolFlags, this.#guards());
  }

  /** Returns the function that stops following. The last reading then stays, for a tree that outlives its window. */
  followGuards(read: () => Guards): () => void {
    this.#guards = read;
    return () => {
      // Naming `read` here would keep it, and the window that it reads, in memory.
      const last = this.#guards();
      this.#guards = () => last;
    };
  }

  tellOfToolFlags(): void {
    this.#report(flagNotice(this.settings.tool_limits, this.#origin.toolFlags));
  }

  /** The project, if it has files of ours that are left out for want of trust. */
  get untrustedProject(): string | undefined {
    if (!(this.mandate instanceof SubagentError)) return this.mandate.untrustedProject;
    const project = findProject(this.#system.fs, this.#cwd);
    return project && !this.#trust.known(project) ? project : undefined;
  }

  /** The answer comes later, and the files are then read again. */
  askForTrust(): void {
    const project = this.untrustedProject;
    if (!project) return;
    this.#trust
      .obtain(project)
      .then((isTrusted) => (isTrusted ? this.reread() : this.#report([notTrusted(project)])))
      .catch((error: unknown) => this.#report([messageOf(error)]));
  }

  /** The `.pi` folder of a project, by default the root's. Asks for trust if need be, and rejects without it. */
  async folderFor(project?: string): Promise<string> {
    const { fs } = this.#system;
    const directory = project ?? findProject(fs, this.#cwd) ?? checkoutOf(fs, this.#cwd);
    if (await this.#trust.obtain(directory)) return join(directory, CONFIG_DIR_NAME);
    throw new Error(`${directory} is not trusted, so its roles and subagent settings would not be used.`);
  }

  /** The folder that a command means, which is the user's unless its first word is `project`, and its other words. */
  async scopeOf(typed: string): Promise<[folder: string, rest: string]> {
    const [isProject, rest = ""] = /^project(?:\s+(.*))?$/s.exec(typed) ?? [];
    return isProject ? [await this.folderFor(), rest] : [this.#system.agentDir, typed];
  }

  reread(): void {
    this.mandate = this.#load();
    this.onChange?.();
  }

  #load(settings?: Settings): DelegationContext | SubagentError {
    const { toolsetFlag } = this.#origin;
    try {
      if (toolsetFlag !== undefined && !Value.Check(Toolset, toolsetFlag)) {
        const fault = `--subagents-toolset must be minimal or full, not ${shown(toolsetFlag)}`;
        throw new SubagentError("INVALID_CONFIG", `${fault}. Start Pi again.`);
      }
      const report = (problems: string[]): void => this.#report(problems);
      const context = new DelegationContext(this.#system, this.#trust, report, this.#cwd, [], settings);
      this.#lastGood = context.settings;
      return context;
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
    this.voice.notify([], `Subagents: ${oneLine(first, 400)}${more}`, "warning");
  }
}
