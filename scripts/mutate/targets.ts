// What to mutate. A range is a `file`, from `line` to `lastLine`, as the trace gives for a pointer.
import { posix } from "node:path";
import { Failure } from "../exec.js";
import { filesIn, isFile } from "../trace/files.ts";
import { lookUp } from "../trace/lookup.ts";

export const isId = (text) => /^[a-z]+\d+(\.\d+)?$/i.test(text);

export const isCode = ({ file }) => file.startsWith("src/") && file.endsWith(".ts");

export const isWithin = (mutant, { file, line = 1, lastLine = Infinity }) =>
  mutant.file === file && mutant.line >= line && mutant.lastLine <= lastLine;

/** Each path is a folder, a file, `file:line` or `file:from-to`. */
export function rangesOf(root, paths) {
  return paths.flatMap((text) => {
    const [, typed, from, to = from] = /^(.*?)(?::(\d+)(?:-(\d+))?)?$/.exec(text);
    const path = posix.relative(root, posix.resolve(root, typed));
    const files = isFile(root, path) ? [path] : filesIn(root, path, ".ts");
    const ranges = files.map((file) => (from ? { file, line: Number(from), lastLine: Number(to) } : { file }));
    if (!ranges.some(isCode)) throw new Failure(`"${text}" is neither an ID nor code under src/.`, 2);
    return ranges.filter(isCode);
  });
}

/** The clauses of these IDs and clauses, or all of them if none is named. */
export function clausesNamed(trace, names) {
  const found = names.flatMap((name) => {
    const { problem, remarks, entries } = lookUp(trace, name);
    if (problem || remarks.length > 0) throw new Failure(problem ?? remarks.join("\n"), 2);
    return entries;
  });
  return [...new Set((names.length > 0 ? found : trace.entries).flatMap(({ clauses }) => clauses))];
}
