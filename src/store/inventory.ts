/** Every root's tree, as the parent files have it. Nothing here writes or locks. */
import { basename, join } from "node:path";
import type { Fs } from "../shared/fs.ts";
import type { AgentRecord, Identity } from "../tree/types.ts";
import { contentOf, type ParentContent, parentFilePath } from "./parent-file.ts";
import { sessionKey, storePath } from "./paths.ts";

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

export interface Inventory {
  trees: StoredTree[];
  /** The parent files that cannot be used. */
  damaged: string[];
}

/** The paths in a folder. One that is missing or a symlink has none. */
export function pathsIn(fs: Fs, folder: string): string[] {
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return fs.readdirSync(folder).map((name) => join(folder, String(name)));
}

function read(fs: Fs, path: string): ParentContent | undefined {
  try {
    const content = fs.lstatSync(path).isFile() ? contentOf(fs.readFileSync(path, "utf8")) : undefined;
    return content && basename(path) === `${sessionKey(content.owner)}.json` ? content : undefined;
  } catch {
    return undefined;
  }
}

export function takeInventory(fs: Fs, agentDir: string): Inventory {
  const trees = new Map<string, StoredTree>();
  const damaged: string[] = [];
  for (const path of pathsIn(fs, storePath(agentDir, "sessions")).filter((path) => path.endsWith(".json"))) {
    const content = read(fs, path);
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
