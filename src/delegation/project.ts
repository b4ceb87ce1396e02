import { dirname, join } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { type Fs, isAbsent } from "../shared/fs.ts";

/** `directory` and those above it, nearest first. */
function upwards(directory: string): string[] {
  const parent = dirname(directory);
  return parent === directory ? [directory] : [directory, ...upwards(parent)];
}

/** The cwd and the directories above it, as far as the Git root. Outside Git, the cwd alone. */
export function projectChain(fs: Fs, cwd: string): string[] {
  const chain = upwards(cwd);
  const gitRoot = chain.findIndex((directory) => fs.existsSync(join(directory, ".git")));
  return chain.slice(0, Math.max(gitRoot, 0) + 1);
}

/**
 * The nearest directory with our folders in the chain.
 * Undefined if there is none, or it holds nothing of ours to trust. Only looks for names, and reads no file.
 */
export function findProject(fs: Fs, cwd: string): string | undefined {
  const has = (directory: string, ...paths: string[]): boolean =>
    paths.some((path) => !isAbsent(fs, join(directory, path)));
  const project = projectChain(fs, cwd).find((directory) =>
    has(join(directory, CONFIG_DIR_NAME), "subagents", "agents"),
  );
  const ours = ["agents", "subagents/setting.json", "subagents/settings.json"];
  return project && has(join(project, CONFIG_DIR_NAME), ...ours) ? project : undefined;
}
