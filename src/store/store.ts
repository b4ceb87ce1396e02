/** One root's part of the store: its parent files and histories, read at any time and written under the lock. */
import type { AgentRecord, Identity } from "../model/agent.ts";
import { quote, SubagentError } from "../model/errors.ts";
import type { Letter } from "../model/mail.ts";
import { stateAfterKill } from "../model/status.ts";
import type { Checkpoint, TaskStart } from "../model/task.ts";
import { Queue } from "../shared/async.ts";
import { type Fs, ifMissing } from "../shared/fs.ts";
import type { History, Lineage, Store, StoredAgent, TaskEnd, Writer } from "../tree/store-port.ts";
import { checkpointPath, createHistory, Histories } from "./histories.ts";
import { addRemovedCosts, identifyRoot, readRemovedCosts, removedCostsPath } from "./inventory.ts";
import { acquireLock, isHeld, type Lock, type LockHost, noteWindow } from "./lock.ts";
import { type Children, ParentFile } from "./parent-file.ts";
import { lockPath, privateDirectory, storeError, storePath, windowPath } from "./paths.ts";

export interface StoreHost extends LockHost {
  agentDir: string;
}

const topOf = (root: Identity): Lineage => ({ owner: root, parent: null });

function below({ owner }: Lineage, { sessionId, sessionFile }: Identity): Lineage {
  return { owner: { sessionId, sessionFile }, parent: owner };
}

async function readTree(
  fileOf: (lineage: Lineage) => ParentFile,
  histories: Histories,
  lineage: Lineage,
  ids = new Set([lineage.owner.sessionId]),
): Promise<StoredAgent[]> {
  const file = fileOf(lineage);
  const agents: Omit<StoredAgent, "tasks">[] = [];
  for (const [name, record] of await file.read(lineage.parent !== null)) {
    if (ids.has(record.sessionId)) throw file.damaged(`repeats the session id of ${quote(name)}, or forms a cycle`);
    ids.add(record.sessionId);
    const children = record.hasChildren ? await readTree(fileOf, histories, below(lineage, record), ids) : [];
    agents.push({ name, record, children });
  }
  return Promise.all(agents.map(async (agent) => ({ ...agent, tasks: await histories.tasksOf(agent.record) })));
}

/** Settles, in memory, the state of agents that a killed Pi left in mid-task. Returns those that it changed. */
function settle(lineage: Lineage, agents: StoredAgent[]): [Lineage, StoredAgent][] {
  return agents.flatMap((agent) => {
    const { record, tasks, children } = agent;
    const changed = settle(below(lineage, record), children);
    agent.record = { ...record, ...stateAfterKill(record, tasks.at(-1)?.ending?.outcome, tasks.at(-1)?.isSideChat) };
    return agent.record.state === record.state ? changed : [...changed, [lineage, agent]];
  });
}

/** Without a root identity, as under `--no-session`, it refuses. */
export function createStore(host: StoreHost, given: Identity | undefined): Store {
  const { fs, agentDir } = host;
  const histories = new Histories(fs, agentDir);
  // These outlive the lock, so that a file deleted between two periods is not taken for an empty tree.
  const files = new Map<string, ParentFile>();
  let identified: Identity | undefined;
  const identify = async (session: Identity): Promise<Identity> =>
    (identified ??= await identifyRoot(fs, agentDir, session));

  return {
    async peek() {
      if (!given) return { agents: [], inUse: false };
      const root = await identify(given);
      const lock = lockPath(agentDir, root);
      // A window may take or release the lock while we read.
      const wasHeld = await isHeld(host, lock);
      const agents = await readTree((lineage) => new ParentFile(fs, agentDir, root, lineage), histories, topOf(root));
      const isLocked = wasHeld || (await isHeld(host, lock));
      if (!isLocked) settle(topOf(root), agents);
      // Our own lock, held by an agent that hung at a reload, does not mean that another window has the tree.
      return { agents, inUse: isLocked && host.ownLocks.get(lock) !== "held" };
    },

    async acquire(onLost) {
      if (!given) {
        const message = "Subagents are stored with their session. Start Pi without --no-session.";
        throw new SubagentError("ROOT_SESSION_NOT_PERSISTENT", message);
      }
      try {
        await Promise.all(
          ["histories", "locks", "sessions", "checkpoints"].map((name) => privateDirectory(fs, agentDir, name)),
        );
        const root = await identify(given);
        const lock = await acquireLock(host, lockPath(agentDir, root), onLost);
        try {
          noteWindow(host, windowPath(agentDir, root));
        } catch (error) {
          await lock.release();
          throw error;
        }
        return new LockedStore(host, root, lock, histories, files);
      } catch (error) {
        throw storeError(error, storePath(agentDir));
      }
    },
  };
}

