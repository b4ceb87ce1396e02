/** A folder is removed by one rename into the trash, so that a kill never leaves half of it in place. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { Queue } from "../shared/async.ts";
import { ifMissing } from "../shared/fs.ts";
import { privateDirectory } from "../store/paths.ts";
import { type Context, gitDirOf } from "./context.ts";
import { branchesFolder } from "./state.ts";

/** How long copies of dependencies wait for a follow-up. */
const PARKED_MS = 24 * 60 * 60 * 1000;

const emptying = new Queue();

/** One file at a time. Node's own `rm` starts on all at once, and the root's file work would queue behind them. */
async function empty(folder: string): Promise<void> {
  for (const entry of await fs.promises.readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const removal = entry.isDirectory() ? empty(path).then(() => fs.promises.rmdir(path)) : fs.promises.unlink(path);
    await removal.catch(() => undefined);
  }
}

export async function throwAway(agentDir: string, path: string): Promise<void> {
  if (!fs.existsSync(path)) return;
  const trash = await privateDirectory(fs, agentDir, "trash");
  await fs.promises.rename(path, join(trash, randomUUID())).catch(ifMissing);
  // Also takes what a killed Pi left there. Nobody waits for this, and what fails is tried again next time.
  emptying.run(() => empty(trash)).catch(() => undefined);
}

/** Call once everything in it that may be work is safe. */
export async function removeWorktree(context: Context): Promise<void> {
  await throwAway(context.agentDir, context.branch.worktree);
  // `git worktree remove` does just this, but not for an entry that a kill left half made.
  await context.inTurn(async () => {
    // Git ignores an entry without this file, but fails on one that has it and lacks others.
    await fs.promises.rm(join(gitDirOf(context), "gitdir"), { force: true });
    await fs.promises.rm(gitDirOf(context), { recursive: true, force: true });
  });
}

/** Never rejects. */
export async function throwAwayOldCopies(agentDir: string): Promise<void> {
  const folder = branchesFolder(agentDir);
  for (const name of await fs.promises.readdir(folder).catch(() => [])) {
    const parked = join(folder, name, "parked");
    const stats = await fs.promises.stat(parked).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > PARKED_MS) await throwAway(agentDir, parked).catch(() => undefined);
  }
}
