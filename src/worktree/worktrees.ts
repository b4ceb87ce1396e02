/** Where agents' worktrees and branches are, and what is left of them. */

import fs from "node:fs";
import { join } from "node:path";
import { Queue } from "../shared/async.ts";
import { privateDirectory, sessionKey, storeError } from "../store/paths.ts";
import type { Worktrees } from "../tree/ports.ts";
import { finish } from "./finish.ts";
import { git, hasBranch } from "./git.ts";
import { start } from "./start.ts";

const PREFIX = "subagents";

/**
 * Turns an agent's name into part of a branch name. Only letters and digits are kept, so any name gives a valid ref.
 */
function slug(name: string): string {
  const words = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, 32) ?? "agent";
}

async function unmergedIn(directory: string, orInto: string | undefined): Promise<string[]> {
  const tips = ["HEAD", ...(orInto && (await hasBranch(directory, orInto)) ? [`refs/heads/${orInto}`] : [])];
  const args = [
    "for-each-ref",
    ...tips.map((tip) => `--no-merged=${tip}`),
    "--format=%(refname:strip=2)",
    `refs/heads/${PREFIX}/`,
  ];
  // A repository that has gone has no branches.
  return (await git(directory, ...args).catch(() => "")).split("\n");
}

export function gitWorktrees(agentDir: string): Worktrees {
  // Worktree commands run one at a time, because one fails if it finds the half-made entry of another.
  const queue = new Queue();

  return {
    async open({ name, history, target, checkout, hadBranch }, signal) {
      const folder = await privateDirectory(fs, agentDir, "worktrees").catch((error: unknown) => {
        throw storeError(error, join(agentDir, "subagents"));
      });
      const key = sessionKey(history);
      const branch = {
        name: `${PREFIX}/${slug(name)}-${key.slice(0, 8)}`,
        target,
        worktree: join(folder, key.slice(0, 16)),
      };
      const opened = await queue.run(() => {
        signal.throwIfAborted();
        return start(checkout, branch, hadBranch);
      });
      return {
        branch,
        place: opened.place,
        async close() {
          const { notes, ...leftover } = await queue.run(() => finish(opened.checkout, branch, name));
          return { ...leftover, notes: [...notes, ...opened.notes] };
        },
      };
    },

    async survey(branches, orInto) {
      const targets = new Set(branches.map(({ target }) => target));
      const unmerged = new Set((await Promise.all([...targets].map((target) => unmergedIn(target, orInto)))).flat());
      return branches.map(({ name, worktree }) => [
        name,
        { unmerged: unmerged.has(name) ? name : undefined, worktree: fs.existsSync(worktree) ? worktree : undefined },
      ]);
    },
  };
}
