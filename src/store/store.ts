/** One root's part of the store: its parent files and histories, read at any time and written under the lock. */

import { quote, SubagentError } from "../model/errors.ts";
import { Queue } from "../shared/async.ts";
import { type Fs, ifMissing } from "../shared/fs.ts";
import type { Letter } from "../tree/session-port.ts";
import type { History, Lineage, NoOutcome, Store, StoredAgent, TaskDetails, Writer } from "../tree/store-port.ts";
import { type AgentRecord, type Identity, NO_USAGE, type TaskRecord, type TaskStart } from "../tree/types.ts";
import { createHistory, detailsOf, Histories, type TaskLog } from "./histories.ts";
import { addRemovedCosts, identifyRoot, readRemovedCosts, removedCostsPath } from "./inventory.ts";
import { acquireLock, isHeld, type Lock, type LockHost, noteWindow } from "./lock.ts";
import { type Children, ParentFile } from "./parent-file.ts";
import { lockPath, privateDirectory, storeError, storePath, windowPath } from "./paths.ts";

export interface StoreHost extends LockHost {
  agentDir: string;
}

type Change = (children: Children) => void;

/** One root's part of `<agentDir>/subagents`. Without a root identity, as under `--no-session`, it refuses. */
export function createStore(host: StoreHost, given: Identity | undefined): Store {
  const { fs, agentDir } = host;
  const histories = new Histories(fs);
  // Outlives the lock, so that a file deleted between two periods is not taken for an empty tree.
  const seen = new Set<string>();
  let root: Identity | undefined;
  const lockOf = (identity: Identity): string => lockPath(agentDir, identity);
  return {
    async peek() {
      if (!given) return { agents: [], inUse: false };
      root ??= await identifyRoot(fs, agentDir, given);
      // A window may take or release the lock while we read.
      const wasHeld = await isHeld(host, lockOf(root));
      const agents = await new TreeFiles(fs, agentDir, root, histories, new Set()).tree();
      const isLocked = wasHeld || (await isHeld(host, lockOf(root)));
      if (!isLocked) settle({ owner: root, parent: null }, agents);
      // An agent that was stuck at this window's reload keeps the lock, but nobody else is delivering reports.
      return { agents, inUse: isLocked && host.ownLocks.get(lockOf(root)) !== "held" };
    },

    async acquire(onLost) {
      if (!given) {
        const message = "Subagents are stored with their session. Start Pi without --no-session.";
        throw new SubagentError("ROOT_SESSION_NOT_PERSISTENT", message);
      }
      try {
        const directory = (name: string): Promise<string> => privateDirectory(fs, agentDir, name);
        const [folder] = await Promise.all([directory("histories"), directory("locks"), directory("sessions")]);
        root ??= await identifyRoot(fs, agentDir, given);
        const lock = await acquireLock(host, lockOf(root), onLost);
        try {
          noteWindow(host, windowPath(agentDir, root));
        } catch (error) {
          await lock.release();
          throw error;
        }
        return new LockedStore(host, new TreeFiles(fs, agentDir, root, histories, seen), lock, histories, folder);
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
  readonly #files: TreeFiles;
  readonly #lock: Lock;
  readonly #histories: Histories;
  /** Where new histories go. */
  readonly #folder: string;
  /** By file, the changes that will share its next write. */
  readonly #batches = new Map<string, { changes: Change[]; written: Promise<void> }>();
  readonly #queue = new Queue();

  constructor({ fs, agentDir }: StoreHost, files: TreeFiles, lock: Lock, histories: Histories, folder: string) {
    this.root = files.root;
    this.#fs = fs;
    this.#agentDir = agentDir;
    this.#files = files;
    this.#lock = lock;
    this.#histories = histories;
    this.#folder = folder;
  }

  get lost(): SubagentError | undefined {
    return this.#lock.lost;
  }

  /** The whole tree is checked before any of it is rewritten. */
  async restore(): Promise<StoredAgent[]> {
    const tree = await this.#files.tree();
    const changed = settle({ owner: this.root, parent: null }, tree);
    await Promise.all(changed.map(([lineage, { name, record }]) => this.save(lineage, name, record)));
    return tree;
  }

  createParentFile(lineage: Lineage): Promise<void> {
    return this.#update(lineage, () => undefined);
  }

  save(lineage: Lineage, name: string, record: AgentRecord | undefined): Promise<void> {
    return this.#update(lineage, (children) => (record ? children.set(name, record) : children.delete(name)));
  }

  createHistory(cwd: string): Promise<History> {
    return this.#underLock(this.#folder, () => createHistory(this.#fs, this.#folder, cwd));
  }

  async readHistory(identity: Identity): Promise<History> {
    // The entries would stay in memory for as long as the task opens.
    const { entries: _, ...history } = await this.#histories.read(identity);
    return history;
  }

  async readTask(identity: Identity, number: number): Promise<TaskDetails> {
    const { entries, cwd, receipts } = await this.#histories.read(identity);
    return { ...detailsOf(entries, number), cwd, receipts };
  }

  startTask(history: History, start: TaskStart, letters: Letter[]): Promise<string> {
    return this.#underLock(history.identity.sessionFile, () => this.#histories.start(history, start, letters));
  }

  async endTask(identity: Identity, end: TaskRecord | NoOutcome, letters: Letter[]): Promise<boolean> {
    if (!(await this.#fs.promises.lstat(identity.sessionFile).catch(ifMissing))) return false;
    await this.#histories.end(identity, end, letters, this.#lock.verify).catch((error: unknown) => {
      throw storeError(error, identity.sessionFile);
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

  /** Writes go one at a time, and each reads its file first, so a damaged or foreign file is never overwritten. */
  #update(lineage: Lineage, change: Change): Promise<void> {
    const file = this.#files.of(lineage);
    let batch = this.#batches.get(file.path);
    if (!batch) {
      const changes: Change[] = [];
      const written = this.#queue.run(async () => {
        const children = await this.#files.read(file).finally(() => this.#batches.delete(file.path));
        for (const apply of changes) apply(children);
        await this.#files.write(file, children, this.#lock.verify);
      });
      batch = { changes, written };
      this.#batches.set(file.path, batch);
    }
    batch.changes.push(change);
    return batch.written;
  }
}

// From a root's files to its tree.

/** Stands for an interrupted task that its history does not record, as those of earlier versions do not. */
const UNNUMBERED: TaskRecord = { number: 0, firstLine: "", usage: NO_USAGE };

function below({ owner }: Lineage, { sessionId, sessionFile }: Identity): Lineage {
  return { owner: { sessionId, sessionFile }, parent: owner };
}

function tasksOf({ state, stopped }: AgentRecord, { tasks, unsure }: TaskLog): TaskRecord[] {
  if (state !== "running" && state !== "interrupted") return tasks;
  if (unsure) return [...tasks, unsure];
  return tasks.length > 0 || stopped ? tasks : [UNNUMBERED];
}

/** One root's parent files. */
class TreeFiles {
  readonly root: Identity;
  readonly #fs: Fs;
  readonly #agentDir: string;
  readonly #histories: Histories;
  readonly #seen: Set<string>;

  /** `seen` collects the files that have existed, so that one that has gone is not taken for an empty one. */
  constructor(fs: Fs, agentDir: string, root: Identity, histories: Histories, seen: Set<string>) {
    this.#fs = fs;
    this.#agentDir = agentDir;
    this.root = root;
    this.#histories = histories;
    this.#seen = seen;
  }

  of(lineage: Lineage): ParentFile {
    return new ParentFile(this.#fs, this.#agentDir, this.root, lineage);
  }

  async read(file: ParentFile, required = false): Promise<Children> {
    const children = await file.read();
    if (children) this.#seen.add(file.path);
    else if (required || this.#seen.has(file.path)) throw file.damaged("is missing");
    return children ?? new Map();
  }

  async write(file: ParentFile, children: Children, mayCommit: () => Promise<void>): Promise<void> {
    await file.write(children, mayCommit);
    this.#seen.add(file.path);
  }

  async tree(
    lineage: Lineage = { owner: this.root, parent: null },
    ids = new Set([this.root.sessionId]),
  ): Promise<StoredAgent[]> {
    const file = this.of(lineage);
    const agents: Omit<StoredAgent, "tasks">[] = [];
    for (const [name, record] of await this.read(file, lineage.parent !== null)) {
      if (ids.has(record.sessionId)) throw file.damaged(`repeats the session id of ${quote(name)}, or forms a cycle`);
      ids.add(record.sessionId);
      agents.push({ name, record, children: record.hasChildren ? await this.tree(below(lineage, record), ids) : [] });
    }
    const withTasks = async (agent: Omit<StoredAgent, "tasks">): Promise<StoredAgent> => ({
      ...agent,
      tasks: tasksOf(agent.record, await this.#histories.tasksOf(agent.record)),
    });
    return Promise.all(agents.map(withTasks));
  }
}

/** Puts to rest, in memory, the agents that a window left in mid-task. Returns those it changed. */
export function settle(lineage: Lineage, agents: StoredAgent[]): [Lineage, StoredAgent][] {
  return agents.flatMap((agent) => {
    const { record, tasks, children } = agent;
    const changed = settle(below(lineage, record), children);
    if (record.state !== "running" && record.state !== "opening") return changed;
    // The history may have an ending that the parent's file was not given in time.
    const { outcome = "aborted" } = tasks.at(-1)?.ending ?? {};
    record.state = record.state === "running" && outcome === "aborted" ? "interrupted" : "idle";
    if (record.state === "interrupted" && tasks.at(-1)?.isSideChat) record.stopped = true;
    return [...changed, [lineage, agent]];
  });
}
