import type nodeFs from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";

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

/** Whether two real paths name one file. On macOS and Windows they can differ in case, which `realpath` leaves alone. */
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
