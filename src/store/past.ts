/** One project's agents, from every session. */
import { dirname, join } from "node:path";
import { type Fs, isInside } from "../shared/fs.ts";
import { messageOf } from "../tree/errors.ts";
import type { AgentRecord, Identity } from "../tree/types.ts";
import { cwdOf, type Glance, glanceAt } from "./glance.ts";
import { type StoredTree, takeInventory } from "./inventory.ts";
import { isHeld } from "./lock.ts";
import { lockPath } from "./paths.ts";
import { readRemovedCosts } from "./removed-costs.ts";
import { realPathOf } from "./root-identity.ts";
import type { StoreHost } from "./store.ts";

export interface PastAgent extends Glance {
  /** Empty for an agent that was removed, whose name and role went with its record. */
  path: string[];
  role?: string;
  /** One word, as in `/agents`. */
  standing: string;
  branch?: string;
  history: string;
  root: Identity;
}

export interface Past {
  /** Newest first. */
  agents: PastAgent[];
  /** Each a path and what is wrong with it. */
  passedOver: string[];
}

/** The checkout that a directory lies in, or outside Git the directory itself. */
function projectOf(fs: Fs, cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder))
    if (fs.existsSync(join(folder, ".git"))) return folder;
  return cwd;
}

/** Where its session was started, or if that is gone, where its first agent worked. */
export function directoryOf(fs: Fs, { root, agents }: StoredTree): string | undefined {
  let cwd = cwdOf(fs, root.sessionFile);
  for (const { record } of agents) cwd ??= cwdOf(fs, record.sessionFile);
  return cwd;
}

function standingOf(record: AgentRecord | undefined, { outcome }: Glance, isLocked: boolean): string {
  const { state, stopped } = record ?? {};
  if (isLocked && (state === "running" || state === "opening")) return "running";
  if (outcome && outcome !== "aborted") return outcome === "completed" ? "done" : outcome;
  if (stopped) return "stopped";
  return outcome || state === "running" || state === "interrupted" ? "interrupted" : "idle";
}

export async function readPast(host: StoreHost, cwd: string): Promise<Past> {
  const { fs, agentDir } = host;
  const project = projectOf(fs, realPathOf(fs, cwd));
  const { trees, damaged } = takeInventory(fs, agentDir);
  const agents: PastAgent[] = [];
  const passedOver = damaged.map((path) => `${path}: it is not a valid parent file`);
  for (const tree of trees) {
    const { root } = tree;
    const directory = directoryOf(fs, tree);
    if (!directory || !isInside(project, realPathOf(fs, directory))) continue;
    const isAtWork = tree.agents.some(({ record }) => record.state === "running" || record.state === "opening");
    const isLocked = isAtWork && (await isHeld(host, lockPath(agentDir, root)));
    const add = (history: string, path: string[], record?: AgentRecord): void => {
      try {
        const glance = glanceAt(fs, history);
        const known = { role: record?.roleSnapshot.id, branch: record?.branch?.name };
        agents.push({ ...glance, ...known, path, history, root, standing: standingOf(record, glance, isLocked) });
      } catch (error) {
        passedOver.push(`${history}: ${fs.existsSync(history) ? messageOf(error) : "it is missing"}`);
      }
    };
    const removed = await readRemovedCosts(fs, agentDir, root).catch(() => new Map<string, number>());
    for (const { path, record } of tree.agents) {
      add(record.sessionFile, path, record);
      removed.delete(record.sessionFile);
    }
    for (const history of removed.keys()) if (fs.existsSync(history)) add(history, []);
  }
  return { agents: agents.sort((a, b) => b.at - a.at), passedOver };
}
