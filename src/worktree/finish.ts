/** Commits a task's changes, and removes whatever holds no work. */
import fs from "node:fs";
import { join } from "node:path";
import { oneLine } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import type { Leftover } from "../tree/ports.ts";
import type { Branch } from "../tree/types.ts";
import { branchOf, git, hasBranch, isAncestor, succeeds } from "./git.ts";
import type { Checkout } from "./start.ts";

const NO_IDENTITY = ["-c", "user.name=pi-subagent-tree", "-c", "user.email=subagent@localhost"];

const forShell = (path: string): string => (/^[\w/.:+-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`);

async function files(worktree: string, ...options: string[]): Promise<string[]> {
  return (await git(worktree, "ls-files", "-z", ...options)).split("\0").filter(Boolean);
}

/** An index entry is its details, a tab and its path. */
const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);

function failIfAny(what: string, paths: string[]): void {
  if (paths.length > 0) throw new Error(`${what}: ${oneLine([...new Set(paths)].join(", "))}`);
}

async function commit({ name, worktree }: Branch, agent: string): Promise<void> {
  const current = await branchOf(worktree);
  if (current !== name) throw new Error(`it left its branch for ${current}, and nothing was committed for it`);
  const conflicts = (await files(worktree, "--unmerged")).map(pathOf);
  failIfAny("it has unresolved conflicts, and nothing was committed for it", conflicts);
  try {
    await git(worktree, "add", "--all");
    if (await succeeds(git(worktree, "diff", "--cached", "--quiet", "--no-ext-diff"))) return;
    const identity = (await succeeds(git(worktree, "var", "GIT_COMMITTER_IDENT"))) ? [] : NO_IDENTITY;
    await git(worktree, ...identity, "commit", "--quiet", "--message", `Work of the subagent ${oneLine(agent)}`);
  } catch (error) {
    throw new Error(`its changes could not be committed: ${messageOf(error)}`);
  }
}

/**
 * Throws if the worktree holds files that the commit did not save. They may be the agent's work, and Git would silently
 * delete them with the worktree.
 */
async function checkNothingUnsaved(worktree: string): Promise<void> {
  const index = await files(worktree, "-v", "--stage");
  const present = (pattern: RegExp): string[] =>
    index
      .filter((entry) => pattern.test(entry))
      .map(pathOf)
      .filter((path) => fs.existsSync(join(worktree, path)));
  const submodules = present(/^. 160000 /).filter((path) => fs.readdirSync(join(worktree, path)).length > 0);
  failIfAny("a submodule may hold work that exists only there", submodules);
  failIfAny("it holds files whose changes Git overlooks", present(/^[Sa-z] /));
  const ignored = ["--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory"];
  failIfAny("it holds files that Git ignores", await files(worktree, ...ignored));
}

/** Describes a branch that has commits of its own. One that has none is deleted, unless its worktree stays. */
async function settle({ root, head }: Checkout, name: string, stays: boolean): Promise<string[]> {
  if (!(await hasBranch(root, name))) return [];
  if (await isAncestor(root, name, head)) {
    if (!stays) await succeeds(git(root, "branch", "--delete", "--force", name));
    return [];
  }
  const stat = await git(root, "diff", "--stat=100,60,20", `${head}...refs/heads/${name}`, "--").catch(messageOf);
  return [
    `Its work is on the branch ${name}, and is not merged:\n${stat}`,
    `To merge it: git -C ${forShell(root)} merge ${name}`,
  ];
}

/** Never rejects. */
export async function finish(
  checkout: Checkout,
  branch: Branch,
  agent: string,
): Promise<Leftover & { notes: string[] }> {
  const { name, worktree } = branch;
  let fault: string | undefined;
  try {
    if (fs.existsSync(worktree)) {
      await commit(branch, agent);
      await checkNothingUnsaved(worktree);
    } else fault = "Its worktree was deleted in mid-task, with whatever was not committed.";
    await git(checkout.root, "worktree", "remove", worktree);
  } catch (error) {
    fault ??= `Its worktree stays at ${worktree}, because ${messageOf(error)}.`;
  }
  const stays = fs.existsSync(worktree);
  const summary = await settle(checkout, name, stays);
  const notes = [...summary, ...(fault ? [fault] : [])];
  return {
    notes: notes.length > 0 ? notes : ["It left no changes, so it has no branch or worktree."],
    unmerged: summary.length > 0 ? name : undefined,
    worktree: stays ? worktree : undefined,
  };
}
