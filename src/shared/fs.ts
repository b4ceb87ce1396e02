import { randomUUID } from "node:crypto";
import type nodeFs from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

/** The file system is passed in, so that the scenarios can run on one in memory. */
export type Fs = typeof nodeFs;

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}

/** For `.catch`: a missing file is no error. */
export function ifMissing(error: unknown): undefined {
  if (!hasCode(error, "ENOENT")) throw error;
  return undefined;
}

/** Whether there is surely nothing at this path. Behind a broken link or a folder that cannot be read, there may be. */
export function isAbsent(fs: Fs, path: string): boolean {
  try {
    fs.lstatSync(path);
    return false;
  } catch (error) {
    if (!hasCode(error, "ENOENT")) return hasCode(error, "ENOTDIR");
    const parent = dirname(path);
    return parent === path || fs.existsSync(parent) || isAbsent(fs, parent);
  }
}

/** Whether two real paths name one file. On macOS and Windows their case can differ, even after `realpath`. */
export function isSamePath(fs: Fs, a: string, b: string): boolean {
  if (a === b) return true;
  if (a.normalize().toLowerCase() !== b.normalize().toLowerCase()) return false;
  const [first, second] = [a, b].map((path) => fs.statSync(path, { bigint: true, throwIfNoEntry: false }));
  return first !== undefined && first.dev === second?.dev && first.ino === second.ino;
}

/** Whether a path is a folder or lies in it, going by their names alone. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** The path with its links followed, even if the file itself is not there. */
export function realPathOf(fs: Fs, file: string): string {
  if (fs.existsSync(file)) return fs.realpathSync(file);
  return fs.existsSync(dirname(file)) ? join(fs.realpathSync(dirname(file)), basename(file)) : file;
}

/** Windows refuses a rename over a file that is open, as it is for a moment in another window or a virus scanner. */
const RENAME_WAITS_MS = [10, 20, 40, 80, 160, 320, 640, 1280];

/** `mayCommit` runs before each try. */
export async function rename(
  { promises }: Pick<Fs, "promises">,
  from: string,
  to: string,
  mayCommit?: () => Promise<void>,
): Promise<void> {
  for (const wait of [...RENAME_WAITS_MS, undefined]) {
    await mayCommit?.();
    try {
      return await promises.rename(from, to);
    } catch (error) {
      if (wait === undefined || !(hasCode(error, "EPERM") || hasCode(error, "EBUSY"))) throw error;
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }
}

/** Replaces a file atomically. `mayCommit` runs just before the rename, and throws to prevent it. */
export async function replaceFile(
  { promises }: Fs,
  path: string,
  text: string,
  { mode = 0o600, mayCommit }: { mode?: number; mayCommit?: () => Promise<void> } = {},
): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await promises.writeFile(draft, text, { mode, flag: "wx", flush: true });
    await rename({ promises }, draft, path, mayCommit);
  } catch (error) {
    await promises.unlink(draft).catch(() => undefined);
    throw error;
  }
}