class LockedStore implements Writer {
  readonly root: Identity;
  readonly #fs: Fs;
  readonly #agentDir: string;
  readonly #lock: Lock;
  readonly #histories: Histories;
  readonly #files: Map<string, ParentFile>;
  /** The changes that will share a file's next write. */
  readonly #batches = new Map<ParentFile, { changes: ((children: Children) => void)[]; written: Promise<void> }>();
  readonly #queue = new Queue();

  constructor(
    { fs, agentDir }: StoreHost,
    root: Identity,
    lock: Lock,
    histories: Histories,
    files: Map<string, ParentFile>,
  ) {
    this.root = root;
    this.#fs = fs;
    this.#agentDir = agentDir;
    this.#lock = lock;
    this.#histories = histories;
    this.#files = files;
  }

  get lost(): SubagentError | undefined {
    return this.#lock.lost;
  }

  /** The whole tree is checked before any of it is rewritten. */
  async restore(): Promise<StoredAgent[]> {
    const tree = await readTree((lineage) => this.#fileOf(lineage), this.#histories, topOf(this.root));
    await Promise.all(
      settle(topOf(this.root), tree).map(([lineage, { name, record }]) => this.save(lineage, name, record)),
    );
    return tree;
  }

  createParentFile(lineage: Lineage): Promise<void> {
    return this.#update(lineage, () => undefined);
  }

  save(lineage: Lineage, name: string, record: AgentRecord | undefined): Promise<void> {
    return this.#update(lineage, (children) => (record ? children.set(name, record) : children.delete(name)));
  }

  createHistory(cwd: string): Promise<History> {
    const folder = storePath(this.#agentDir, "histories");
    return this.#underLock(folder, () => createHistory(this.#fs, folder, cwd));
  }

  readHistory(agent: AgentRecord, task?: number): Promise<History> {
    return this.#histories.read(agent, task);
  }

  startTask(history: History, start: TaskStart, letters: Letter[]): Promise<string> {
    return this.#underLock(history.identity.sessionFile, () => this.#histories.start(history, start, letters));
  }

  saveCheckpoint(history: Identity, task: number, checkpoint: Checkpoint): Promise<void> {
    const path = checkpointPath(this.#agentDir, history);
    return this.#underLock(path, () => this.#histories.addCheckpoint(history, task, checkpoint));
  }

  async endTask(history: Identity, end: TaskEnd, letters: Letter[]): Promise<boolean> {
    if (!(await this.#fs.promises.lstat(history.sessionFile).catch(ifMissing))) return false;
    await this.#histories.end(history, end, letters, this.#lock.verify).catch((error: unknown) => {
      throw storeError(error, history.sessionFile);
    });
    return true;
  }

  readRemovedCosts(): Promise<Map<string, number>> {
    return readRemovedCosts(this.#fs, this.#agentDir, this.root).catch((error: unknown) => {
      throw storeError(error, removedCostsPath(this.#agentDir, this.root));
    });
  }

  async addRemovedCosts(costs: Map<string, number>): Promise<void> {
    const add = (): Promise<void> => addRemovedCosts(this.#fs, this.#agentDir, this.root, costs);
    if (costs.size > 0) await this.#underLock(removedCostsPath(this.#agentDir, this.root), add);
  }

  removeHistory({ sessionFile }: Identity): Promise<void> {
    return this.#underLock(sessionFile, () => this.#fs.promises.unlink(sessionFile));
  }

  release(): Promise<void> {
    return this.#queue.run(() => this.#lock.release());
  }

  async #underLock<T>(path: string, write: () => Promise<T>): Promise<T> {
    try {
      await this.#lock.verify();
      return await write();
    } catch (error) {
      throw storeError(error, path);
    }
  }

  #fileOf(lineage: Lineage): ParentFile {
    const key = JSON.stringify(lineage);
    const file = this.#files.get(key) ?? new ParentFile(this.#fs, this.#agentDir, this.root, lineage);
    this.#files.set(key, file);
    return file;
  }

  /** Writes go one at a time, and each reads its file first, so a damaged or foreign file is never overwritten. */
  #update(lineage: Lineage, change: (children: Children) => void): Promise<void> {
    const file = this.#fileOf(lineage);
    let batch = this.#batches.get(file);
    if (!batch) {
      const changes: (typeof change)[] = [];
      const written = this.#queue.run(async () => {
        const children = await file.read().finally(() => this.#batches.delete(file));
        for (const apply of changes) apply(children);
        await file.write(children, this.#lock.verify);
      });
      batch = { changes, written };
      this.#batches.set(file, batch);
    }
    batch.changes.push(change);
    return batch.written;
  }
}
