/** The files of a worktree that are not in Git: copying them in, setting them aside, and throwing them away. */

import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { messageOf } from "../model/errors.ts";
import { readSmallFile } from "../settings/files.ts";
import { Queue } from "../shared/async.ts";
import { ifMissing, isAbsent, isInside } from "../shared/fs.ts";
import { privateDirectory } from "../store/paths.ts";
import { branchesFolder, type Context, gitDirOf } from "./branch.ts";
import { type Git, ifNone, outermost, overlapping, pathList } from "./git.ts";

// Copies into a new worktree the ignored files that the project needs to run, such as its dependencies.

const INCLUDE_FILE = ".worktreeinclude";
const BY_DEFAULT = ["node_modules", ".env", ".env.*"].map((pattern) => `--exclude=${pattern}`);

/** Enough to keep Node's threads busy, and few enough that the root's own file work does not queue behind them. */
const LANES = 8;

/** The options that give Git the patterns. `notes` gets the reason if the project's own are not used. */
export function includeOptions(root: string, isTrusted: boolean, notes: string[]): string[] {
  const file = join(root, INCLUDE_FILE);
  if (isAbsent(fs, file)) return BY_DEFAULT;
  if (!isTrusted) {
    notes.push(`${file} was not used: the project is not trusted.`);
    return BY_DEFAULT;
  }
  try {
    const text = readSmallFile(fs, file);
    // Git would take the whole file for one pattern.
    if (text.includes("\r") && !text.includes("\n"))
      throw new Error("its lines end with CR alone; save it with LF or CRLF");
    return [`--exclude-from=${file}`];
  } catch (error) {
    // The file may be there to keep `.env` out, so the default list does not stand in for it.
    notes.push(`${file} was not used: ${messageOf(error)}. Nothing was copied.`);
    return [];
  }
}

/** A folder that is not there must end with a slash. */
async function ignoredAmong(git: Git, root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // Without the dot, Git would read a leading colon as an option.
  const input = paths.map((path) => `./${path}\0`).join("");
  const ignored = await git.list(root, ["check-ignore", "-z", "--stdin"], { input }).catch(ifNone);
  return outermost((ignored ?? []).map((path) => path.slice(2)));
}

/** The files and folders of the checkout that match the patterns, and that Git ignores. */
export async function findIncluded({ git, checkout: { root } }: Context, options: string[]): Promise<string[]> {
  if (options.length === 0) return [];
  const args = ["ls-files", "-z", "--others", "--ignored", "--directory", ...options];
  return ignoredAmong(git, root, await git.list(root, args));
}

type Kind = Pick<fs.Stats, "isDirectory" | "isFile" | "isSymbolicLink">;

/** A link into the checkout must lead into the worktree, or a change through it would reach the user's files. */
function retargeted(link: string, to: string, text: string, { checkout, branch }: Context): string {
  const target = resolve(dirname(link), text);
  if (isInside(checkout.root, target))
    return relative(dirname(to), join(branch.worktree, relative(checkout.root, target))) || ".";
  // Inside a linked folder that is copied whole, a relative link still has its target beside it.
  return isAbsolute(text) || !isInside(checkout.root, link) ? text : target;
}

/** An entry that is itself a link is copied as what it points to. Sockets and files that vanish are passed over. */
export async function copyIn(context: Context, entries: string[], signal: AbortSignal): Promise<void> {
  const { promises, constants } = fs;
  // Without EXCL, Node first truncates the new file, and ext4 answers that by writing it out on close.
  const mode = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;
  const steps: (() => Promise<void>)[] = [];
  const copy = async (from: string, to: string, kind: Kind): Promise<void> => {
    if (kind.isFile()) await promises.copyFile(from, to, mode);
    else if (kind.isSymbolicLink())
      await promises.symlink(retargeted(from, to, await promises.readlink(from), context), to);
    // The agent directory may lie in the checkout, and must not be copied into itself.
    else if (kind.isDirectory() && !isInside(from, context.branch.worktree)) {
      const [inside] = await Promise.all([promises.readdir(from, { withFileTypes: true }), promises.mkdir(to)]);
      for (const entry of inside) steps.push(() => copy(join(from, entry.name), join(to, entry.name), entry));
    }
  };
  for (const entry of entries) {
    steps.push(async () => {
      const [from, to] = [
        await promises.realpath(join(context.checkout.root, entry)),
        join(context.branch.worktree, entry),
      ];
      await promises.mkdir(dirname(to), { recursive: true });
      await copy(from, to, await promises.stat(from));
    });
  }

  const running = new Set<Promise<unknown>>();
  const faults: unknown[] = [];
  const hasMore = (): boolean => steps.length > 0 && faults.length === 0 && !signal.aborted;
  while (hasMore() || running.size > 0) {
    const step = hasMore() && running.size < LANES ? steps.pop() : undefined;
    if (!step) await Promise.race(running);
    else {
      const done: Promise<unknown> = step()
        .catch(ifMissing)
        .catch((error: unknown) => faults.push(error))
        .finally(() => running.delete(done));
      running.add(done);
    }
  }
  signal.throwIfAborted();
  if (faults.length > 0) throw new Error(`copying ignored files failed: ${messageOf(faults[0])}`);
}

