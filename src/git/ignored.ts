/** The files of a worktree that are not in Git: setting them aside, bringing them back and throwing them away. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Queue } from "../shared/async.ts";
import { ifMissing, rename } from "../shared/fs.ts";
import { privateDirectory } from "../store/paths.ts";
import { branchesFolder, type Context, gitDirOf } from "./branch.ts";
import type { Change } from "./commits.ts";
import { type Git, ifNone, outermost, overlapping, pathList } from "./git.ts";

// Files that are never committed wait outside the worktree between two tasks, so that the worktree can go.

/** A folder that is not there must end with a slash. */
export async function ignoredAmong(git: Git, root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // Without the dot, Git would read a leading colon as an option.
  const input = paths.map((path) => `./${path}\0`).join("");
  const ignored = await git.list(root, ["check-ignore", "-z", "--stdin"], { input }).catch(ifNone);
  return outermost((ignored ?? []).map((path) => path.slice(2)));
}

/** Tools such as uv and pytest keep a folder out of Git by a file inside it, and Git then names only its contents. */
export function ignoresItself(folder: string): boolean {
  const file = join(folder, ".gitignore");
  return fs.existsSync(file) && /^(#.*\s+)*\*\s*$/.test(fs.readFileSync(file, "utf8"));
}

/** Files that only a tool writes, and that it writes again. */
const CACHE_FILE = /\.(pyc|tsbuildinfo)$|^\.(DS_Store|eslintcache)$/;

/** A folder's name does not show this: `coverage` or `target` may hold source code, or the very thing to be built. */
function isCache(path: string, wasProvided: boolean): boolean {
  if (!fs.lstatSync(path).isDirectory()) return CACHE_FILE.test(basename(path));
  const names = fs.readdirSync(path);
  // Every package manager leaves a hidden file or folder there.
  if (basename(path) === "node_modules" && (wasProvided || names.some((name) => name.startsWith(".")))) return true;
  // A virtualenv, or a folder that declares itself a cache (https://bford.info/cachedir/).
  if (names.includes("pyvenv.cfg") || names.includes("CACHEDIR.TAG")) return true;
  return names.every((name) => isCache(join(path, name), false));
}

const WHOLE = "old-worktree-";

type Shelf = "parked" | "kept";

export const folderOf = ({ state }: Context, shelf: Shelf): string => join(state.folder, shelf);

/** A link counts even if it leads nowhere. */
export function isThere(path: string): boolean {
  return (
    fs.existsSync(dirname(path)) &&
    fs.statSync(dirname(path)).isDirectory() &&
    !!fs.lstatSync(path, { throwIfNoEntry: false })
  );
}

const SLICE_MS = 5;

/** Folders count only by their files, since a tool's temporary file changes a folder's time too. */
export async function anyChanged(
  path: string,
  isNewer: (stats: fs.Stats) => boolean,
  skipped?: RegExp,
): Promise<boolean> {
  // Synchronous calls are several times as quick here, and short slices keep them from stalling the root.
  const pending = [path];
  let sliceBegan = performance.now();
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const stats = fs.lstatSync(next);
    if (stats.isDirectory()) {
      for (const name of fs.readdirSync(next)) if (!skipped?.test(name)) pending.push(join(next, name));
    } else if (isNewer(stats)) return true;
    if (performance.now() - sliceBegan > SLICE_MS) {
      await setImmediate();
      sliceBegan = performance.now();
    }
  }
  return false;
}

export async function ignoredIn({ git, branch }: Context): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal"];
  const entries = await git.list(branch.worktree, [...args, "--ignore-submodules"]);
  const ignored = entries.filter((entry) => entry.startsWith("!! ")).map((entry) => entry.slice(3));
  const whole: string[] = [];
  for (const folder of ignored.filter((entry) => entry.endsWith("/.gitignore")).map(dirname)) {
    const tracked = await git.run(branch.worktree, ["--literal-pathspecs", "ls-files", "--", folder]);
    if (!tracked && ignoresItself(join(branch.worktree, folder))) whole.push(folder);
  }
  return outermost([...ignored, ...whole]);
}

async function move(from: string, to: string): Promise<void> {
  await fs.promises.mkdir(dirname(to), { recursive: true });
  await rename(fs, from, to);
}

