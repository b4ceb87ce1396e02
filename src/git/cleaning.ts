/** The branches, and the files kept beside them, that can go. If Git cannot say, they hold work. */
import fs from "node:fs";
import { basename, join } from "node:path";
import type { Branch } from "../model/agent.ts";
import { type BranchSide, type Item, isAbandoned } from "../store/cleaning.ts";
import { pathsIn } from "../store/inventory.ts";
import { sessionKey, storePath } from "../store/paths.ts";
import type { StoreHost } from "../store/store.ts";
import { BranchState, branchesFolder, type Context, findAll, holdsFiles, recordedBranch, refOf } from "./branch.ts";
import { Git, hooksOff, inspect, pathList } from "./git.ts";
import { folderOf } from "./ignored.ts";
import { dropCommits, refsFolder } from "./rescue.ts";
import { deleteBranch, isMerged, type Work, workOf } from "./work.ts";

const LIMITS = { signal: new AbortController().signal, timeoutMs: 30_000 };

/** A branch's name ends with the start of its history's key. */
const isOf = (key: string, name: string): boolean => name.endsWith(`-${key.slice(0, 8)}`);

/** Undefined unless all its work has landed and nobody is on it. It has no `work` if the branch is deleted. */
async function finished(
  { agentDir, isAlive }: StoreHost,
  branch: Branch,
): Promise<{ context: Context; work?: Work } | undefined> {
  try {
    const state = await BranchState.read(agentDir, branch);
    const { usedBy } = state.facts;
    if (holdsFiles(branch.worktree) || (usedBy && isAlive(usedBy))) return undefined;
    const plain = new Git(LIMITS);
    const [checkout, hooks] = await Promise.all([inspect(plain, branch.target), hooksOff(plain, branch.target)]);
    const git = new Git(LIMITS, hooks);
    const context: Context = {
      git,
      agentDir,
      branch,
      checkout,
      checkouts: [checkout.root],
      signal: LIMITS.signal,
      state,
      inTurn: (work) => work(),
    };
    const work = await workOf(context);
    if (!work) return { context };
    const checkedOut = await git.run(checkout.root, ["for-each-ref", "--format=%(worktreepath)", refOf(branch)]);
    return !checkedOut && (await isMerged(context, work)) ? { context, work } : undefined;
  } catch {
    return undefined;
  }
}

async function remove(context: Context, work: Work): Promise<void> {
  const { git, checkout, branch, state } = context;
  if ((await git.commitOf(checkout.root, refOf(branch))) !== work.tip) throw new Error("it has changed");
  await state.update({ stage: "merged" });
  await deleteBranch(context, work, "landed");
}

function itemsOf(context: Context, work: Work | undefined, landed: string[]): Item[] {
  const { branch, state } = context;
  const [kept, parked] = [folderOf(context, "kept"), folderOf(context, "parked")];
  const names = pathsIn(fs, kept).map((path) => basename(path));
  const drafts = pathsIn(fs, state.folder).filter((path) => /\.(tmp|index)$/.test(path) && isAbandoned(fs, path));
  const items = [...drafts, ...(pathsIn(fs, parked).length > 0 ? [parked] : [])].map(
    (path): Item => ({ kind: "temporary", label: path, paths: [path] }),
  );
  if (names.length > 0) items.push({ kind: "kept", label: `${pathList(names)} in ${kept}`, paths: [kept] });
  const refs = landed.filter((ref) => ref.startsWith(`${refsFolder(context)}/`));
  const commits = { stamp: refs.join(), remove: () => dropCommits(context, "landed") };
  if (refs.length > 0)
    items.push({ kind: "commits", label: `${refsFolder(context)}/landed`, paths: [], other: commits });
  if (!work) return items;
  const other = { stamp: work.tip, remove: () => remove(context, work) };
  return [...items, { kind: "branch", label: branch.name, paths: [], other }];
}

export function branchSide(store: StoreHost, cwd: string): BranchSide {
  const { agentDir } = store;
  const folders = (): string[] => pathsIn(fs, branchesFolder(agentDir)).map((path) => basename(path));
  return {
    async holdsWork(history, known) {
      const key = sessionKey(history);
      if (fs.existsSync(storePath(agentDir, "worktrees", key.slice(0, 16)))) return true;
      const folder = folders().find((name) => isOf(key, name));
      const branch = known ?? (folder && (await recordedBranch(agentDir, folder)));
      return branch ? !(await finished(store, branch)) : folder !== undefined;
    },

    async clutter(owners, hasUnknownOwners) {
      // No agent has ever had a branch.
      if (!fs.existsSync(storePath(agentDir, "worktrees"))) return [];
      const found = await findAll(new Git(LIMITS), agentDir, [cwd]);
      const all = new Map(found.map((branch) => [branch.name, branch]));
      const landed = await new Git(LIMITS)
        .lines(cwd, ["for-each-ref", "--format=%(refname)", "refs/subagents/*/landed/*"])
        .catch(() => []);
      // A branch that is deleted may have left files, in any project.
      for (const name of folders()) {
        const hasFiles = pathsIn(fs, join(branchesFolder(agentDir), name)).some((path) => !path.endsWith("state.json"));
        const branch =
          hasFiles || landed.some((ref) => ref.includes(`/${name}/`))
            ? await recordedBranch(agentDir, name)
            : undefined;
        if (branch) all.set(branch.name, branch);
      }
      const items: Item[] = [];
      for (const branch of all.values()) {
        const [, owner] = [...owners].find(([key]) => isOf(key, branch.name)) ?? [];
        if (owner ? owner.isInUse : hasUnknownOwners) continue;
        const done = await finished(store, branch);
        const isHere = found.some(({ name }) => name === branch.name);
        if (!done || (done.work && !isHere)) continue;
        items.push(...itemsOf(done.context, done.work, landed).map((item) => ({ ...item, root: owner?.root })));
      }
      return items;
    },
  };
}
