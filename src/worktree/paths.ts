/** Lists of paths as Git gives them: relative to a checkout's root, with `/` between their parts. */

import { firstOf } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";

const MAX_NAMED = 10;

export const withoutSlash = (path: string): string => path.replace(/\/$/, "");

/** The folders that a path lies in. */
function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Drops those that lie inside another. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths.map(withoutSlash));
  return [...all].filter((path) => !foldersOf(path).some((folder) => all.has(folder)));
}

/** Returns a test of whether a path is one of these, lies inside one, or holds one. */
export function overlapping(paths: string[]): (path: string) => boolean {
  // These may be all the files of a repository, so each folder is split up only once.
  const parents = new Set(paths.map((path) => path.slice(0, path.lastIndexOf("/") + 1)));
  const [all, folders] = [new Set(paths), new Set([...parents].flatMap(foldersOf))];
  return (path) => all.has(path) || folders.has(path) || foldersOf(path).some((folder) => all.has(folder));
}

/** For a sentence. */
export function named(paths: string[]): string {
  return firstOf([...new Set(paths)], MAX_NAMED, oneLine);
}
