import { join } from "node:path";
import { Queue } from "../shared/async.ts";
import { quote, SubagentError } from "../tree/errors.ts";
import type { Lineage, Store, StoredAgent, Writer } from "../tree/ports.ts";
import type { AgentRecord, Identity } from "../tree/types.ts";
import { checkHistory, createHistory } from "./histories.ts";
import { acquireLock, isHeld, type Lock, type LockHost } from "./lock.ts";
import { type Children, ParentFile } from "./parent-file.ts";
import { privateDirectory, sessionKey, storeError } from "./paths.ts";

export interface StoreHost extends LockHost {
  agentDir: string;
}

type Change = (children: Children) => void;

/** One root's part of `<agentDir>/subagents`. Without a root identity, as under `--no-session`, it refuses. */
export function createStore(host: StoreHost, root: Identity | undefined): Store {
  // Outlives the lock, so that a file deleted between two periods is not taken for an empty tree.
  const seen = new Set<string>();
  return {
    async peek() {
      if (!root) return [];
      const tree = await new Files(host, root, new Set()).tree();
      if (tree.length > 0 && !(await isHeld(host, join(host.agentDir, "subagents", "locks", sessionKey(root)))))
        settle({ owner: root, parent: null }, tree);
      return tree;
    },

    async acquire(onLost) {
      if (!root) {
        const message = "Subagents are stored with their session. Start Pi without --no-session.";
        throw new SubagentError("ROOT_SESSION_NOT_PERSISTENT", message);
      }
      try {
        const directory = (name: string): Promise<string> => privateDirectory(host.fs, host.agentDir, name);
        const [locks, histories] = await Promise.all([
          directory("locks"),
          directory("histories"),
          directory("sessions"),
        ]);
        const lock = await acquireLock(host, join(locks, sessionKey(root)), onLost);
        return new LockedStore(new Files(host, root, seen), lock, histories);
      } catch (error) {
        throw storeError(error, join(host.agentDir, "subagents"));
      }
    },
  };
}

/** Reads a root's parent files. */
class Files {
  readonly host: StoreHost;
  readonly root: Identity;
  readonly seen: Set<string>;

  constructor(host: StoreHost, root: Identity, seen: Set<string>) {
    this.host = host;
    this.root = root;
    this.seen = seen;
  }

  of(lineage: Lineage): ParentFile {
    return new ParentFile(this.host.fs, this.host.agentDir, this.root, lineage);
  }

  async read(file: ParentFile, required = false): Promise<Children> {
    const children = await file.read();
    if (children) this.seen.add(file.path);
    else if (required || this.seen.has(file.path)) throw file.damaged("is missing");
    return children ?? new Map();
  }

  async tree(
    lineage: Lineage = { owner: this.root, parent: null },
    ids = new Set([this.root.sessionId]),
  ): Promise<StoredAgent[]> {
    const file = this.of(lineage);
    const agents: StoredAgent[] = [];
    for (const [name, record] of await this.read(file, lineage.parent !== null)) {
      if (ids.has(record.sessionId)) throw file.damaged(`repeats the session id of ${quote(name)}, or forms a cycle`);
      ids.add(record.sessionId);
      agents.push({ name, record, children: record.hasChildren ? await this.tree(below(lineage, record), ids) : [] });
    }
    return agents;
  }
}

function below({ owner }: Lineage, { sessionId, sessionFile }: Identity): Lineage {
  return { owner: { sessionId, sessionFile }, parent: owner };
}

/** Puts to rest, in memory, the agents that a window left in mid-task. Returns those it changed. */
function settle(lineage: Lineage, agents: StoredAgent[]): [Lineage, StoredAgent][] {
  return agents.flatMap((agent) => {
    const { record, children } = agent;
    const changed = settle(below(lineage, record), children);
    if (record.state !== "running" && record.state !== "opening") return changed;
    record.state = record.state === "running" ? "interrupted" : "idle";
    return [...changed, [lineage, agent]];
  });
}

class LockedStore implements Writer {
  readonly root: Identity;
  readonly #files: Files;
  readonly #lock: Lock;
  readonly #histories: string;
  /** By file, the changes that will share its next write. */
  readonly #batches = new Map<string, { changes: Change[]; written: Promise<void> }>();
  readonly #queue = new Queue();

  constructor(files: Files, lock: Lock, histories: string) {
    this.root = files.root;
    this.#files = files;
    this.#lock = lock;
    this.#histories = histories;
  }

  /** The whole tree is checked before any of it is rewritten. */
  async restore(): Promise<StoredAgent[]> {
    const tree = await this.#files.tree();
    const changed = settle({ owner: this.root, parent: null }, tree);
    await Promise.all(changed.map(([lineage, { name, record }]) => this.save(lineage, name, record)));
    return tree;
  }

  createBranch(lineage: Lineage): Promise<void> {
    return this.#update(lineage, () => undefined);
  }

  save(lineage: Lineage, name: string, record: AgentRecord | undefined): Promise<void> {
    return this.#update(lineage, (children) => (record ? children.set(name, record) : children.delete(name)));
  }

  async createHistory(cwd: string): Promise<Identity> {
    try {
      await this.#lock.verify();
      return await createHistory(this.#files.host.fs, this.#histories, cwd);
    } catch (error) {
      throw storeError(error, this.#histories);
    }
  }

  checkHistory(history: Identity): Promise<string> {
    return checkHistory(this.#files.host.fs, history);
  }

  hasHistory({ sessionFile }: Identity): Promise<boolean> {
    return this.#files.host.fs.promises.lstat(sessionFile).then(
      (stats) => stats.isFile(),
      () => false,
    );
  }

  async removeHistory({ sessionFile }: Identity): Promise<void> {
    await this.#lock.verify();
    await this.#files.host.fs.promises.unlink(sessionFile);
  }

  release(): Promise<void> {
    return this.#queue.run(() => this.#lock.release());
  }

  /** Writes go one at a time, and each reads its file first, so a damaged or foreign file is never overwritten. */
  #update(lineage: Lineage, change: Change): Promise<void> {
    const file = this.#files.of(lineage);
    let batch = this.#batches.get(file.path);
    if (!batch) {
      const changes: Change[] = [];
      const written = this.#queue.run(async () => {
        const children = await this.#files.read(file).finally(() => this.#batches.delete(file.path));
        for (const apply of changes) apply(children);
        await file.write(children, this.#lock.verify);
        this.#files.seen.add(file.path);
      });
      batch = { changes, written };
      this.#batches.set(file.path, batch);
    }
    batch.changes.push(change);
    return batch.written;
  }
}