/** A path that leads through a link is not the worktree's own, and may be the user's. */
function isOwn(worktree: string, entry: string): boolean {
  let folder = dirname(join(worktree, entry));
  while (!isThere(folder)) folder = dirname(folder);
  const real = fs.existsSync(folder) && fs.statSync(folder).isDirectory() && fs.realpathSync(folder);
  return real === join(fs.realpathSync(worktree), folder.slice(worktree.length));
}

/** Moves files of the worktree to `kept/`, and never over what is there. */
export async function keep(context: Context, entries: string[]): Promise<void> {
  const { state, branch } = context;
  const pathOf = (entry: string): string => join(folderOf(context, "kept"), entry);
  const moves = entries.map((entry) => ({ entry, to: isThere(pathOf(entry)) ? `${entry}.${Date.now()}` : entry }));
  if (moves.length === 0) return;
  await state.update({ kept: [...new Set([...state.facts.kept, ...moves.map(({ to }) => to)])] });
  for (const { entry, to } of moves) await move(join(branch.worktree, entry), pathOf(to));
}

/** For a worktree whose work cannot be saved in Git. It is never moved back. */
export async function keepWhole({ branch, state }: Context): Promise<void> {
  await move(branch.worktree, join(state.folder, `${WHOLE}${Date.now()}`));
}

/** What we put there, less whatever the checkout has since begun to track. */
export async function copiesIn({ git, checkout, state }: Context): Promise<string[]> {
  const provided = state.facts.copies.paths;
  if (provided.length === 0) return [];
  const isTracked = overlapping(await git.tracked(checkout.root));
  return provided.filter((entry) => !isTracked(entry));
}

/** The copies that the agent has committed itself, such as `.env`. */
export async function copiesAmong(context: Context, changes: Change[]): Promise<string[]> {
  const added = changes.filter(({ oldMode }) => oldMode === "000000").map(({ path }) => path);
  const isProvided = added.some(overlapping(context.state.facts.copies.paths));
  return isProvided ? added.filter(overlapping(await copiesIn(context))) : [];
}

/** Moves out what Git ignores, and `copies`, which it may not: the agent can change what is ignored. */
export async function setAside(context: Context, copies: string[]): Promise<void> {
  const { state, branch } = context;
  const { paths: provided, at: providedAt } = state.facts.copies;
  const pathOf = (entry: string): string => join(branch.worktree, entry);
  const present = copies.filter((entry) => isOwn(branch.worktree, entry) && isThere(pathOf(entry)));
  const wasProvided = overlapping(provided);
  // What was kept before, and brought back, may be older than the copies that were made since.
  const wasKept = overlapping(state.facts.kept.filter((entry) => !isThere(join(folderOf(context, "kept"), entry))));
  const isCopy = async (entry: string): Promise<boolean> =>
    wasProvided(entry) &&
    !wasKept(entry) &&
    !(await anyChanged(pathOf(entry), ({ mtimeMs }) => Math.floor(mtimeMs) > providedAt));
  const parked: string[] = [];
  const kept: string[] = [];
  for (const entry of outermost([...(await ignoredIn(context)), ...present])) {
    if (isCache(pathOf(entry), wasProvided(entry)) || (await isCopy(entry))) parked.push(entry);
    else kept.push(entry);
  }
  await keep(context, kept);
  await park(context, parked);
}

/** Moves out what can be made again, so that the next task need not. */
export async function park(context: Context, entries: string[]): Promise<void> {
  const { state, branch } = context;
  const pathOf = (entry: string): string => join(branch.worktree, entry);
  const parked = entries.filter((entry) => isThere(pathOf(entry)) && isOwn(branch.worktree, entry));
  // After a kill in mid-move, some are there already.
  await state.update({ parked: outermost([...state.facts.parked, ...parked]) });
  await fs.promises.mkdir(folderOf(context, "parked"), { recursive: true });
  for (const entry of parked) {
    await throwAway(context.agentDir, join(folderOf(context, "parked"), entry));
    await move(pathOf(entry), join(folderOf(context, "parked"), entry));
  }
}

