/** Finds, measures and removes what `/agents clean` offers. Anything in doubt is not offered. */
import { basename, dirname, join } from "node:path";
import type { AgentRecord, Identity } from "../model/agent.ts";
import { messageOf } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import { type Fs, ifMissing, realPathOf } from "../shared/fs.ts";
import { atWorkPath } from "./at-work.ts";
import { checkpointPath } from "./histories.ts";
import { pathsIn, readRemovedCosts, removedCostsPath, type StoredTree, takeInventory } from "./inventory.ts";
import { acquireLock, isHeld, isOpenElsewhere, type Lock } from "./lock.ts";
import { directoryOf, headerOf } from "./past.ts";
import { lockPath, privateDirectory, sessionKey, storePath, windowPath } from "./paths.ts";
import type { StoreHost } from "./store.ts";

/** No write takes this long, so a temporary file of this age has no writer. */
const ABANDONED_MS = 60 * 60 * 1000;

export type Kind = "tree" | "history" | "branch" | "commits" | "kept" | "temporary";

export interface Item {
  kind: Kind;
  label: string;
  /** In the order of their removal. */
  paths: string[];
  /** The tree whose lock must be held. */
  root?: Identity;
  /** For an item that is not a file, such as a branch: a stamp of its state, and how to remove it. */
  other?: { stamp: string; remove(): Promise<void> };
}

/** Whose tree an agent is in, and whether that is in use. */
interface Owner {
  root: Identity;
  isInUse: boolean;
}

/** The part of cleaning that needs Git. */
export interface BranchSide {
  /** Whether the agent has unmerged work. Also true if that cannot be told. */
  holdsWork(history: Identity, branch: AgentRecord["branch"]): Promise<boolean>;
  /** `owners` go by the `sessionKey` of each history. */
  clutter(owners: Map<string, Owner>, hasUnknownOwners: boolean): Promise<Item[]>;
}

export interface Scope {
  store: StoreHost;
  branches: BranchSide;
  /** The session that this window shows. */
  own: Identity | undefined;
  /** The other sessions whose trees this window keeps at work. */
  kept: Identity[];
}

interface Clutter {
  items: Item[];
  /** The reasons why some files are not offered. */
  spared: string[];
}

