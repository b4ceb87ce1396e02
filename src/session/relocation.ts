/** A child in a worktree gets its target's resources, guards included. Its prompt must not lead it back there. */
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { CreateAgentSessionServicesOptions, Skill } from "@earendil-works/pi-coding-agent";
import type { Place } from "../tree/ports.ts";

export function pointingInto(
  { root, cwd }: Place,
  target: string,
): CreateAgentSessionServicesOptions["resourceLoaderOptions"] {
  /** Undefined for a path outside the repository. */
  const counterpart = (path: string): string | undefined => {
    const moved = join(cwd, relative(target, path));
    return moved.startsWith(root + sep) ? moved : undefined;
  };
  const relocated = (skill: Skill): Skill[] => {
    const filePath = counterpart(skill.filePath);
    if (filePath && existsSync(filePath)) return [{ ...skill, filePath, baseDir: dirname(filePath) }];
    return filePath && skill.sourceInfo.scope === "project" ? [] : [skill];
  };
  return {
    agentsFilesOverride: ({ agentsFiles }) => ({
      agentsFiles: agentsFiles.map(({ path, content }) => ({ path: counterpart(path) ?? path, content })),
    }),
    skillsOverride: (base) => ({ ...base, skills: base.skills.flatMap(relocated) }),
  };
}
