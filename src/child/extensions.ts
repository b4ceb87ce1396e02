/**
 * Works out which extensions a child loads, before any is loaded. Pi's own filter comes too late: by then an
 * extension's module and factory have run.
 */
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, parse, sep } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type DefaultPackageManager,
  type PackageSource,
  type ResolvedResource,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { quote, SubagentError } from "../model/errors.ts";
import { isolates, type Role } from "../model/role.ts";
import { quietPackageManager, temporaryInstall } from "../pi-compat/packages.ts";
import { isRemote, matchesTool } from "../pi-compat/rules.ts";
import { expandHome } from "../settings/files.ts";
import { field } from "../shared/json.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { Inheritance } from "./inheritance.ts";

/** The built-in extensions that Pi lets us load. It keeps `llama.cpp` to itself, so a child borrows that provider. */
export const BUILTINS = ["codemode", "tool-search", "mcp"] as const;

const OUR_ENTRY = fileURLToPath(new URL("../../index.ts", import.meta.url));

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
  /** The `-e` and role sources with no extension. Pi's loader takes their other resources, or reports the fault. */
  sources: string[];
  /** The skills and prompts of the sources that have extensions, since those are not given to the loader whole. */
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

/** A role's entry is stored as a path beside the role file. If no such path exists, it is an extension's name. */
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
      const extension = namedExtension(resource, source);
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
      const meant = discovered.filter((resource) => isMeant(namedExtension(resource)));
      plan.paths.push(...add(meant, undefined, name !== "*"));
      if (meant.length === 0 && !plan.extensions.some(isMeant))
        plan.faults.push(`${source} does not exist, and no installed extension is called ${quote(name)}`);
      continue;
    }
    // A function, because resolving a source installs it, which changes where it is found.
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

/** Adds a hint to a missing-model error: a child in its own process cannot borrow an excluded provider. */
export function blamingExclusion(error: unknown, { role }: MountSpec, { extensions }: Plan): unknown {
  const keptOut = extensions.flatMap(({ keptOutBy, names }) => (keptOutBy === undefined ? [] : names.slice(0, 1)));
  const lacksModel = error instanceof SubagentError && error.code.endsWith("MODEL_UNAVAILABLE");
  if (!lacksModel || keptOut.length === 0 || !isolates(role, "process")) return error;
  const cause = `exclude_extensions keeps out ${keptOut.join(", ")}. If one of those provides the model, a child in its own process needs it.`;
  return new SubagentError(error.code, `${error.message} ${cause}`);
}

// What an extension is called, in `exclude_extensions` and in what the user is shown.

export const BUILTIN = "builtin:";

interface Named {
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
function namedExtension({ path, metadata }: ResolvedResource, source = metadata.source): Named {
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

/** Only an entry with `/` or `:` is matched against addresses, or `*notify*` would match a whole folder. */
export function isCalled({ names, addresses }: Named, entry: string): boolean {
  const typed = folded(expandHome(entry.trim(), homedir()));
  const patterns = /[/:]/.test(typed) ? [typed, `*/${typed.replace(/^\.\//, "")}`] : [];
  return (
    names.some((name) => matchesTool(typed, folded(name))) ||
    patterns.some((pattern) => addresses.some((address) => matchesTool(pattern, folded(address))))
  );
}

// Finds the packages that a child loads among those that are installed already.

const sourceOf = (entry: PackageSource): string => (typeof entry === "string" ? entry : entry.source);

function usersInstall(manager: DefaultPackageManager, settings: SettingsManager, source: string): string | undefined {
  const isUsers = settings.getGlobalSettings().packages?.some((entry) => sourceOf(entry) === source);
  return isUsers ? manager.getInstalledPath(source, "user") : undefined;
}

/** A source that is installed already becomes its directory, which Pi reads without going to the network. */
function located(manager: DefaultPackageManager, settings: SettingsManager, source: string): string {
  if (!isRemote(source)) return source;
  return usersInstall(manager, settings, source) ?? temporaryInstall(manager, source) ?? source;
}

/** A copy of the settings for Pi's loader, which would otherwise read them again, and try to install these packages. */
function withoutPackages(settings: SettingsManager, sources: string[]): SettingsManager {
  const scopes = { global: settings.getGlobalSettings(), project: settings.getProjectSettings() };
  const settingsText = (scope: keyof typeof scopes): string => {
    const packages = scopes[scope].packages?.filter((entry) => !sources.includes(sourceOf(entry)));
    return JSON.stringify({ ...scopes[scope], packages });
  };
  return SettingsManager.fromStorage(
    { withLock: (scope, read) => void read(settingsText(scope)) },
    { projectTrusted: settings.isProjectTrusted() },
  );
}

/** Fetches once, as Pi does for `-e`, each package that only a role names, since `pi update` does not know it. */
export class RolePackages {
  readonly #agentDir: string;
  readonly #fetched = new Map<string, Promise<unknown>>();

  /** `rootHas` are the root's own `-e` sources. */
  constructor(agentDir: string, rootHas: string[]) {
    this.#agentDir = agentDir;
    for (const source of rootHas) this.#fetched.set(source, Promise.resolve());
  }

  /** Never rejects: a package that is still missing is reported by the child that needs it. */
  async fetchOnce(sources: string[]): Promise<void> {
    for (const source of sources.filter(isRemote)) {
      if (!this.#fetched.has(source))
        this.#fetched.set(
          source,
          this.#fetch(source).catch(() => undefined),
        );
      await this.#fetched.get(source);
    }
  }

  async #fetch(source: string): Promise<void> {
    const agentDir = this.#agentDir;
    const settingsManager = SettingsManager.create(agentDir, agentDir, { projectTrusted: false });
    const manager = quietPackageManager({ cwd: agentDir, agentDir, settingsManager });
    if (!usersInstall(manager, settingsManager, source))
      await manager.resolveExtensionSources([source], { temporary: true });
  }
}
