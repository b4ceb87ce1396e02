import { basename, join, sep } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { messageOf, quote, SubagentError } from "../tree/errors.ts";
import type { Role } from "../tree/types.ts";
import { readSmallFile, type UserFiles } from "./files.ts";
import { type RoleFile, readRoleFile } from "./role-file.ts";

interface RoleEntry extends RoleFile {
  source: string;
  /** Why the file was refused. A refused file still hides an earlier role with the same id, which might allow more. */
  fault?: string;
}

/**
 * One caller's roles: the built-in ones, then the user's, then the project's. A later role replaces an earlier one with
 * the same id, and nothing is merged.
 */
export class Registry {
  readonly entries = new Map<string, RoleEntry>();
  readonly #files: UserFiles;

  constructor(files: UserFiles, project: string | undefined) {
    this.#files = files;
    const own = project ? [join(project, CONFIG_DIR_NAME, "agents")] : [];
    for (const directory of [files.builtinRoles, join(files.agentDir, "agents"), ...own]) {
      try {
        if (files.fs.existsSync(directory)) this.#readDirectory(directory);
      } catch (error) {
        this.entries.set(directory, { source: directory, fault: messageOf(error), warnings: [], ignored: [] });
      }
    }
  }

  get roles(): Role[] {
    return [...this.entries.values()].flatMap(({ role }) => role ?? []);
  }

  /** For the user; refusals first. */
  get problems(): string[] {
    const entries = [...this.entries.values()];
    return [
      ...entries.flatMap(({ source, fault }) => (fault ? `${source} was refused: ${fault}.` : [])),
      ...entries.flatMap(({ source, warnings }) => warnings.map((warning) => `${source}: ${warning}.`)),
    ];
  }

  role(id: string): Role {
    const { role, fault, source } = this.entries.get(id.toLowerCase()) ?? {};
    if (role) return role;
    const choices = `Use one of: ${this.roles.map((known) => known.id).join(", ")}.`;
    if (fault)
      throw new SubagentError(
        "INVALID_AGENT_DEFINITION",
        `${source}: ${fault}. The user must fix it and run /reload. ${choices}`,
      );
    throw new SubagentError("AGENT_TYPE_NOT_FOUND", `There is no role ${quote(id)}. ${choices}`);
  }

  #readDirectory(directory: string): void {
    const { fs, home } = this.#files;
    const inside = fs.realpathSync(directory) + sep;
    const seen = new Map<string, string>();
    const names = fs.readdirSync(directory).filter((file) => /^(?!\.|readme\.md$).*\.md$/i.test(file));
    for (const file of names.sort()) {
      const id = file.slice(0, -".md".length).toLowerCase();
      const source = join(directory, file);
      try {
        const twin = seen.get(id);
        seen.set(id, source);
        if (twin) throw new Error(`${basename(twin)} has the same id`);
        if (!/^[a-z][a-z0-9_-]{0,63}$/.test(id))
          throw new Error("its name must be a letter, then up to 63 of a-z, 0-9, _ and -");
        if (fs.lstatSync(source).isSymbolicLink() && !fs.realpathSync(source).startsWith(inside)) {
          throw new Error("it is a symlink to a file outside its role directory");
        }
        this.entries.set(id, { source, ...readRoleFile(id, { source, home }, readSmallFile(fs, source)) });
      } catch (error) {
        this.entries.set(id, { source, fault: messageOf(error), warnings: [], ignored: [] });
      }
    }
  }
}
