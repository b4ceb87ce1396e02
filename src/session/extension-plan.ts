/**
 * Works out which extensions a child loads, before any is loaded. Pi's own filter comes too late: by then an
 * extension's module and factory have run.
 */
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { ResolvedResource, SettingsManager } from "@earendil-works/pi-coding-agent";
import { quietPackageManager } from "../pi-compat/packages.ts";
import { quote, SubagentError } from "../tree/errors.ts";
import { isolates } from "../tree/role.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { Role } from "../tree/types.ts";
import { BUILTIN, isCalled, type Named, named } from "./extension-names.ts";
import type { Inheritance } from "./inheritance.ts";
import { located, withoutPackages } from "./packages.ts";

/** The built-in extensions that Pi lets us load. It keeps `llama.cpp` to itself, so a child borrows that provider. */
export const BUILTINS = ["codemode", "tool-search", "mcp"] as const;

const OUR_ENTRY = fileURLToPath(new URL("../index.ts", import.meta.url));

/** The part of a `MountSpec` that decides its extensions. */
export interface Wanted extends Pick<MountSpec, "cwd" | "trusted" | "excludeExtensions"> {
  role: Pick<Role, "id" | "extensions" | "excludeExtensions">;
}

export interface Planned extends Named {
  /** The entry of `exclude_extensions` that keeps it out. */
  keptOutBy?: string;
  /** Whether the root runs it too. */
  isRoots: boolean;
  /** Whether the role's `extensions` asks for it. */
  isRoles: boolean;
}

export interface Plan {
  extensions: Planned[];
  /** The files and the built-in extensions to load, in order. */
  paths: string[];
  /** The `-e` and role sources that have no extension. Pi's loader takes their other resources, or says what is wrong. */
  sources: string[];
  /** Those of the other such sources, which cannot be given to the loader whole. */
  skills: string[];
  prompts: string[];
  /** The settings for that loader. */
  settings: SettingsManager;
  faults: string[];
}

const enabled = (resources: ResolvedResource[]): ResolvedResource[] => resources.filter(({ enabled }) => enabled);
const pathsOf = (resources: { path: string }[]): string[] => resources.map(({ path }) => path);

function real(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** A role's entry is stored as a path beside its file. With nothing there, what was typed is an extension's name. */
function nameIn(source: string): string | undefined {
  if (!isAbsolute(source) || /\.[cm]?[jt]s$/.test(source) || existsSync(source)) return undefined;
  return /(@[^/]+\/)?[^/]+$/.exec(source.replaceAll(sep, "/"))?.[0];
}

export async function planExtensions(
  { cwd, role, excludeExtensions }: Wanted,
  { agentDir, commandLine, root }: Inheritance,
  settingsManager: SettingsManager,
): Promise<Plan> {
  const manager = quietPackageManager({ cwd, agentDir, settingsManager, builtinExtensions: [...BUILTINS] });
  const entries = [...excludeExtensions, ...(role.excludeExtensions ?? [])];
  const isRootsProject = cwd === root?.cwd;

  // The root has tried to install its own packages. Only another project's can be new.
  const missing: string[] = [];
  const ofProject = JSON.stringify(settingsManager.getProjectSettings().packages ?? []);
  const found = await manager.resolve(async (source) => {
    if (!isRootsProject && ofProject.includes(JSON.stringify(source))) return "install";
    missing.push(source);
    return "skip";
  });
  missing.push(...(found.installFailures ?? []).map(({ source }) => source));
  const discovered = commandLine.noExtensions ? [] : enabled(found.extensions);
  const roots = new Set(
    discovered.filter(({ metadata }) => isRootsProject || metadata.scope !== "project").map(({ path }) => real(path)),
  );

  const settings = withoutPackages(settingsManager, missing);
  const plan: Plan = { extensions: [], paths: [], sources: [], skills: [], prompts: [], settings, faults: [] };
  const seen = new Set([real(OUR_ENTRY), ...(commandLine.noMcp ? [`${BUILTIN}mcp`] : [])]);
  /** Returns the paths of those that load. */
  const add = (
    resources: ResolvedResource[],
    source?: string,
    isRoles = role.extensions?.includes(source ?? "") === true,
  ): string[] =>
    resources.flatMap((resource) => {
      const key = real(resource.path);
      if (seen.has(key)) return [];
      seen.add(key);
      const extension = named(resource, source);
      const keptOutBy = entries.find((entry) => isCalled(extension, entry));
      const isRoots = roots.has(key) || root?.extensions.includes(source ?? "") === true;
      plan.extensions.push({ ...extension, keptOutBy, isRoots, isRoles });
      return keptOutBy === undefined ? [resource.path] : [];
    });

  for (const source of [...commandLine.extensions, ...(role.extensions ?? [])]) {
    if (source === `${BUILTIN}llama.cpp`) continue;
    const name = role.extensions?.includes(source) ? nameIn(source) : undefined;
    if (name) {
      const isMeant = (extension: Named): boolean => isCalled(extension, name) || extension.path === BUILTIN + name;
      const meant = discovered.filter((resource) => isMeant(named(resource)));
      plan.paths.push(...add(meant, undefined, name !== "*"));
      if (meant.length === 0 && !plan.extensions.some(isMeant))
        plan.faults.push(`${source} does not exist, and no installed extension is called ${quote(name)}`);
      continue;
    }
    // Asked twice, because the first use of a source installs it.
    const place = (): string => located(manager, settingsManager, source);
    const resolved = await manager.resolveExtensionSources([place()], { temporary: true });
    const { extensions, skills, prompts, installFailures = [] } = resolved;
    plan.faults.push(...installFailures.map(({ message }) => `Cannot install ${source}: ${message}`));
    if (enabled(extensions).length === 0) plan.sources.push(place());
    else {
      plan.paths.push(...add(enabled(extensions), source));
      plan.skills.push(...pathsOf(enabled(skills)));
      plan.prompts.push(...pathsOf(enabled(prompts)));
    }
  }
  if (!role.extensions) plan.paths.push(...add(discovered));
  return plan;
}

/** For the report: a role's author expects what the role names to be there. */
export function overruledNotes({ extensions }: Plan): string[] {
  return extensions
    .filter(({ isRoles, keptOutBy }) => isRoles && keptOutBy !== undefined)
    .map(({ names }) => `It ran without the extension ${names[0]}: its role asks for it, but exclude_extensions wins.`);
}

/** In the root's process a child borrows the provider of an extension that is kept out. In its own it cannot. */
export function blamingExclusion(error: unknown, { role }: MountSpec, { extensions }: Plan): unknown {
  const keptOut = extensions.flatMap(({ keptOutBy, names }) => (keptOutBy === undefined ? [] : names.slice(0, 1)));
  const lacksModel = error instanceof SubagentError && error.code.endsWith("MODEL_UNAVAILABLE");
  if (!lacksModel || keptOut.length === 0 || !isolates(role, "process")) return error;
  const cause = `exclude_extensions keeps out ${keptOut.join(", ")}. If one of those provides the model, a child in its own process needs it.`;
  return new SubagentError(error.code, `${error.message} ${cause}`);
}
