/** Finds and reads a caller's role folders, and notes other tools' folders that `role_dirs` does not list. */
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { findProject, projectChain, readSmallFile, type UserFiles } from "../settings/files.ts";
import { parseJson, settingFileIn } from "../settings/settings.ts";
import type { Trust } from "../settings/trust.ts";
import { shown } from "../shared/checking.ts";
import { type Fs, isAbsent, isInside, isSamePath } from "../shared/fs.ts";
import { field } from "../shared/json.ts";
import { meaningOf } from "./foreign.ts";
import { skim } from "./frontmatter.ts";
import { type RoleFile, readRoleFile } from "./role-file.ts";

export interface UnlistedRoleDir {
  path: string;
  /** The file whose `role_dirs` should list it. It may not exist yet. */
  settingFile: string;
  /** How to write it there, so that the file also works on another machine. */
  entry: string;
  /** The project that the file belongs to, unless it is the user's. */
  project?: string;
}

export interface RoleFolders {
  /** Lowest rank first. */
  ranked: RoleFolder[];
  unlisted: UnlistedRoleDir[];
  /** A project that the user's relative `role_dirs` reach into, and that is not trusted. */
  untrusted?: string;
}

const OTHER_TOOLS = [".claude/agents", ".agents/agents"];

/** Reads nothing in a project that is not trusted. Adds problems to `warnings`. */
export function findRoleFolders(
  files: UserFiles,
  trust: Trust,
  cwd: string,
  listed: string[],
  warnings: string[],
): RoleFolders {
  const { fs, agentDir, home } = files;
  const chain = projectChain(fs, cwd);
  const project = findProject(fs, cwd);
  const top = project ?? chain.at(-1) ?? cwd;
  const present = listed.filter((entry) => !isAbsent(fs, resolve(top, entry)));
  for (const entry of listed.filter((entry) => isAbsolute(entry) && !present.includes(entry)))
    warnings.push(`${entry} is in "role_dirs", but does not exist.`);
  const isBarred = (project !== undefined || !present.every(isAbsolute)) && !trust.known(top);
  const folders = present.filter((entry) => isAbsolute(entry) || !isBarred).map((entry) => resolve(top, entry));
  const packages = files.installedPackages(cwd, trust.policy.hasPiResources(cwd) && trust.known(cwd) === true);
  const own = [agentDir, ...(project && !isBarred ? [join(project, CONFIG_DIR_NAME)] : [])];
  // The built-in roles outrank collections, whose files of the same name are other roles with other limits.
  const ranked: RoleFolder[] = [
    ...packages.flatMap((root) => packageFolders(files, root, warnings)),
    ...folders.map((path) => ({ path, isOwn: false, isUsers: OTHER_TOOLS.some((it) => path === join(home, it)) })),
    ...[files.builtinRoles, ...own.map((directory) => join(directory, "agents"))].map((path) => ({
      path,
      isOwn: true,
      isUsers: path === join(agentDir, "agents"),
    })),
  ];

  const candidates = OTHER_TOOLS.flatMap((folder) => [
    { path: join(home, folder), settingFile: settingFileIn(agentDir), entry: `~/${folder}` },
    // Suggest none in an untrusted project: it may list them already, and the user knows why they are not read.
    ...(isBarred ? [] : chain.filter((directory) => directory !== home)).map((directory) => ({
      path: join(directory, folder),
      project: project ?? directory,
      settingFile: settingFileIn(join(project ?? directory, CONFIG_DIR_NAME)),
      entry: relative(project ?? directory, join(directory, folder)).replaceAll(sep, "/"),
    })),
  ]);
  const isRead = (real: string): boolean =>
    ranked.some(({ path }) => fs.existsSync(path) && isSamePath(fs, fs.realpathSync(path), real));
  const unlisted = candidates.filter(
    ({ path }) => fs.existsSync(path) && fs.statSync(path).isDirectory() && !isRead(fs.realpathSync(path)),
  );
  return { ranked, unlisted, untrusted: isBarred ? top : undefined };
}

