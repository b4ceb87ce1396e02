import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import type { Fs } from "../shared/fs.ts";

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

/** All or nothing. A link, as dotfile managers make, stays a link, and the file keeps its mode. */
export function replaceFile(fs: Fs, path: string, text: string): void {
  const mode = fs.statSync(path, { throwIfNoEntry: false })?.mode;
  const real = mode === undefined ? path : fs.realpathSync(path);
  const draft = `${real}.${randomUUID()}.tmp`;
  fs.mkdirSync(dirname(real), { recursive: true });
  try {
    fs.writeFileSync(draft, text, { mode: mode ?? 0o666, flush: true });
    fs.renameSync(draft, real);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Expands a leading `~`, `$HOME` or `${HOME}`, and nothing else. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=$|[/\\])/, () => home);
}
