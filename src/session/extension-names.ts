/** What an extension is called, in `exclude_extensions` and in what the user is shown. */
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, parse, sep } from "node:path";
import type { ResolvedResource } from "@earendil-works/pi-coding-agent";
import { expandHome } from "../delegation/files.ts";
import { field } from "../shared/text.ts";
import { matchesTool } from "../tree/role.ts";

export const BUILTIN = "builtin:";

export interface Named {
  path: string;
  /** The first is the one to show. */
  names: string[];
  /** Its path, and its package as the user gave that to Pi. */
  addresses: string[];
}

function manifestIn(directory: string): unknown {
  try {
    return JSON.parse(readFileSync(join(directory, "package.json"), "utf8").trimStart());
  } catch {
    return undefined;
  }
}

/** A loose file is not part of whichever project it lies in, so a manifest further up counts only if it is for Pi. */
function packageNames(file: string, packageRoot: string | undefined): string[] {
  const nameIn = (manifest: unknown): string[] => [field(manifest, "name")].filter((name) => typeof name === "string");
  if (packageRoot) return [...nameIn(manifestIn(packageRoot)), basename(packageRoot)];
  for (let folder = dirname(file); folder !== dirname(folder) && basename(folder) !== ".pi"; folder = dirname(folder)) {
    const manifest = manifestIn(folder);
    if (manifest) return field(manifest, "pi") || join(folder, "index") === withoutSuffix(file) ? nameIn(manifest) : [];
  }
  return [];
}

const withoutSuffix = (file: string): string => join(dirname(file), parse(file).name);

/** `source` is how its package was asked for, if that is not the place that it was read from. */
export function named({ path, metadata }: ResolvedResource, source = metadata.source): Named {
  if (path.startsWith(BUILTIN)) return { path, names: [path], addresses: [] };
  const packages = packageNames(path, metadata.packageRoot);
  const { base, name } = parse(path);
  const isIndex = name === "index" && statSync(path, { throwIfNoEntry: false })?.isFile();
  const files = isIndex ? [basename(dirname(path)), base] : [base, name];
  const unscoped = packages.map((name) => name.replace(/^@[^/]*\//, ""));
  // A version or a ref need not be repeated.
  const sources = metadata.origin === "package" ? [source, source.replace(/(?<=[^:/])@[^/]*$/, "")] : [];
  return { path, names: [...new Set([...packages, ...unscoped, ...files])], addresses: [path, ...sources] };
}

const folded = (text: string): string => text.replaceAll(sep, "/").toLowerCase();

/** Only an entry that looks like an address is matched against one, or `*notify*` would take a whole folder of that name. */
export function isCalled({ names, addresses }: Named, entry: string): boolean {
  const typed = folded(expandHome(entry.trim(), homedir()));
  const patterns = /[/:]/.test(typed) ? [typed, `*/${typed.replace(/^\.\//, "")}`] : [];
  return (
    names.some((name) => matchesTool(typed, folded(name))) ||
    patterns.some((pattern) => addresses.some((address) => matchesTool(pattern, folded(address))))
  );
}
