/**
 * A child in a worktree loads its resources from the original checkout, so that guard extensions still apply. The paths
 * in its prompt are changed to the worktree's, or the model would go and work in the original.
 */
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { AgentSession, Skill } from "@earendil-works/pi-coding-agent";
import { isolates } from "../tree/role.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { Place } from "../tree/worktree-port.ts";

/**
 * Returns a warning for the report if an extension has replaced bash, edit or write. Such a tool may be built on
 * `process.cwd()`, which is the user's checkout and not the worktree.
 */
export function strayTools({ worktree, role }: MountSpec, session: AgentSession): string[] {
  if (!worktree || isolates(role, "process")) return [];
  const replaced = session
    .getAllTools()
    .filter(({ name, sourceInfo }) => ["bash", "edit", "write"].includes(name) && sourceInfo.source !== "builtin");
  if (replaced.length === 0) return [];
  const risk = "which may have worked in the original checkout. Check that; isolation: both prevents it.";
  return [`An extension replaces its ${replaced.map(({ name }) => name).join(" and ")}, ${risk}`];
}

interface Relocation {
  path(path: string): string;
  skills(found: Skill[]): Skill[];
}

export function pointingInto({ root, cwd, skills }: Place, target: string): Relocation {
  /** The same file in the worktree, or undefined for a path outside the repository. */
  const counterpart = (path: string): string | undefined => {
    const moved = join(cwd, relative(target, path));
    return moved.startsWith(root + sep) ? moved : undefined;
  };
  const committed = new Set(skills.map((path) => join(root, path)));
  const relocated = (skill: Skill): Skill[] => {
    const filePath = counterpart(skill.filePath);
    if (filePath && (committed.has(filePath) || existsSync(filePath)))
      return [{ ...skill, filePath, baseDir: dirname(filePath) }];
    return filePath && skill.sourceInfo.scope === "project" ? [] : [skill];
  };
  return { path: (path) => counterpart(path) ?? path, skills: (found) => found.flatMap(relocated) };
}
