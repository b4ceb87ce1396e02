/** Finding and reading the files that people write: the user's, and a project's. */
import { isUtf8 } from "node:buffer";
import { dirname, join } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { type Fs, isAbsent, realPathOf, replaceFile } from "../shared/fs.ts";

/** Where one user's files are. */
export interface UserFiles {
  fs: Fs;
  home: string;
  agentDir: string;
  builtinRoles: string;
  /** The folders of the packages that Pi has installed, the user's first. Fetches nothing. */
  installedPackages(cwd: string, projectTrusted: boolean): string[];
}

const MAX_BYTES = 256 * 1024;

/** Reads a role or setting file. Throws an Error whose message is the cause. */
export function readSmallFile(fs: Fs, path: string): string {
  const stats = fs.statSync(path);
  if (!stats.isFile()) throw new Error("it is not a regular file");
  if (stats.size > MAX_BYTES) throw new Error("it is larger than 256 KB");
  const bytes = fs.readFileSync(path);
  // Plain letters in UTF-16 are valid UTF-8, with a zero after each.
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("it is not UTF-8 text; save it as UTF-8");
  return new TextDecoder().decode(bytes);
}

/** A link, as dotfile managers make, stays a link, and the file keeps its mode. */
export function saveUserFile(fs: Fs, path: string, text: string): Promise<void> {
  const mode = fs.statSync(path, { throwIfNoEntry: false })?.mode;
  fs.mkdirSync(dirname(path), { recursive: true });
  return replaceFile(fs, realPathOf(fs, path), text, { mode: mode ?? 0o666 });
}

/** Expands a leading `~`, `$HOME` or `${HOME}`, and nothing else. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=$|[/\\])/, () => home);
}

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

/** The checkout that a directory lies in, or outside Git the directory itself. */
export const checkoutOf = (fs: Fs, cwd: string): string => projectChain(fs, cwd).at(-1) ?? cwd;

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
