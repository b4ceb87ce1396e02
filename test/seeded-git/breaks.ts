/** Deliberate faults, put into the product's source as it loads, to show that the oracle notices them. */
import assert from "node:assert/strict";
import { registerHooks } from "node:module";

/** By name: the file in `src/git`, a text in it, and what takes its place. */
export const BREAKS = {
  "no-rescue": ["rescue.ts", 'await keepCommits(context, "commits",', 'void (context, "commits",'],
  "no-stash": ["rescue.ts", 'await keepCommits(context, "stash", commitsOf(gone))', ""],
  "detached-holds": ["work.ts", "head.branch !== undefined && ", ""],
  "half-made": [
    "opening.ts",
    "mayHoldWork(context) && (",
    "fs.existsSync(branch.worktree) && (await state.update({ stage: 'whole' }), ",
  ],
  "drop-ignored": ["ignored.ts", "await keep(context, kept);", ""],
  "commit-links": ["closing.ts", "pointsOut(worktree, path)", "false"],
  "land-base": ["work.ts", "const { base } = state.facts;", "const base = undefined;"],
  "land-merged": ["work.ts", "if (unknown.length === 0) return [];", "return [];"],
  "users-index": ["commits.ts", "{ GIT_INDEX_FILE: index }", "{}"],
  "half-removed": ["ignored.ts", 'await fs.promises.rm(join(gitDirOf(context), "gitdir"), { force: true });', ""],
  "ref-locks": ["opening.ts", "folders.map(locksIn)", "[gitDir].map(locksIn)"],
  "guess-worktree": ["branch.ts", "(await recordedBranch(agentDir, name))?.worktree ?? ", ""],
  "stale-locks": ["opening.ts", "  await removeStaleLocks(context);", ""],
};

export function breakProduct(name) {
  const [file, text, replacement] = BREAKS[name];
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      if (!url.endsWith(`/src/git/${file}`)) return loaded;
      assert(String(loaded.source).includes(text), `${file} no longer has the text that "${name}" replaces`);
      return { ...loaded, source: String(loaded.source).replace(text, replacement) };
    },
  });
}
