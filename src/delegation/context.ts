import { isAbsolute } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { quote, SubagentError } from "../tree/errors.ts";
import type { Delegation, Target } from "../tree/ports.ts";
import type { Role } from "../tree/types.ts";
import type { UserFiles } from "./files.ts";
import { narrowed } from "./narrowing.ts";
import { findProject } from "./project.ts";
import { Registry } from "./registry.ts";
import { loadSettings, type Settings } from "./settings.ts";
import type { Trust } from "./trust.ts";

/** Tells the user about faults in their files. The model hears of none. */
type ReportProblems = (problems: string[]) => void;

/** What one caller may do: its own project's roles and directories, read once per session. */
export class DelegationContext implements Delegation {
  readonly cwd: string;
  readonly settings: Settings;
  readonly registry: Registry;
  readonly settingWarnings: string[] = [];
  readonly #files: UserFiles;
  readonly #trust: Trust;
  readonly #report: ReportProblems;
  readonly #ancestors: string[];

  /** Throws INVALID_CONFIG. An untrusted project's files are not read. */
  constructor(files: UserFiles, trust: Trust, report: ReportProblems, cwd: string, ancestors: string[] = []) {
    const found = findProject(files.fs, cwd);
    const project = found && trust.known(found) ? found : undefined;
    this.#files = files;
    this.#trust = trust;
    this.#report = report;
    this.#ancestors = ancestors;
    this.cwd = cwd;
    this.settings = loadSettings(files, project, this.settingWarnings);
    this.registry = new Registry(files, project);
    report([...this.settingWarnings, ...this.registry.problems]);
  }

  get roles(): Role[] {
    return this.registry.roles;
  }

  get externalDirectories(): string[] {
    return this.settings.external_directory ?? [];
  }

  role(id: string, tools?: string[]): Role {
    return narrowed(this.registry.role(id), tools);
  }

  async enter(requested: string, signal: AbortSignal): Promise<Target> {
    const [files, trust] = [this.#files, this.#trust];
    const cwd = this.#authorise(requested);
    const external = cwd !== this.cwd;
    const hasPiResources = trust.policy.hasPiResources(cwd);
    for (const directory of external ? [findProject(files.fs, cwd), hasPiResources && cwd] : []) {
      if (directory && !(await trust.obtain(directory, signal))) {
        const remedy =
          "Ask the user to trust it (run pi there and /reload here, or start with --approve), or use another directory.";
        throw new SubagentError("PROJECT_NOT_TRUSTED", `${directory} is not trusted. ${remedy}`);
      }
    }
    const delegation = (): Delegation =>
      new DelegationContext(files, trust, this.#report, cwd, [...this.#ancestors, this.cwd]);
    // As in Pi, a folder without its files counts as trusted until somebody says otherwise.
    return { cwd, external, trusted: !hasPiResources || trust.known(cwd) === true, delegation };
  }

  #authorise(requested: string): string {
    const { fs } = this.#files;
    const choices = `Use one of: ${[...new Set([this.cwd, ...this.externalDirectories])].join(", ")}.`;
    if (!isAbsolute(requested)) {
      throw new SubagentError(
        "INVALID_ARGUMENT",
        `cwd must be absolute, without ~ or $HOME, not ${quote(requested)}. ${choices}`,
      );
    }
    if (!fs.existsSync(requested)) throw new SubagentError("CWD_NOT_FOUND", `${requested} does not exist. ${choices}`);
    const cwd = fs.realpathSync(requested);
    if (!fs.statSync(cwd).isDirectory())
      throw new SubagentError("CWD_NOT_DIRECTORY", `${cwd} is not a directory. ${choices}`);
    if (cwd === this.cwd) return cwd;
    if (!this.externalDirectories.includes(cwd)) {
      const remedy = `The user can add it to external_directory in ${CONFIG_DIR_NAME}/subagents/setting.json.`;
      throw new SubagentError("CWD_NOT_ALLOWED", `${cwd} is not an allowed directory. ${choices} ${remedy}`);
    }
    if (this.#ancestors.includes(cwd)) {
      const message = `An agent above you already works in ${cwd}. Say in your reply what needs doing there.`;
      throw new SubagentError("DELEGATION_CYCLE", message);
    }
    return cwd;
  }
}
