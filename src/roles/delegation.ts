import { isAbsolute } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { quote, SubagentError } from "../model/errors.ts";
import { isolates, type Role } from "../model/role.ts";
import type { Settings } from "../model/settings.ts";
import { findProject, type UserFiles } from "../settings/files.ts";
import { loadSettings } from "../settings/settings.ts";
import type { Trust } from "../settings/trust.ts";
import { isSamePath } from "../shared/fs.ts";
import type { WorktreeSettings } from "../tree/git-port.ts";
import type { Delegation, Target } from "../tree/ports.ts";
import { findRoleFolders, type UnlistedRoleDir } from "./folders.ts";
import { roleList } from "./list.ts";
import { Registry } from "./registry.ts";
import { narrowed } from "./tool-lists.ts";

/** Tells the user about faults in their files. The model hears of none. */
type ReportProblems = (problems: string[]) => void;

/** What one caller may do: its own project's roles and directories, read once per session. */
export class DelegationContext implements Delegation {
  readonly cwd: string;
  readonly settings: Settings;
  readonly registry: Registry;
  readonly settingWarnings: string[] = [];
  /** Other tools' role folders that exist and are not read. */
  readonly unlistedRoleDirs: UnlistedRoleDir[];
  /** The project, if it has roles or settings that are left out for want of trust. */
  readonly untrustedProject: string | undefined;
  readonly #files: UserFiles;
  readonly #trust: Trust;
  readonly #report: ReportProblems;
  readonly #ancestors: string[];

  /** Throws INVALID_CONFIG. An untrusted project's files are not read. `settings` take the place of the files'. */
  constructor(
    files: UserFiles,
    trust: Trust,
    report: ReportProblems,
    cwd: string,
    ancestors: string[] = [],
    settings?: Settings,
  ) {
    const found = findProject(files.fs, cwd);
    const project = found && trust.known(found) ? found : undefined;
    this.#files = files;
    this.#trust = trust;
    this.#report = report;
    this.#ancestors = ancestors;
    this.cwd = cwd;
    this.settings = settings ?? loadSettings(files, project, this.settingWarnings);
    const places = findRoleFolders(files, trust, cwd, this.settings.role_dirs ?? [], this.settingWarnings);
    this.unlistedRoleDirs = places.unlisted;
    this.untrustedProject = places.untrusted;
    this.registry = new Registry(files, places);
    const { warning } = roleList(this);
    if (warning) this.settingWarnings.push(warning);
    report([...this.settingWarnings, ...this.registry.problems]);
  }

  get roles(): Role[] {
    return this.registry.roles;
  }

  get collections(): Role[][] {
    return this.registry.collections;
  }

  get externalDirectories(): string[] {
    return this.settings.external_directory ?? [];
  }

  role(id: string, tools?: string[]): Role {
    return narrowed(this.registry.role(id), tools);
  }

  async enter(requested: string, signal: AbortSignal, remedy?: string): Promise<Target> {
    const [files, trust] = [this.#files, this.#trust];
    const cwd = this.#authorise(requested, remedy);
    const external = cwd !== this.cwd;
    const hasPiResources = trust.policy.hasPiResources(cwd);
    for (const directory of external ? [findProject(files.fs, cwd), hasPiResources && cwd] : []) {
      if (directory && !(await trust.obtain(directory, signal))) {
        const how =
          "Ask the user to trust it (run pi there and /reload here, or start with --approve), or use another directory.";
        throw new SubagentError("PROJECT_NOT_TRUSTED", `${directory} is not trusted. ${how}`);
      }
    }
    // In this directory the settings stay as they were read, since the file may have become faulty since.
    const settings = external ? undefined : this.settings;
    const delegation = (): DelegationContext =>
      new DelegationContext(files, trust, this.#report, cwd, [...this.#ancestors, this.cwd], settings);
    // As in Pi, a folder with no Pi resources counts as trusted.
    const trusted = !hasPiResources || trust.known(cwd) === true;
    const worktreeSettings = (): WorktreeSettings => (external ? delegation() : this).#worktreeSettings(trusted);
    return { cwd, external, trusted, delegation, worktreeSettings };
  }

  #worktreeSettings(trusted: boolean): WorktreeSettings {
    const { worktree_base, worktree_setup, worktree_timeout_ms } = this.settings;
    const project = findProject(this.#files.fs, this.cwd);
    const isTrusted =
      trusted && (project ? this.#trust.known(project) === true : this.#trust.known(this.cwd) !== false);
    return {
      base: worktree_base,
      setup: worktree_setup?.trim() || undefined,
      target: { cwd: this.cwd, trusted },
      timeoutMs: worktree_timeout_ms,
      project,
      isTrusted,
    };
  }

  #authorise(requested: string, remedy: string | undefined): string {
    const { fs } = this.#files;
    const allowed = [...new Set([this.cwd, ...this.externalDirectories])];
    const choices = remedy ?? `Use one of: ${allowed.join(", ")}.`;
    if (!isAbsolute(requested)) {
      throw new SubagentError(
        "INVALID_ARGUMENT",
        `cwd must be absolute, without ~ or $HOME, not ${quote(requested)}. ${choices}`,
      );
    }
    if (!fs.existsSync(requested)) throw new SubagentError("CWD_NOT_FOUND", `${requested} does not exist. ${choices}`);
    const real = fs.realpathSync(requested);
    // Trust is looked up by path, so keep the spelling of the allowed directory.
    const cwd = allowed.find((directory) => isSamePath(fs, directory, real)) ?? real;
    if (!fs.statSync(cwd).isDirectory())
      throw new SubagentError("CWD_NOT_DIRECTORY", `${cwd} is not a directory. ${choices}`);
    if (cwd === this.cwd) return cwd;
    if (!allowed.includes(cwd)) {
      const grant = `The user can add it to external_directory in ${CONFIG_DIR_NAME}/subagents/setting.json.`;
      const hasImplement = !remedy && this.roles.some((role) => role.id === "implement" && isolates(role, "worktree"));
      const instead = hasImplement
        ? ' For a Git worktree, leave out cwd and use agent_type "implement", which makes its own.'
        : "";
      throw new SubagentError("CWD_NOT_ALLOWED", `${cwd} is not an allowed directory. ${choices} ${grant}${instead}`);
    }
    if (this.#ancestors.some((directory) => isSamePath(fs, directory, cwd))) {
      const message = `An agent above you already works in ${cwd}. Say in your reply what needs doing there.`;
      throw new SubagentError("DELEGATION_CYCLE", message);
    }
    return cwd;
  }
}
