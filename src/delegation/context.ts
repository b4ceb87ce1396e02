import { isAbsolute } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { quote, SubagentError } from "../tree/errors.ts";
import type { Delegation, Target } from "../tree/ports.ts";
import type { Role } from "../tree/types.ts";
import type { UserFiles } from "./files.ts";
import { findProject } from "./project.ts";
import { Registry } from "./registry.ts";
import { loadSettings, type Settings } from "./settings.ts";
import type { Trust } from "./trust.ts";

/** What all the callers of one tree share. */
export interface Surroundings {
  files: UserFiles;
  trust: Trust;
  /** Tells the user about faults in their files. The model hears of none. */
  report(problems: string[]): void;
}

/** What one caller may do: its own project's roles and directories, read once per session. */
export class DelegationContext implements Delegation {
  readonly cwd: string;
  readonly settings: Settings;
  readonly registry: Registry;
  readonly settingWarnings: string[] = [];
  readonly #around: Surroundings;
  readonly #ancestors: string[];

  /** Throws INVALID_CONFIG. An untrusted project's files are not read. */
  constructor(around: Surroundings, cwd: string, ancestors: string[] = []) {
    const { files, trust } = around;
    const found = findProject(files.fs, cwd);
    const project = found && trust.known(found) ? found : undefined;
    this.#around = around;
    this.#ancestors = ancestors;
    this.cwd = cwd;
    this.settings = loadSettings(files, project, this.settingWarnings);
    this.registry = new Registry(files, project);
    around.report([...this.settingWarnings, ...this.registry.problems]);
  }

  get roles(): Role[] {
    return this.registry.roles;
  }

  get externalDirectories(): string[] {
    return this.settings.external_directory ?? [];
  }

  role(id: string): Role {
    return this.registry.role(id);
  }

  async enter(requested: string, signal: AbortSignal): Promise<Target> {
    const { files, trust } = this.#around;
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
    const delegation = (): Delegation => new DelegationContext(this.#around, cwd, [...this.#ancestors, this.cwd]);
    // As in Pi, a folder without its files counts as trusted until somebody says otherwise.
    return { cwd, external, trusted: !hasPiResources || trust.known(cwd) === true, delegation };
  }

  #authorise(requested: string): string {
    const { fs } = this.#around.files;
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
