/** Finds and reads the role files of one folder. */
import { basename, dirname, join } from "node:path";
import { type Fs, isInside } from "../shared/fs.ts";
import { messageOf } from "../tree/errors.ts";
import { readSmallFile, type UserFiles } from "./files.ts";
import { type RoleFile, readRoleFile } from "./role-file.ts";

export interface Place {
  path: string;
  /** One of our own folders. The others are shared with other tools, and are read with their subfolders. */
  isOwn: boolean;
}

export interface RoleEntry extends RoleFile {
  source: string;
  /** Why the file was refused. A refused file still hides an earlier role with the same id, which might allow more. */
  fault?: string;
}

export interface Found extends RoleEntry {
  /** The file's name as an id, or the path of a folder that was refused. */
  name: string;
  isOwn: boolean;
}

const MAX_FILES = 1_000;
const MAX_FOLDERS = 2_000;
const ROLE_FILE = /^(?!\.|readme\.md$).*\.md$/i;
/** What collections and plugins keep beside their roles. */
const OTHER_FILE =
  /^(AGENTS|CLAUDE|GEMINI|SKILL|CHANGELOG|CONTRIBUTING|LICENSE|CODE_OF_CONDUCT|SECURITY|CATALOG|INDEX|.*README)\.md$|\.chain\.md$/;
const OTHER_FOLDER = /^(\..*|node_modules|commands|skills)$/i;

export function checkRoleName(name: string): void {
  if (!/^[a-z][a-z0-9_.-]{0,63}$/.test(name))
    throw new Error("a role's name must be a letter, then up to 63 of a-z, 0-9, _, . and -");
}

export function refused(source: string, fault: string): RoleEntry {
  return { source, fault, warnings: [], ignored: [] };
}

/** Nearest the top first, then by name. Skips the real paths in `taken`, and adds those that it reads. */
export function readPlace({ fs, home }: UserFiles, place: Place, taken: Set<string>): Found[] {
  const { path, isOwn } = place;
  const refuse = (source: string, error: unknown, name = source): Found => ({
    ...refused(source, messageOf(error)),
    name,
    isOwn,
  });
  try {
    if (!fs.existsSync(path)) return [];
    const real = fs.realpathSync(path);
    const { sources, links, faults } = walk(fs, place, real);
    const seen = new Map<string, string>();
    const found = sources.flatMap((source): Found | [] => {
      const name = basename(source).slice(0, -".md".length).toLowerCase();
      const realSource = join(real, source.slice(path.length));
      if (taken.has(realSource) && !isOwn) return [];
      taken.add(realSource);
      try {
        const twin = seen.get(join(dirname(source), name));
        seen.set(join(dirname(source), name), source);
        if (twin) throw new Error(`${basename(twin)} has the same id`);
        if (links.has(source) && !isInside(real, fs.realpathSync(source)))
          throw new Error("it is a symlink to a file outside its role directory");
        const text = readSmallFile(fs, source);
        const isDocument = source !== path && dirname(source) !== path && !text.trimStart().startsWith("---");
        if (isDocument) return [];
        checkRoleName(name);
        return { source, name, isOwn, ...readRoleFile(name, { source, home }, text) };
      } catch (error) {
        return refuse(source, error, name);
      }
    });
    // Of twins only the later one stays, with its refusal.
    const kept = found.filter(({ source, name }) => seen.get(join(dirname(source), name)) === source);
    return [...kept, ...[...faults].map(([folder, error]) => refuse(folder, error))];
  } catch (error) {
    return [refuse(path, error)];
  }
}

/** No link to a folder is followed, so there is no loop: what one leads to is either read anyway, or outside. */
function walk(fs: Fs, { path, isOwn }: Place, real: string) {
  const sources: string[] = [];
  const found = { sources, links: new Set<string>(), faults: new Map<string, unknown>() };
  if (!fs.statSync(path).isDirectory()) {
    if (!ROLE_FILE.test(basename(path))) throw new Error("it is not a folder");
    return { ...found, sources: [path] };
  }
  const folders = [path];
  for (const folder of folders) {
    try {
      for (const entry of fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
        const child = join(folder, entry.name);
        if (entry.isSymbolicLink()) found.links.add(child);
        if (ROLE_FILE.test(entry.name) && (isOwn || !OTHER_FILE.test(entry.name))) found.sources.push(child);
        else if (isOwn || OTHER_FOLDER.test(entry.name)) continue;
        else if (entry.isDirectory()) folders.push(child);
        else if (found.links.has(child) && leadsOut(fs, child, real))
          found.faults.set(child, 'it is a symlink to a folder outside its role directory; list it in "role_dirs"');
      }
    } catch (error) {
      found.faults.set(folder, error);
    }
    if (found.sources.length > MAX_FILES || folders.length > MAX_FOLDERS)
      throw new Error(`it has more than ${MAX_FILES} role files or ${MAX_FOLDERS} folders; use a smaller folder`);
  }
  return found;
}

function leadsOut(fs: Fs, link: string, real: string): boolean {
  return fs.existsSync(link) && fs.statSync(link).isDirectory() && !isInside(real, fs.realpathSync(link));
}