function packageFolders({ fs }: UserFiles, root: string, warnings: string[]): RoleFolder[] {
  const path = join(root, "package.json");
  try {
    if (!fs.existsSync(path)) return [];
    const manifest = parseJson(readSmallFile(fs, path));
    const sections = [field(field(manifest, "pi"), "subagents"), field(manifest, "pi-subagents")];
    return sections
      .flatMap((section) => field(section, "agents") ?? [])
      .flatMap((entry) => {
        const folder = typeof entry === "string" && resolve(root, entry.replaceAll("\\", "/"));
        if (folder && isInside(root, folder) && !isAbsent(fs, folder)) return { path: folder, isOwn: false };
        warnings.push(`${path}: "agents" lists ${shown(entry)}, which is not a folder of that package.`);
        return [];
      });
  } catch (error) {
    return [{ path, isOwn: false, fault: messageOf(error) }];
  }
}

// Finds and reads the role files of one folder.

interface RoleFolder {
  path: string;
  /** One of our own folders. The others are shared with other tools, and are read with their subfolders. */
  isOwn: boolean;
  /** Nobody but the user writes here, so its links may lead anywhere. */
  isUsers?: boolean;
  /** Set for a package's manifest that could not be read, in place of the folders that it may list. */
  fault?: string;
}

export interface RoleEntry extends RoleFile {
  source: string;
  /** Why the file was refused. A refused file still hides an earlier role with the same id, which might allow more. */
  fault?: string;
}

export interface Found extends RoleEntry {
  /** The file's name as an id, or the path of a folder that was refused. */
  name: string;
  /** Its `name` key, in lower case. */
  alias?: string;
  isOwn: boolean;
  /** Set for a folder that was refused: whether it may have a role of that name. */
  mayHave?(name: string): boolean;
}

/** What was passed over as no role. */
export interface Skipped {
  source: string;
  why: string;
}

interface Contents {
  place: RoleFolder;
  found: Found[];
  skipped: Skipped[];
}

/** What a walk finds: a role file, or a folder that it cannot or may not enter. */
interface Met {
  source: string;
  isLink?: boolean;
  fault?: unknown;
}

const MAX_FILES = 1_000;
const MAX_FOLDERS = 2_000;
const MARKDOWN = /^(?!\.).*\.md$/i;
const README = /^readme\.md$/i;
/** What collections and plugins keep beside their roles, even with a frontmatter like a role's. */
const OTHER_FILE = /^(AGENTS|CLAUDE|GEMINI|SKILL|CHANGELOG|.*README)\.md$|\.chain\.md$/;
const OTHER_FOLDER = /^(\..*|node_modules|commands|skills)$/i;
const NOT_OWN_ROLE = 'only .md files are read here; to have a folder read, list it in "role_dirs"';
const LINK_OUT = 'it is a symlink to a folder outside its role directory; list it in "role_dirs"';

export function checkRoleName(name: string): void {
  if (!/^[a-z][a-z0-9_.-]{0,63}$/.test(name))
    throw new Error("a role's name must be a letter, then up to 63 of a-z, 0-9, _, . and -");
}

export function refused(source: string, fault: string): RoleEntry {
  return { source, fault, warnings: [], ignored: [] };
}

const nameOf = (source: string): string => basename(source).slice(0, -".md".length).toLowerCase();

/** Highest rank first: the places in their order, and in each those nearest the top, then by name. */
export function readRoleFolders(files: UserFiles, places: RoleFolder[]): Contents[] {
  const { fs } = files;
  const taken = new Set<string>();
  const listed = places.flatMap(({ path, isOwn }) => (!isOwn && fs.existsSync(path) ? fs.realpathSync(path) : []));
  return places.map((place) => {
    const skipped: Skipped[] = [];
    return { place, found: readFolder(files, place, { taken, listed, skipped }), skipped };
  });
}

/** Why a collection's file is one of its documents, if it is. A bare prompt is a role only at the top. */
function whyDocument(source: string, isAtTop: boolean, keys: Map<string, string> | undefined): string | undefined {
  const isInCapitals = /^[A-Z][^a-z]*\.md$/.test(basename(source));
  if (!keys && !isAtTop) return "it has no frontmatter";
  if ([...(keys?.keys() ?? [])].some(meaningOf)) return undefined;
  return isInCapitals || keys?.has("title") ? "its frontmatter has no name or description" : undefined;
}

interface Reading {
  /** The real paths that have been read, which are not read twice. */
  taken: Set<string>;
  /** The real paths of the listed folders. */
  listed: string[];
  skipped: Skipped[];
}

