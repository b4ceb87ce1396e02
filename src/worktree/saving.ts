/** Commits what an agent left in its worktree. Each function throws the reason if some of it cannot be saved. */
import fs from "node:fs";
import { join } from "node:path";
import { messageOf } from "../tree/errors.ts";
import type { Summary } from "../tree/worktree-port.ts";
import { followBase } from "./base.ts";
import { currentBranch } from "./checkout.ts";
import { commitMessage, identityOptions } from "./commit.ts";
import type { Context } from "./context.ts";
import { setAside } from "./ignored.ts";
import { unstageOutwardLinks } from "./links.ts";
import { named, overlapping } from "./paths.ts";

/** An index entry is its details, a tab and its path. */
const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

function failIfAny(what: string, paths: string[]): void {
  if (paths.length > 0) throw new Error(`${what}: ${named(paths)}`);
}

/** What we put there, less whatever the checkout has since begun to track. */
async function copiesIn({ git, checkout, state }: Context): Promise<string[]> {
  const { provided = [] } = state.facts;
  if (provided.length === 0) return [];
  const isTracked = overlapping(await git.tracked(checkout.root));
  return provided.filter((entry) => !isTracked(entry));
}

async function refuseConflicts({ git, branch }: Context): Promise<void> {
  const conflicts = (await git.list(branch.worktree, ["ls-files", "-z", "--unmerged"])).map(pathOf);
  failIfAny("it has unresolved conflicts, and nothing was committed for it", conflicts);
}

async function commit(context: Context, summary: Summary): Promise<string[]> {
  const { git, branch } = context;
  const { worktree } = branch;
  await git.run(worktree, ["add", "--all", "--sparse"]);
  const notes = await unstageOutwardLinks(context);
  const isSame = await git.says(worktree, ["diff-index", "--cached", "--quiet", "HEAD", "--"]);
  const isMerging = await git.commitOf(worktree, "MERGE_HEAD");
  if (isSame && !isMerging) return notes;
  const args = [...(await identityOptions(context)), "commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  await git.run(worktree, args, { input: commitMessage(summary) });
  if (!isMerging) return notes;
  // Ending a merge brings back what `--autostash` had put aside.
  await refuseConflicts(context);
  return [...new Set([...notes, ...(await commit(context, summary))])];
}

/** One that was only checked out, as a set-up does, can be checked out again. */
async function holdsWork({ git }: Context, submodule: string): Promise<boolean> {
  if (!fs.existsSync(join(submodule, ".git"))) return true;
  const changes = await git.run(submodule, ["status", "--porcelain", "--untracked-files=normal"]);
  const local = ["rev-list", "--max-count=1", "HEAD", "--branches", "--glob=refs/stas[h]", "--not", "--remotes"];
  return changes !== "" || (await git.run(submodule, local)) !== "";
}

/** Git would silently delete these with the worktree. Resolves to whether any submodule is checked out. */
async function checkNothingUnsaved(context: Context): Promise<boolean> {
  const { git } = context;
  const { worktree } = context.branch;
  const index = await git.list(worktree, ["ls-files", "-z", "-v", "--stage"]);
  const present = (pattern: RegExp): string[] =>
    index
      .filter((entry) => pattern.test(entry))
      .map(pathOf)
      .filter((path) => fs.existsSync(join(worktree, path)));
  const submodules = present(/^. 160000 /).filter((path) => fs.readdirSync(join(worktree, path)).length > 0);
  for (const path of submodules)
    if (await holdsWork(context, join(worktree, path)))
      failIfAny("a submodule may hold work that exists only there", [path]);
  // A sparse checkout marks all its absent files so, and itself unmarks those that are present.
  const isSparse = (await git.run(worktree, ["config", "--bool", "--default=false", "core.sparseCheckout"])) === "true";
  failIfAny("it holds files whose changes Git overlooks", present(isSparse ? /^[a-z] / : /^[Sa-z] /));
  return submodules.length > 0;
}

/** Once this resolves, the worktree holds nothing that would be missed. */
export async function save(context: Context, summary: Summary, notes: string[]): Promise<void> {
  const { git, branch } = context;
  await refuseConflicts(context);
  const current = await currentBranch(git, branch.worktree);
  await followBase(context);
  await setAside(context, await copiesIn(context));
  if (current === branch.name) {
    const failure = (error: unknown): Error => new Error(`its changes could not be committed: ${messageOf(error)}`);
    notes.push(...(await commit(context, summary).catch((error: unknown) => Promise.reject(failure(error)))));
  } else if (await git.run(branch.worktree, ["status", "--porcelain", "--untracked-files=normal"]))
    throw new Error(`it left its branch for ${current || "a detached HEAD"}, and nothing was committed for it`);
  // Submodules cannot wait outside the worktree, so the next task runs the set-up again.
  if (await checkNothingUnsaved(context)) await context.state.update({ setUp: undefined });
}
