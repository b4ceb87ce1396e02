/** From a root's files to its tree. */
import type { Fs } from "../shared/fs.ts";
import { quote } from "../tree/errors.ts";
import type { Lineage, StoredAgent } from "../tree/store-port.ts";
import { type AgentRecord, type Identity, NO_USAGE, type TaskRecord } from "../tree/types.ts";
import type { Histories } from "./histories.ts";
import { type Children, ParentFile } from "./parent-file.ts";
import type { TaskLog } from "./task-entries.ts";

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
export class TreeFiles {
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
