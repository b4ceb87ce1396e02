/**
 * Worktrees without Git, which is tested on the real one. Agent "a" works in /worktrees/a, and any file there is a
 * change. Closing moves the changes to the branch, which is the file /branches/subagents/a. That file holds the name
 * of the branch that it was merged into, if any. A worktree with an `index.lock` cannot be committed, and stays.
 */
export function fakeWorktrees(disk, pauses) {
  const fileOf = (branch) => `/branches/${branch}`;
  const leftoverOf = ({ name, worktree }, orInto?) => ({
    unmerged: disk.existsSync(fileOf(name)) && disk.readFileSync(fileOf(name), "utf8") !== orInto ? name : undefined,
    worktree: disk.existsSync(worktree) ? worktree : undefined,
  });

  async function close(branch) {
    await pauses.reach("committing");
    const changes = disk.readdirSync(branch.worktree);
    if (changes.includes("index.lock")) return { ...leftoverOf(branch), notes: ["Its worktree stays."] };
    if (changes.length > 0) {
      disk.mkdirSync(fileOf("subagents"), { recursive: true });
      disk.writeFileSync(fileOf(branch.name), "");
    }
    disk.rmSync(branch.worktree, { recursive: true });
    return { ...leftoverOf(branch), notes: changes.map((file) => `It changed ${file}.`) };
  }

  return {
    async open({ name, target, checkout, hadBranch }) {
      const branch = { name: `subagents/${name}`, target, worktree: `/worktrees/${name}` };
      const news = hadBranch && !leftoverOf(branch).unmerged ? " The branch had been deleted." : "";
      const briefing = `\nYou work in ${branch.worktree}, cut from ${checkout}.${news}`;
      disk.mkdirSync(branch.worktree, { recursive: true });
      return { branch, place: { root: branch.worktree, cwd: branch.worktree, briefing }, close: () => close(branch) };
    },
    survey: async (branches, orInto) => branches.map((branch) => [branch.name, leftoverOf(branch, orInto)]),
  };
}
