// Paths are relative to the repository, with forward slashes, as links write them.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";

export const read = (root, file) => readFileSync(join(root, file), "utf8").replaceAll("\r\n", "\n");

export const isFile = (root, file) => existsSync(join(root, file)) && statSync(join(root, file)).isFile();

export function filesIn(root, directory, suffix) {
  if (!existsSync(join(root, directory))) return [];
  return readdirSync(join(root, directory), { recursive: true })
    .filter((name) => name.endsWith(suffix))
    .map((name) => `${directory}/${name.replaceAll(sep, "/")}`)
    .sort();
}
