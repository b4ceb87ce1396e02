/** The folders that a caller's roles come from, and those of other tools that nobody has listed. */
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { shown } from "../shared/expectation.ts";
import { isAbsent, isInside, isSamePath } from "../shared/fs.ts";
import { field } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import { readSmallFile, type UserFiles } from "./files.ts";
import { findProject, projectChain } from "./project.ts";
import type { Place } from "./role-folder.ts";
import { parseJson, settingFileIn } from "./settings.ts";
import type { Trust } from "./trust.ts";

export interface UnlistedRoleDir {
  path: string;
  /** The file whose `role_dirs` should list it. It may not exist yet. */
  settingFile: string;
  /** How to write it there, so that the file also works on another machine. */
  entry: string;
  /** The project that the file belongs to, unless it is the user's. */
  project?: string;
}

export interface Places {
  /** Lowest rank first. */
  ranked: Place[];
  unlisted: UnlistedRoleDir[];
  /** A project that the user's relative `role_dirs` reach into, and that is not trusted. */
  untrusted?: string;
}

const OTHER_TOOLS = [".claude/agents", ".agents/agents"];

/** Reads nothing in a project that is not trusted. Adds problems to `warnings`. */
export function findPlaces(files: UserFiles, trust: Trust, cwd: string, listed: string[], warnings: string[]): Places {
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
  const ranked: Place[] = [
    ...packages.flatMap((root) => packageFolders(files, root, warnings)),
    ...folders.map((path) => ({ path, isOwn: false })),
    ...[files.builtinRoles, ...own.map((directory) => join(directory, "agents"))].map((path) => ({
      path,
      isOwn: true,
    })),
  ];

  const candidates = OTHER_TOOLS.flatMap((folder) => [
    { path: join(home, folder), settingFile: settingFileIn(agentDir), entry: `~/${folder}` },
    // An untrusted project may well list its folders, and the user has been told why they are not read.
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

function packageFolders({ fs }: UserFiles, root: string, warnings: string[]): Place[] {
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
