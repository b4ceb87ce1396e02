import { join } from "node:path";
import { messageOf, quote, SubagentError } from "../tree/errors.ts";
import type { Role } from "../tree/types.ts";
import { type Machine, readSmallFile } from "./files.ts";
import { readRole } from "./role-file.ts";

/** One caller's roles: built-in, then the user's, then the project's, each replacing the last whole. */
export class Registry {
  readonly #entries = new Map<string, Role | SubagentError>();

  constructor({ fs, builtinRoles, agentDir }: Machine, project: string | undefined) {
    for (const directory of [
      builtinRoles,
      join(agentDir, "agents"),
      ...(project ? [join(project, ".pi", "agents")] : []),
    ]) {
      for (const file of fs.existsSync(directory) ? fs.readdirSync(directory).sort() : []) {
        if (!file.endsWith(".md")) continue;
        const [id, source] = [file.slice(0, -3), join(directory, file)];
        try {
          this.#entries.set(id, readRole(id, source, readSmallFile(fs, source)));
        } catch (error) {
          this.#entries.set(id, new SubagentError("INVALID_AGENT_DEFINITION", `${source}: ${messageOf(error)}.`));
        }
      }
    }
  }

  get roles(): Role[] {
    return [...this.#entries.values()].flatMap((entry) => (entry instanceof SubagentError ? [] : [entry]));
  }

  role(id: string): Role {
    const entry = this.#entries.get(id);
    if (entry instanceof SubagentError) throw entry;
    if (entry) return entry;
    const known = this.roles.map((role) => role.id).join(", ");
    throw new SubagentError("AGENT_TYPE_NOT_FOUND", `There is no role ${quote(id)}. Use one of: ${known}.`);
  }
}
