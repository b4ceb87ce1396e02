/**
 * While a tree has agents at work, a file in `subagents/at-work/` says how they stand, so that other windows can show
 * them without touching the tree. Nothing is restored from it.
 */
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { Identity } from "../model/agent.ts";
import { checkoutOf } from "../settings/files.ts";
import { type Fs, isInside, realPathOf, replaceFile } from "../shared/fs.ts";
import { parsedIfJson } from "../shared/json.ts";
import { Refusing } from "../tree/pacing.ts";
import { pathsIn } from "./inventory.ts";
import { isHeld } from "./lock.ts";
import { lockPath, privateDirectory, sessionKey, storePath } from "./paths.ts";
import type { StoreHost } from "./store.ts";

/** A detached Pi has no lock until it has started. */
const STARTING_MS = 30_000;

const AtWork = Type.Object({
  root: Identity,
  cwd: Type.String(),
  /** Names the session for the user. */
  label: Type.String(),
  pid: Type.Integer(),
  isDetached: Type.Boolean(),
  writtenAt: Type.Number(),
  /** How the whole tree stands, and what it has cost. */
  tally: Type.String(),
  /** Only those that have a task. */
  agents: Type.Array(
    Type.Object({
      path: Type.Array(Type.String()),
      role: Type.String(),
      sessionFile: Type.Optional(Type.String()),
      branch: Type.Optional(Type.String()),
      activity: Type.String(),
      /** Absent while it is queued. */
      startedAt: Type.Optional(Type.Number()),
      cost: Type.Number(),
    }),
  ),
  usageLimits: Type.Array(Refusing),
});
export type AtWork = Static<typeof AtWork>;

export const atWorkPath = (agentDir: string, root: Identity): string =>
  storePath(agentDir, "at-work", `${sessionKey(root)}.json`);

export async function writeAtWork(fs: Fs, agentDir: string, content: AtWork): Promise<void> {
  await privateDirectory(fs, agentDir, "at-work");
  await replaceFile(fs, atWorkPath(agentDir, content.root), JSON.stringify(content));
}

/** The trees that other processes are running in the project of this directory. */
export async function readAtWork(host: StoreHost, cwd: string): Promise<AtWork[]> {
  const { fs, agentDir, pid, isAlive } = host;
  const project = checkoutOf(fs, realPathOf(fs, cwd));
  const found: AtWork[] = [];
  for (const path of pathsIn(fs, storePath(agentDir, "at-work")).filter((path) => path.endsWith(".json"))) {
    const tree = parsedIfJson(await fs.promises.readFile(path, "utf8").catch(() => undefined));
    if (!Value.Check(AtWork, tree) || tree.pid === pid || !isInside(project, tree.cwd)) continue;
    const isStarting = tree.isDetached && Date.now() < tree.writtenAt + STARTING_MS && isAlive(tree.pid);
    if (isStarting || (await isHeld(host, lockPath(agentDir, tree.root)))) found.push(tree);
  }
  return found;
}
