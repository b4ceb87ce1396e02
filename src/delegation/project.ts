import { dirname, join } from "node:path";
import type { Fs } from "../store/paths.ts";

/** `directory` and those above it, nearest first. */
function upwards(directory: string): string[] {
  const parent = dirname(directory);
  return parent === directory ? [directory] : [directory, ...upwards(parent)];
}

/**
 * The nearest directory with our folders, no higher than the Git root; outside Git, the cwd alone.
 * Undefined if there is none, or it holds nothing of ours to trust. Only looks for names, and reads no file.
 */
export function findProject(fs: Fs, cwd: string): string | undefined {
  const has = (directory: string, ...paths: string[]): boolean =>
    paths.some((path) => fs.existsSync(join(directory, path)));
  const chain = upwards(cwd);
  const gitRoot = chain.findIndex((directory) => has(directory, ".git"));
  const project = chain
    .slice(0, Math.max(gitRoot, 0) + 1)
    .find((directory) => has(directory, ".pi/subagents", ".pi/agents"));
  const ours = [".pi/agents", ".pi/subagents/setting.json", ".pi/subagents/settings.json"];
  return project && has(project, ...ours) ? project : undefined;
}
