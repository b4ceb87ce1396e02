/** Keeps the variables that Pi inherited from leading a command in a worktree back into the user's checkout. */
import fs from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isInside } from "../shared/fs.ts";
import type { WorktreePaths } from "../tree/git-port.ts";

export type Place = Pick<WorktreePaths, "root" | "checkouts">;

/** Pi inherits these when it is started from a Git hook, and they would point every command at the user's checkout. */
const GIT_REDIRECTS = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_PREFIX",
];
/** Each is a list of the folders in which tools find code or put it. */
const CODE_PATHS = ["PATH", "PYTHONPATH", "NODE_PATH", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR", "BUNDLE_GEMFILE"];
const PYTHON_ENVIRONMENTS = ["VIRTUAL_ENV", "CONDA_PREFIX"];

/** The files by which an editable install leads to its source. */
export const EDITABLE = /\.(pth|egg-link)$|^__editable__.*\.py$/;

export function withoutGitRedirects(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !GIT_REDIRECTS.includes(name)));
}

const MAX_LINKS = 40;

/** The path with every link followed, even if its end does not exist yet. */
export function realPath(path: string, links = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  if (dirname(path) === path) return path;
  const real = join(realPath(dirname(path), links), basename(path));
  const isLink = links < MAX_LINKS && fs.lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? realPath(resolve(dirname(real), fs.readlinkSync(real)), links + 1) : real;
}

/** The same place in the worktree, if the path leads into one of the checkouts, by whatever link or alias. */
export function counterpart(place: Place, path: string): string | undefined {
  if (!isAbsolute(path) || dirname(path) === path || isInside(place.root, path)) return undefined;
  // The path may leave the checkout again by a link, so the first part that is inside decides.
  const above = counterpart(place, dirname(path));
  if (above) return join(above, relative(dirname(path), path));
  // A text that only looks like a path may be too long for one, or lead through a file.
  const real = fs.existsSync(path) ? realPath(path) : path;
  const checkout = place.checkouts.findLast((folder) => isInside(folder, real));
  return checkout && join(place.root, relative(checkout, real));
}

/** Points each absolute path in a script or a setting at its counterpart. */
export function repointed(place: Place, text: string): string {
  // The checkouts come first, since their paths may have spaces.
  const roots = place.checkouts.map((root) => root.replace(/[^\w/]/g, "\\$&"));
  const path = new RegExp(`(?<![\\w./-])(?:${[...roots, "/"].join("|")})[^\\s"':;]*`, "g");
  return text.replace(path, (found) => counterpart(place, found) ?? found);
}

const namesIn = (folder: string): string[] => (fs.existsSync(folder) ? fs.readdirSync(folder) : []);

/** Whether a Python environment has the checkout's code installed as editable. */
function importsCheckout(place: Place, environment: string): boolean {
  const versions = namesIn(join(environment, "lib")).filter((name) => /^(python|pypy)\d/.test(name));
  return ["Lib", ...versions.map((name) => join("lib", name))]
    .map((folder) => join(environment, folder, "site-packages"))
    .flatMap((folder) => namesIn(folder).flatMap((name) => (EDITABLE.test(name) ? join(folder, name) : [])))
    .map((file) => fs.readFileSync(file, "utf8"))
    .some((text) => repointed(place, text) !== text);
}

/** The active Python environments that would run or change the user's code, and that the worktree has no copy of. */
export function withheldEnvironments(place: Place): string[] {
  return PYTHON_ENVIRONMENTS.flatMap((name) => process.env[name] || []).filter((folder) => {
    const own = counterpart(place, folder);
    return own ? !fs.existsSync(own) : importsCheckout(place, folder);
  });
}

/** The variables that must differ for a command in this worktree. One that is undefined must be unset. */
export function environmentChanges(place: Place): Record<string, string | undefined> {
  const withheld = withheldEnvironments(place);
  const own = (entry: string): string[] | string =>
    counterpart(place, entry) ?? (withheld.some((folder) => isInside(folder, entry)) ? [] : entry);
  const changed = (name: string, value: string): string | undefined => {
    if (GIT_REDIRECTS.includes(name) || (PYTHON_ENVIRONMENTS.includes(name) && withheld.includes(value)))
      return undefined;
    return value.split(delimiter).flatMap(own).join(delimiter);
  };
  const inherited = [...GIT_REDIRECTS, ...CODE_PATHS, ...PYTHON_ENVIRONMENTS].filter((name) => name in process.env);
  const all = inherited.map((name): [string, string | undefined] => [name, changed(name, process.env[name] ?? "")]);
  return Object.fromEntries(all.filter(([name, value]) => value !== process.env[name]));
}
