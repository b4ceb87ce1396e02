/** Which of our branches and worktrees exist. Nothing here writes, and a repository that has gone has no branches. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { storePath } from "../store/paths.ts";
import type { Branch } from "../tree/types.ts";
import type { Leftover } from "../tree/worktree-port.ts";
import { currentBranch } from "./checkout.ts";
import { refOf } from "./context.ts";
import type { Git } from "./git.ts";
import { branchesFolder, recordedBranch } from "./state.ts";

export const PREFIX = "subagents";

function ours(git: Git, directory: string, ...options: string[]): Promise<string[]> {
  const args = ["for-each-ref", ...options, "--format=%(refname:strip=2)", `refs/heads/${PREFIX}/`];
  return git.lines(directory, args).catch(() => []);
}

/** By name: whether it is merged into the checkout's branch, or into `orInto`. */
async function branchesIn(git: Git, directory: string, orInto?: string): Promise<Map<string, boolean>> {
  const [all, current] = await Promise.all([ours(git, directory), currentBranch(git, directory).catch(() => "")]);
  const merged: string[] = [];
  for (const into of all.length > 0 ? [current, orInto] : []) {
    const found = into ? await ours(git, directory, `--merged=${refOf({ name: into })}`) : [];
    merged.push(...found.filter((name) => name !== into));
  }
  return new Map(all.map((name) => [name, merged.includes(name)]));
}

export async function survey(git: Git, branches: Branch[], orInto?: string): Promise<[string, Leftover][]> {
  const targets = [...new Set(branches.map(({ target }) => target))];
  const found = await Promise.all(targets.map((target) => branchesIn(git, target, orInto)));
  const isMerged = new Map(found.flatMap((some) => [...some]));
  return branches.map(({ name, worktree }) => [
    name,
    {
      unmerged: isMerged.get(name) === false ? name : undefined,
      merged: isMerged.get(name) ? name : undefined,
      worktree: fs.existsSync(worktree) ? worktree : undefined,
    },
  ]);
}

/** Every branch of ours in these directories' repositories, and every worktree that has lost its branch. */
export async function findAll(git: Git, agentDir: string, directories: string[]): Promise<Branch[]> {
  const folder = storePath(agentDir, "worktrees");
  const worktrees = await fs.promises.readdir(folder).catch(() => []);
  // A branch's name ends with the start of its worktree's.
  const worktreeOf = (name: string): string | undefined => worktrees.find((id) => name.endsWith(`-${id.slice(0, 8)}`));
  const found = new Map<string, Branch>();
  for (const target of directories) {
    // The user may have branches of their own in our folder.
    for (const name of (await ours(git, target)).filter((name) => /^[^/]+\/[a-z0-9-]+-[0-9a-f]{8}$/.test(name)))
      if (!found.has(name)) {
        // Git still has an entry for a worktree whose folder was deleted.
        const worktree =
          (await recordedBranch(agentDir, name))?.worktree ?? join(folder, worktreeOf(name) ?? basename(name));
        found.set(name, { name, target, worktree });
      }
  }
  for (const name of (await fs.promises.readdir(branchesFolder(agentDir)).catch(() => [])).filter(worktreeOf)) {
    const branch = await recordedBranch(agentDir, name);
    if (branch && directories.includes(branch.target)) found.set(branch.name, branch);
  }
  return [...found.values()];
}
