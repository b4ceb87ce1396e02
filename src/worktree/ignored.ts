/** Files that are never committed wait outside the worktree between two tasks, so that the worktree can go. */
import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "./context.ts";
import { ignoredAmong } from "./copying.ts";
import { named, outermost, overlapping } from "./paths.ts";
import { throwAway } from "./removal.ts";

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
  await state.update({ kept: [...new Set([...(state.facts.kept ?? []), ...moves.map(({ to }) => to)])] });
  for (const { entry, to } of moves) await move(join(branch.worktree, entry), pathOf(to));
}

/** For a worktree whose work cannot be saved in Git. It is never moved back. */
export async function keepWhole({ branch, state }: Context): Promise<void> {
  await move(branch.worktree, join(state.folder, `${WHOLE}${Date.now()}`));
}

/** Moves out what Git ignores, and `copies`, which it may not: the agent can change what is ignored. */
export async function setAside(context: Context, copies: string[]): Promise<void> {
  const { state, branch } = context;
  const { provided = [], providedAt = 0 } = state.facts;
  const pathOf = (entry: string): string => join(branch.worktree, entry);
  const present = copies.filter((entry) => isOwn(branch.worktree, entry) && isThere(pathOf(entry)));
  const wasProvided = overlapping(provided);
  // What was kept before, and brought back, may be older than the copies that were made since.
  const wasKept = overlapping(
    (state.facts.kept ?? []).filter((entry) => !isThere(join(folderOf(context, "kept"), entry))),
  );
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
  await state.update({ parked: outermost([...(state.facts.parked ?? []), ...parked]) });
  await fs.promises.mkdir(folderOf(context, "parked"), { recursive: true });
  for (const entry of parked) {
    await throwAway(context.agentDir, join(folderOf(context, "parked"), entry));
    await move(pathOf(entry), join(folderOf(context, "parked"), entry));
  }
}

export async function dropParked(context: Context): Promise<void> {
  await throwAway(context.agentDir, folderOf(context, "parked"));
  if (context.state.facts.parked) await context.state.update({ parked: undefined });
}

/** Those that would not be committed. What Git ignores may have changed since they were set aside. */
async function stillBarred(context: Context, shelf: Shelf): Promise<string[]> {
  const { git, branch, state } = context;
  const { provided = [], [shelf]: all = [] } = state.facts;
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
  const kept = (state.facts.kept ?? []).filter((entry) => isThere(join(folder, entry)));
  const whole = fs.existsSync(state.folder)
    ? fs.readdirSync(state.folder).filter((name) => name.startsWith(WHOLE))
    : [];
  return [
    ...(kept.length > 0 ? [`Files that were not committed and may be work are kept in ${folder}: ${named(kept)}`] : []),
    ...whole.map((name) => `A worktree of its that could not be committed is kept as ${join(state.folder, name)}`),
  ];
}
