/** All worktrees share one stash, so an agent can take an entry of the user's. A ref holds each while it works. */
import { basename } from "node:path";
import type { Git } from "./git.ts";

export interface StashEntry {
  commit: string;
  subject: string;
}

const entryOf = (line: string): StashEntry => ({
  commit: line.slice(0, line.indexOf(" ")),
  subject: line.slice(line.indexOf(" ") + 1),
});

/** `gitDir` is Git's own folder for the worktree. */
export const notedFolder = (gitDir: string): string => `refs/subagents/noted/${basename(gitDir)}`;

export async function stashOf(git: Git, cwd: string): Promise<StashEntry[]> {
  return (await git.lines(cwd, ["stash", "list", "--format=%H %s"])).map(entryOf);
}

export async function entriesUnder(git: Git, cwd: string, folder: string, ...options: string[]): Promise<StashEntry[]> {
  return (await git.lines(cwd, ["for-each-ref", ...options, "--format=%(objectname) %(subject)", folder])).map(entryOf);
}

/** Makes or deletes a ref in the folder for each commit, named after it. */
export async function changeRefs(
  git: Git,
  cwd: string,
  verb: "update" | "delete",
  folder: string,
  commits: string[],
): Promise<void> {
  const input = [...new Set(commits)].map((commit) => `${verb} ${folder}/${commit} ${commit}\n`).join("");
  if (input) await git.run(cwd, ["update-ref", "--stdin"], { input });
}

export async function noteStash(git: Git, worktree: string, gitDir: string): Promise<void> {
  const commits = (await stashOf(git, worktree)).map(({ commit }) => commit);
  await changeRefs(git, worktree, "update", notedFolder(gitDir), commits);
}
