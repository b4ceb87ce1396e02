import { SubagentError } from "../../src/model/errors.ts";

/**
 * Worktrees without Git, which is tested on the real one. Agent "a" works in /worktrees/a, and any file there is a
 * change. Closing moves the changes to the branch, which is the file /branches/subagents/a. That file holds the name
 * of the branch that it was merged into, if any, or the word "conflict". A worktree with an `index.lock` cannot be
 * committed, and stays.
 */
export function fakeWorktrees(disk, pauses) {
  const fileOf = (branch) => `/branches/${branch}`;
  const contentOf = ({ name }) => (disk.existsSync(fileOf(name)) ? disk.readFileSync(fileOf(name), "utf8") : undefined);
  const named = (name, target) => ({ name: `subagents/${name}`, target, worktree: `/worktrees/${name}` });
  const leftoverOf = (branch, orInto?) => ({
    unmerged: [undefined, orInto].includes(contentOf(branch)) ? undefined : branch.name,
    worktree: disk.existsSync(branch.worktree) ? branch.worktree : undefined,
  });

  async function close(branch, summary, siblings) {
    await pauses.reach("committing");
    const changes = disk.readdirSync(branch.worktree);
    if (changes.includes("index.lock")) return { ...leftoverOf(branch), notes: ["Its worktree stays."] };
    const notes = changes.map((file) => `It changed ${file}.`);
    if (changes.length > 0) {
      disk.mkdirSync(fileOf("subagents"), { recursive: true });
      disk.writeFileSync(fileOf(branch.name), "");
      notes.push(
        `Commit: ${summary.agent} / ${summary.report} / ${summary.isUnfinished}. Siblings: ${siblings.map(({ name }) => name)}.`,
      );
    }
    disk.rmSync(branch.worktree, { recursive: true });
    return { ...leftoverOf(branch), notes };
  }

  const landing = (act) => async (request) => {
    await pauses.reach("landing");
    if (contentOf(request.branch) === undefined) throw new SubagentError("MERGE_FAILED", "It no longer exists.");
    return act(request);
  };

  return {
    branchFor: async (name, _history, target) => named(name, target),
    async open({ branch, parent, hadBranch }) {
      const news = hadBranch && !leftoverOf(branch).unmerged ? ["The branch had been deleted."] : [];
      const briefing = `\nYou work in ${branch.worktree}, cut from ${parent?.cwd ?? branch.target}.`;
      disk.mkdirSync(branch.worktree, { recursive: true });
      return {
        branch,
        paths: { branch: branch.name, root: branch.worktree, cwd: branch.worktree, briefing },
        news,
        prepare: () => pauses.reach("preparing"),
        close: (summary, siblings) => close(branch, summary, siblings),
      };
    },
    survey: async (branches, orInto) => branches.map((branch) => [branch.name, leftoverOf(branch, orInto)]),
    findAll: async ([target]) =>
      disk.existsSync(fileOf("subagents"))
        ? disk.readdirSync(fileOf("subagents")).map((name) => named(name, target))
        : [],
    diff: landing(({ branch }) => ({
      branch: branch.name,
      stat: " note.txt | 2 +-",
      forecast: "It merges cleanly into main.",
      patch: "diff --git a/note.txt b/note.txt\n--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-Original\n+Changed",
      isCut: false,
      command: "git diff",
    })),
    merge: landing(({ branch, checkout }) => {
      if (contentOf(branch) === "conflict")
        return { is: "conflict", message: `${branch.name} conflicts.`, resolution: "Resolve the conflicts." };
      disk.rmSync(fileOf(branch.name));
      return { is: "merged", message: `Merged ${branch.name} into ${checkout}.` };
    }),
    discard: landing(({ branch }) => {
      disk.rmSync(fileOf(branch.name));
      return `Discarded ${branch.name}. To undo: git branch`;
    }),
  };
}
