/** Reads every root's tree from the parent files, finds a root's identity, and keeps the costs of removed agents. */
import { basename, join } from "node:path";
import type { AgentRecord, Identity } from "../model/agent.ts";
import { type Fs, ifMissing, isSamePath, realPathOf } from "../shared/fs.ts";
import { contentOf, type ParentContent, rootNamedIn } from "./parent-file.ts";
import { parentFilePath, privateDirectory, sessionKey, storePath } from "./paths.ts";

export interface StoredTree {
  key: string;
  root: Identity;
  /** Its readable parent files by path, those of removed agents included. */
  files: Map<string, ParentContent>;
  /** Parents before their children. */
  agents: { path: string[]; record: AgentRecord }[];
  /** A parent file is damaged or missing, so it may have more agents than these. */
  isPartial: boolean;
}

interface Inventory {
  trees: StoredTree[];
  /** The parent files that cannot be used. */
  damaged: string[];
}

/** The paths in a folder. One that is missing or a symlink has none. */
export function pathsIn(fs: Fs, folder: string): string[] {
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return fs.readdirSync(folder).map((name) => join(folder, String(name)));
}

function readParent(fs: Fs, path: string): ParentContent | undefined {
  try {
    const content = fs.lstatSync(path).isFile() ? contentOf(fs.readFileSync(path, "utf8")) : undefined;
    return typeof content === "object" && basename(path) === `${sessionKey(content.owner)}.json` ? content : undefined;
  } catch {
    return undefined;
  }
}

export function takeInventory(fs: Fs, agentDir: string): Inventory {
  const trees = new Map<string, StoredTree>();
  const damaged: string[] = [];
  for (const path of pathsIn(fs, storePath(agentDir, "sessions")).filter((path) => path.endsWith(".json"))) {
    const content = readParent(fs, path);
    if (!content) {
      damaged.push(path);
      continue;
    }
    const { root } = content;
    const key = sessionKey(root);
    const tree = trees.get(key) ?? { key, root, files: new Map(), agents: [], isPartial: false };
    trees.set(key, tree);
    tree.files.set(path, content);
  }
  for (const tree of trees.values()) {
    const unvisited = new Map(tree.files);
    const visit = (owner: Identity, above: string[]): void => {
      const file = parentFilePath(agentDir, owner);
      const content = unvisited.get(file);
      unvisited.delete(file);
      tree.isPartial ||= !content;
      for (const [name, record] of content?.children ?? []) {
        tree.agents.push({ path: [...above, name], record });
        if (record.hasChildren) visit(record, [...above, name]);
      }
    };
    visit(tree.root, []);
  }
  return { trees: [...trees.values()], damaged };
}

// Symlinks, or a disk that ignores case, give one session several paths. All must lead to one tree and one lock.

/** A session file with neither text has never delegated, so the search is skipped. */
const SIGNS_OF_AGENTS = ['"customType":"subagent-', '"toolName":"subagent"'];

/**
 * Looks through the whole store for a tree under another path: one in another case, or one with a symlink in it, which
 * earlier versions stored as it was given.
 */
async function findOlder(fs: Fs, agentDir: string, real: Identity): Promise<Identity | undefined> {
  const session = await fs.promises.readFile(real.sessionFile).catch(ifMissing);
  const directory = storePath(agentDir, "sessions");
  if (!SIGNS_OF_AGENTS.some((sign) => session?.includes(sign)) || !fs.existsSync(directory)) return undefined;
  for (const name of fs.readdirSync(directory).filter((file) => file.endsWith(".json"))) {
    const root = rootNamedIn(await fs.promises.readFile(join(directory, name), "utf8").catch(() => ""));
    if (root?.sessionId !== real.sessionId) continue;
    if (isSamePath(fs, realPathOf(fs, root.sessionFile), real.sessionFile)) return root;
  }
  return undefined;
}

/** The identity that a root's tree is stored under, or will be. A new tree goes under the session's real path. */
export async function identifyRoot(fs: Fs, agentDir: string, given: Identity): Promise<Identity> {
  const real = { ...given, sessionFile: realPathOf(fs, given.sessionFile) };
  const stored = [given, real].find((identity) => fs.existsSync(parentFilePath(agentDir, identity)));
  return stored ?? (await findOlder(fs, agentDir, real)) ?? real;
}

// A root's removed agents, one to a line, with what each had cost. That still counts towards its `max_session_cost`.

export const removedCostsPath = (agentDir: string, root: Identity): string =>
  storePath(agentDir, "removed", `${sessionKey(root)}.txt`);

/** By history. A line that a crash cut off names no history of a real agent, and at worst counts twice. */
export async function readRemovedCosts(fs: Fs, agentDir: string, root: Identity): Promise<Map<string, number>> {
  const path = removedCostsPath(agentDir, root);
  const text = fs.existsSync(path) ? await fs.promises.readFile(path, "utf8").catch(ifMissing) : "";
  return new Map([...(text ?? "").matchAll(/^(\d+\.\d+) (.+)$/gm)].map(([, cost, file = ""]) => [file, Number(cost)]));
}

export async function addRemovedCosts(
  fs: Fs,
  agentDir: string,
  root: Identity,
  costs: Map<string, number>,
): Promise<void> {
  await privateDirectory(fs, agentDir, "removed");
  const lines = [...costs].map(([file, cost]) => `\n${cost.toFixed(9)} ${file}`);
  await fs.promises.appendFile(removedCostsPath(agentDir, root), lines.join(""), { mode: 0o600 });
}
