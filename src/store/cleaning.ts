/** Measures what can go, and removes it only if it is still exactly what was shown. */
import { join } from "node:path";
import { type Fs, ifMissing } from "../shared/fs.ts";
import { messageOf } from "../tree/errors.ts";
import { findClutter, type Item, type Scope } from "./clutter.ts";
import { acquireLock, type Lock } from "./lock.ts";
import { lockPath, privateDirectory, sessionKey } from "./paths.ts";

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

/** Resolves to what went, and to why each of the others did not. */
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