// Files that are never committed wait outside the worktree between two tasks, so that the worktree can go.

/** What tools install or cache. A build's output is not among these, since making it may have been the task. */
const MADE_BY_TOOLS =
  /(^|\/)(node_modules|\.?venv|__pycache__|\.(pytest|mypy|ruff)_cache|\.(tox|gradle|next|nuxt|turbo|cache|parcel-cache|nyc_output|eslintcache|DS_Store)|coverage|target)(\/|$)|\.(pyc|tsbuildinfo)$/;

const WHOLE = "old-worktree-";

type Shelf = "parked" | "kept";

export const folderOf = ({ state }: Context, shelf: Shelf): string => join(state.folder, shelf);

/** A link counts even if it leads nowhere. */
function isThere(path: string): boolean {
  return (
    fs.existsSync(dirname(path)) &&
    fs.statSync(dirname(path)).isDirectory() &&
    !!fs.lstatSync(path, { throwIfNoEntry: false })
  );
}

async function changedSince(path: string, time: number): Promise<boolean> {
  const stats = await fs.promises.lstat(path);
  if (Math.floor(stats.mtimeMs) > time) return true;
  for (const name of stats.isDirectory() ? await fs.promises.readdir(path) : [])
    if (await changedSince(join(path, name), time)) return true;
  return false;
}

export async function ignoredIn({ git, branch }: Context): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal"];
  const entries = await git.list(branch.worktree, [...args, "--ignore-submodules"]);
  return outermost(entries.filter((entry) => entry.startsWith("!! ")).map((entry) => entry.slice(3)));
}

async function move(from: string, to: string): Promise<void> {
  await fs.promises.mkdir(dirname(to), { recursive: true });
  await fs.promises.rename(from, to);
}

/** A path that leads through a link is not the worktree's own, and may be the user's. */
function isOwn(worktree: string, entry: string): boolean {
  let folder = dirname(join(worktree, entry));
  while (!isThere(folder)) folder = dirname(folder);
  const real = fs.existsSync(folder) && fs.statSync(folder).isDirectory() && fs.realpathSync(folder);
  return real === join(fs.realpathSync(worktree), folder.slice(worktree.length));
}

/** Moves files of the worktree to `kept/`, and never over what is there. */
async function keep(context: Context, entries: string[]): Promise<void> {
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
    wasProvided(entry) && !wasKept(entry) && !(await changedSince(pathOf(entry), providedAt));
  const parked: string[] = [];
  const kept: string[] = [];
  for (const entry of outermost([...(await ignoredIn(context)), ...present])) {
    if (MADE_BY_TOOLS.test(entry) || (await isCopy(entry))) parked.push(entry);
    else kept.push(entry);
  }
  await keep(context, kept);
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
  const others = entries.filter((entry) => !provided.includes(entry));
  const asked = others.map((entry) => (fs.lstatSync(pathOf(entry)).isDirectory() ? `${entry}/` : entry));
  return [...entries.filter((entry) => provided.includes(entry)), ...(await ignoredAmong(git, branch.worktree, asked))];
}

/** Moves back whatever was set aside, unless something else has its place by now. */
export async function bringBack(context: Context): Promise<void> {
  const { branch } = context;
  for (const shelf of ["kept", "parked"] as const) {
    for (const entry of await stillBarred(context, shelf)) {
      const [from, to] = [join(folderOf(context, shelf), entry), join(branch.worktree, entry)];
      if (isThere(from) && isOwn(branch.worktree, entry) && !isThere(to)) await move(from, to);
    }
  }
  await dropParked(context);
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

async function throwAway(agentDir: string, path: string): Promise<void> {
  if (!fs.existsSync(path)) return;
  const trash = await privateDirectory(fs, agentDir, "trash");
  await fs.promises.rename(path, join(trash, randomUUID())).catch(ifMissing);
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
