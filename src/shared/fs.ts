import type nodeFs from "node:fs";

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
