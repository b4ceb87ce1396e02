/** Merging a link such as `node_modules` would replace the user's folder with a link to itself. */
import fs from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isInside } from "../shared/fs.ts";
import type { Context } from "./context.ts";
import { named } from "./paths.ts";
import { PREFIX } from "./survey.ts";
import { workOf } from "./work.ts";

function pointsOut(worktree: string, link: string): boolean {
  const path = join(worktree, link);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const text = fs.readlinkSync(path);
  if (isAbsolute(text) || !isInside(worktree, resolve(dirname(path), text))) return true;
  return fs.existsSync(path) && !isInside(fs.realpathSync(worktree), fs.realpathSync(path));
}

/** The staged links that the commit does not have. */
async function linksSince({ git, branch }: Context, commit: string): Promise<string[]> {
  const changes = await git.list(branch.worktree, ["diff-index", "--cached", "-z", "--no-renames", commit, "--"]);
  return changes.filter((_, at) => at % 2 === 1 && /^:\d+ 120000 /.test(changes[at - 1] ?? ""));
}

/** Any other link came with the user's commits, and leaving it out would delete theirs. `head` is the checkout's. */
async function madeByAgent(context: Context, links: string[], head: string): Promise<string[]> {
  const { git, branch, state } = context;
  const log = ["log", "-z", "-c", "--name-only", "--no-renames", "--format=", "--ignore-missing"];
  const users = [head, state.facts.cutFrom ?? head, `--exclude=${PREFIX}/*`, "--branches", "--remotes"];
  const merging = await git.commitOf(branch.worktree, "MERGE_HEAD");
  const [notUsers, staged, notMerged, ...committed] = await Promise.all([
    linksSince(context, head),
    linksSince(context, "HEAD"),
    merging ? linksSince(context, merging) : links,
    git.list(branch.worktree, [...log, "HEAD", "--not", ...users, "--"]),
    // The agent may have made a branch of its own, which would pass for the user's.
    git.list(branch.worktree, [...log, "--walk-reflogs", "--grep-reflog=^commit", "HEAD", "--"]),
  ]);
  const made = new Set([...staged.filter((link) => notMerged.includes(link)), ...committed.flat()]);
  return links.filter((link) => made.has(link) && notUsers.includes(link));
}

/** Resolves to notes. */
export async function unstageOutwardLinks(context: Context): Promise<string[]> {
  const { git } = context;
  const { worktree } = context.branch;
  const { since = "HEAD", head } = (await workOf(context)) ?? {};
  const added = (await linksSince(context, since)).filter((link) => pointsOut(worktree, link));
  const outward = added.length > 0 && head ? await madeByAgent(context, added, head.commit) : added;
  if (outward.length === 0) return [];
  await git.run(worktree, ["--literal-pathspecs", "reset", "--quiet", since, "--", ...outward]);
  const described = outward.map((link) => `${link} -> ${fs.readlinkSync(join(worktree, link))}`);
  return [`Links that point out of its worktree were not committed: ${named(described)}`];
}
