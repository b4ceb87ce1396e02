import { dirname, join } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";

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
    .find((directory) => has(join(directory, CONFIG_DIR_NAME), "subagents", "agents"));
  const ours = ["agents", "subagents/setting.json", "subagents/settings.json"];
  return project && has(join(project, CONFIG_DIR_NAME), ...ours) ? project : undefined;
}