export async function dropParked(context: Context): Promise<void> {
  await throwAway(context.agentDir, folderOf(context, "parked"));
  if (context.state.facts.parked.length > 0) await context.state.update({ parked: [] });
}

/** Those that would not be committed. What Git ignores may have changed since they were set aside. */
async function stillBarred(context: Context, shelf: Shelf): Promise<string[]> {
  const { git, branch, state } = context;
  const [provided, all] = [state.facts.copies.paths, state.facts[shelf]];
  const pathOf = (entry: string): string => join(folderOf(context, shelf), entry);
  const entries = all.filter((entry) => isThere(pathOf(entry)) && isOwn(branch.worktree, entry));
  const isNeverCommitted = (entry: string): boolean =>
    provided.includes(entry) || isThere(join(pathOf(entry), ".git")) || ignoresItself(pathOf(entry));
  const others = entries.filter((entry) => !isNeverCommitted(entry));
  const asked = others.map((entry) => (fs.lstatSync(pathOf(entry)).isDirectory() ? `${entry}/` : entry));
  return [...entries.filter(isNeverCommitted), ...(await ignoredAmong(git, branch.worktree, asked))];
}

/** Moves back whatever was set aside, unless something else has its place by now. */
export async function bringBack(context: Context, shelf: Shelf): Promise<void> {
  const { branch } = context;
  for (const entry of await stillBarred(context, shelf)) {
    const [from, to] = [join(folderOf(context, shelf), entry), join(branch.worktree, entry)];
    if (isThere(from) && isOwn(branch.worktree, entry) && !isThere(to)) await move(from, to);
  }
  if (shelf === "parked") await dropParked(context);
}

export function keptNotes(context: Context): string[] {
  const { state } = context;
  const folder = folderOf(context, "kept");
  const kept = state.facts.kept.filter((entry) => isThere(join(folder, entry)));
  const whole = fs.existsSync(state.folder)
    ? fs.readdirSync(state.folder).filter((name) => name.startsWith(WHOLE))
    : [];
  return [
    ...(kept.length > 0
      ? [`Files that were not committed and may be work are kept in ${folder}: ${pathList(kept)}`]
      : []),
    ...whole.map((name) => `A worktree of its that could not be committed is kept as ${join(state.folder, name)}`),
    ...(state.facts.inSubmodules ?? []),
  ];
}

// A folder is removed by one rename into the trash, so that a kill never leaves half of it in place.

/** How long copies of dependencies wait for a follow-up. */
const PARKED_MS = 24 * 60 * 60 * 1000;

const emptying = new Queue();

/** One file at a time. Node's own `rm` starts on all at once, and the root's file work would queue behind them. */
async function empty(folder: string): Promise<void> {
  for (const entry of await fs.promises.readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const removal = entry.isDirectory() ? empty(path).then(() => fs.promises.rmdir(path)) : fs.promises.unlink(path);
    await removal.catch(() => undefined);
  }
}

export async function throwAway(agentDir: string, path: string): Promise<void> {
  if (!isThere(path)) return;
  const trash = await privateDirectory(fs, agentDir, "trash");
  await rename(fs, path, join(trash, randomUUID())).catch(ifMissing);
  // Also takes what a killed Pi left there. Nobody waits for this, and what fails is tried again next time.
  emptying.run(() => empty(trash)).catch(() => undefined);
}

/** Call once everything in it that may be work is safe. */
export async function removeWorktree(context: Context): Promise<void> {
  await throwAway(context.agentDir, context.branch.worktree);
  // `git worktree remove` does just this, but not for an entry that a kill left half made.
  await context.inTurn(async () => {
    // Git ignores an entry without this file, but fails on one that has it and lacks others.
    await fs.promises.rm(join(gitDirOf(context), "gitdir"), { force: true });
    await fs.promises.rm(gitDirOf(context), { recursive: true, force: true });
  });
}

/** Never rejects. */
export async function throwAwayOldCopies(agentDir: string): Promise<void> {
  const folder = branchesFolder(agentDir);
  for (const name of await fs.promises.readdir(folder).catch(() => [])) {
    const parked = join(folder, name, "parked");
    const stats = await fs.promises.stat(parked).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > PARKED_MS) await throwAway(agentDir, parked).catch(() => undefined);
  }
}