export function isAbandoned(fs: Fs, path: string): boolean {
  return Date.now() - (fs.lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > ABANDONED_MS;
}

/** False if the check itself fails. */
function isMissing(fs: Fs, path: string): boolean {
  try {
    return !fs.lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/**
 * A file is also missing while its drive is not mounted. So its folder must be there, must be older than the tree's
 * last write, and must have changed since, as a deletion makes it do. A bare mount point fails one of these.
 */
function wasDeleted(fs: Fs, { root, files }: StoredTree): boolean {
  try {
    const folder = fs.statSync(dirname(root.sessionFile));
    const written = Math.max(...[...files.keys()].map((file) => fs.lstatSync(file).mtimeMs));
    return folder.birthtimeMs <= written && written <= folder.mtimeMs;
  } catch {
    return false;
  }
}

/** By session id, the session files in and just below the folders that a session is likely to be moved to. */
function sessionsIn(fs: Fs, folders: string[]): Map<string | undefined, string> {
  const inside = (folder: string): string[] => {
    try {
      return pathsIn(fs, realPathOf(fs, folder));
    } catch {
      return [];
    }
  };
  const near = [...new Set(folders)].flatMap(inside);
  const files = [...near, ...near.flatMap(inside)].filter((path) => path.includes(".jsonl"));
  return new Map(files.map((file) => [headerOf(fs, file)?.id, file]));
}

const identityOf = (history: string): Identity => ({ sessionId: basename(history, ".jsonl"), sessionFile: history });

/** `locked` has the keys of the trees whose locks the caller holds. */
export async function findClutter({ store, branches, own, kept }: Scope, locked: Set<string>): Promise<Clutter> {
  const { fs, agentDir } = store;
  const { trees, damaged } = takeInventory(fs, agentDir);
  const items: Item[] = [];
  const spared = damaged.map((file) => `${file} is damaged, so it and its agents stay.`);
  const owners = new Map<string, Owner>();
  const drafts = new Set(
    pathsIn(fs, storePath(agentDir, "sessions")).filter((path) => /\.json\.[\w-]{36}\.tmp$/.test(path)),
  );
  const draftFor = (draft: string): string => draft.replace(/\.[^.]+\.tmp$/, "");

  // A record can name any file, and a history may be open as a root. Remove only files in our own folder.
  const real = (path: string): string => realPathOf(fs, path);
  const stored = new Map(pathsIn(fs, storePath(agentDir, "histories")).map((path) => [real(path), path]));
  const users = new Map<string, Set<StoredTree>>();
  for (const tree of trees)
    for (const { sessionFile } of [tree.root, ...tree.agents.map(({ record }) => record)])
      users.set(real(sessionFile), (users.get(real(sessionFile)) ?? new Set()).add(tree));
  if (own) stored.delete(real(own.sessionFile));
  const lost = trees.filter(({ root }) => root.sessionId !== own?.sessionId && isMissing(fs, root.sessionFile));
  const folders = [...lost.map(({ root }) => root), ...(own ? [own] : [])].map(({ sessionFile }) =>
    dirname(sessionFile),
  );
  const found = sessionsIn(fs, lost.length > 0 ? [join(agentDir, "sessions"), ...folders] : []);

  for (const tree of trees) {
    const { key, root, files, agents, isPartial } = tree;
    const isInUse =
      kept.some(({ sessionId }) => sessionId === root.sessionId) ||
      fs.existsSync(storePath(agentDir, "away", `${key}.json`)) ||
      (!locked.has(key) && (await isHeld(store, lockPath(agentDir, root)))) ||
      (await isOpenElsewhere(store, windowPath(agentDir, root)));
    const removed = [...(await readRemovedCosts(fs, agentDir, root)).keys()].filter((file) => !users.has(real(file)));
    const records = [...files.values()].flatMap(({ children }) => [...children.values()]);
    for (const history of [...records, ...removed.map(identityOf)]) owners.set(sessionKey(history), { root, isInUse });
    const ownDrafts = [...drafts].filter((draft) => files.has(draftFor(draft)));
    for (const draft of ownDrafts) drafts.delete(draft);

    const isLost = lost.includes(tree);
    const movedTo = isLost ? found.get(root.sessionId) : undefined;
    const spare = (why: string): void =>
      void (isLost && spared.push(`The agents of ${root.sessionFile} stay: ${why}.`));
    if (isInUse || isPartial) {
      spare(isInUse ? "they are in use" : "one of their parent files is damaged or missing");
      continue;
    }
    items.push(...ownDrafts.map((draft): Item => ({ kind: "temporary", label: draft, paths: [draft], root })));
    const ours = (history: string): string[] => {
      const isShared = [...(users.get(real(history)) ?? [])].some((user) => user !== tree);
      const path = isShared ? undefined : stored.get(real(history));
      const checkpoints = checkpointPath(agentDir, identityOf(history));
      return path ? [...(fs.existsSync(checkpoints) ? [checkpoints] : []), path] : [];
    };
    const finished: string[] = [];
    for (const history of removed)
      if (ours(history).length > 0 && !(await branches.holdsWork(identityOf(history), undefined)))
        finished.push(history);

    if (movedTo) spare(`it was moved to ${movedTo}. Move it back to use them`);
    else if (isLost && wasDeleted(fs, tree)) {
      let holdsWork = removed.some((history) => ours(history).length > 0 && !finished.includes(history));
      for (const record of records) holdsWork ||= await branches.holdsWork(record, record.branch);
      if (!holdsWork) {
        const histories = [...records.map(({ sessionFile }) => sessionFile), ...removed].flatMap(ours);
        const notes = [
          storePath(agentDir, "away", `${key}.log`),
          atWorkPath(agentDir, root),
          `${windowPath(agentDir, root)}.owner`,
        ];
        // The root's file goes last, so that a kill midway leaves no history that no parent file names.
        const parents = [...files].sort(([, a], [, b]) => Number(!a.parent) - Number(!b.parent)).map(([path]) => path);
        const paths = [...new Set([...histories, removedCostsPath(agentDir, root), ...notes, ...parents])];
        const names = agents.map(({ path }) => path.join(" > ")).join(", ") || "no agents";
        const label = `${joined([directoryOf(fs, tree), names], ": ")} (its session was ${root.sessionFile})`;
        items.push({ kind: "tree", label, paths, root });
        continue;
      }
      spare("one has work that is not merged, or whose repository cannot be read");
    } else spare("it may be on a drive that is not mounted");

    for (const history of finished) {
      const parentFile = [...files].filter(([, { owner }]) => owner.sessionFile === history).map(([path]) => path);
      items.push({
        kind: "history",
        label: history,
        paths: [...parentFile, ...ours(history)],
        root,
      });
    }
  }

  // The draft of a damaged file may be its only good copy.
  const orphans = [...drafts].filter((draft) => !damaged.includes(draftFor(draft)) && isAbandoned(fs, draft));
  for (const path of [...orphans, ...pathsIn(fs, storePath(agentDir, "trash"))])
    items.push({ kind: "temporary", label: path, paths: [path] });
  const hasUnknownOwners = damaged.length > 0 || trees.some(({ isPartial }) => isPartial);
  return { items: [...items, ...(await branches.clutter(owners, hasUnknownOwners))], spared };
}

// Measures what can go, and removes it only if it is still exactly what was shown.

export interface Measured extends Item {
  bytes: number;
  /** Differs once anything in it has changed. */
  stamp: string;
}

/** Never follows a link. */
async function sizeOf(fs: Fs, path: string): Promise<{ bytes: number; changed: number }> {
  const stats = await fs.promises.lstat(path).catch(ifMissing);
  if (!stats?.isDirectory()) return { bytes: stats?.size ?? 0, changed: stats?.mtimeMs ?? 0 };
  const total = { bytes: 0, changed: stats.mtimeMs };
  for (const name of (await fs.promises.readdir(path).catch(ifMissing)) ?? []) {
    const { bytes, changed } = await sizeOf(fs, join(path, name));
    total.bytes += bytes;
    total.changed = Math.max(total.changed, changed);
  }
  return total;
}

export async function measure(fs: Fs, item: Item): Promise<Measured> {
  const sizes = await Promise.all(item.paths.map((path) => sizeOf(fs, path)));
  const stamp = JSON.stringify([item.paths, sizes, item.other?.stamp]);
  return { ...item, bytes: sizes.reduce((sum, { bytes }) => sum + bytes, 0), stamp };
}

const idOf = ({ kind, label, paths }: Item): string => JSON.stringify([kind, label, paths]);

/** Resolves to the items that were removed, and the reason for each that was not. */
export async function removeShown(scope: Scope, shown: Measured[]): Promise<{ gone: Measured[]; left: string[] }> {
  const { store } = scope;
  const { fs, agentDir } = store;
  const locks = new Map<string, Lock>();
  const gone: Measured[] = [];
  const left: string[] = [];
  try {
    for (const { root } of shown) {
      if (!root || locks.has(sessionKey(root))) continue;
      await privateDirectory(fs, agentDir, "locks");
      const lock = await acquireLock(store, lockPath(agentDir, root), () => undefined).catch(() => undefined);
      if (lock) locks.set(sessionKey(root), lock);
    }
    const { items } = await findClutter(scope, new Set(locks.keys()));
    const still = new Map(items.map((item) => [idOf(item), item]));
    for (const was of shown) {
      try {
        const item = still.get(idOf(was));
        const lock = item?.root && locks.get(sessionKey(item.root));
        if (!item || (item.root && !lock) || (await measure(fs, item)).stamp !== was.stamp)
          throw new Error("it has changed, or is in use");
        await lock?.verify();
        await item.other?.remove();
        for (const path of item.paths) await fs.promises.rm(path, { recursive: true, force: true });
        gone.push(was);
      } catch (error) {
        left.push(`${was.label}: ${messageOf(error)}`);
      }
    }
  } finally {
    await Promise.all([...locks.values()].map((lock) => lock.release()));
  }
  return { gone, left };
}