function readFolder({ fs, home }: UserFiles, place: RoleFolder, { taken, listed, skipped }: Reading): Found[] {
  const { path, isOwn, isUsers } = place;
  const refuseFolder = (source: string, error: unknown, names?: Set<string>): Found => ({
    ...refused(source, messageOf(error)),
    name: source,
    isOwn,
    mayHave: (name) => names?.has(name) ?? true,
  });
  try {
    if (place.fault) throw new Error(place.fault);
    if (isAbsent(fs, path)) return [];
    const real = fs.realpathSync(path);
    const seen = new Map<string, string>();
    const found = walk(fs, place, real, skipped).flatMap(({ source, isLink, fault }): Found | [] => {
      if (fault && !isLink) return refuseFolder(source, fault);
      if (fault)
        return listed.some((folder) => isInside(folder, fs.realpathSync(source)))
          ? []
          : refuseFolder(source, fault, namesIn(fs, source));
      const name = nameOf(source);
      const realSource = join(real, source.slice(path.length));
      if (taken.has(realSource) && !isOwn) return [];
      taken.add(realSource);
      let alias: string | undefined;
      try {
        const twin = seen.get(join(dirname(source), name));
        seen.set(join(dirname(source), name), source);
        if (twin) throw new Error(`${basename(twin)} has the same id`);
        if (isLink && !isUsers && !isInside(real, fs.realpathSync(source)))
          throw new Error("it is a symlink to a file outside its role directory");
        const text = readSmallFile(fs, source);
        const head = skim(text);
        const why = isOwn || source === path ? undefined : whyDocument(source, dirname(source) === path, head);
        if (why) {
          skipped.push({ source, why });
          return [];
        }
        alias = head?.get("name")?.trim().toLowerCase();
        checkRoleName(name);
        return { source, name, alias, isOwn, ...readRoleFile(name, { source, home, isOwn }, text) };
      } catch (error) {
        return { ...refused(source, messageOf(error)), name, alias, isOwn };
      }
    });
    // Of two files with one id in a folder, only the later stays, and it is refused.
    return found.filter(({ source, name, mayHave }) => mayHave || seen.get(join(dirname(source), name)) === source);
  } catch (error) {
    return [refuseFolder(path, error)];
  }
}

/** The names of a folder's roles, with no file read. Undefined if they cannot all be known. */
function namesIn(fs: Fs, path: string): Set<string> | undefined {
  try {
    const met = walk(fs, { path, isOwn: false }, fs.realpathSync(path));
    return met.some(({ fault }) => fault) ? undefined : new Set(met.map(({ source }) => nameOf(source)));
  } catch {
    return undefined;
  }
}

/** Links to folders are not followed, so there is no loop. Their targets are read anyway, or lie outside. */
function walk(fs: Fs, { path, isOwn }: RoleFolder, real: string, skipped: Skipped[] = []): Met[] {
  if (!fs.statSync(path).isDirectory()) {
    if (!MARKDOWN.test(basename(path))) throw new Error("it is not a folder");
    return [{ source: path }];
  }
  const met: Met[] = [];
  const folders = [path];
  for (const folder of folders) {
    try {
      for (const entry of fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
        const [source, isLink] = [join(folder, entry.name), entry.isSymbolicLink()];
        const isOther = README.test(entry.name) || (!isOwn && OTHER_FILE.test(entry.name));
        if (isOther) skipped.push({ source, why: "a file of this name is a document" });
        else if (MARKDOWN.test(entry.name)) met.push({ source, isLink });
        else if (OTHER_FOLDER.test(entry.name)) continue;
        else if (isOwn) skipped.push({ source, why: NOT_OWN_ROLE });
        else if (entry.isDirectory()) folders.push(source);
        else if (isLink && leadsOut(fs, source, real)) met.push({ source, isLink, fault: LINK_OUT });
      }
    } catch (fault) {
      met.push({ source: folder, fault });
    }
    if (met.length > MAX_FILES || folders.length > MAX_FOLDERS)
      throw new Error(`it has more than ${MAX_FILES} role files or ${MAX_FOLDERS} folders; use a smaller folder`);
  }
  return met;
}

function leadsOut(fs: Fs, link: string, real: string): boolean {
  return fs.existsSync(link) && fs.statSync(link).isDirectory() && !isInside(real, fs.realpathSync(link));
}
