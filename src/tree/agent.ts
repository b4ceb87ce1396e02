import type { AgentRecord, ModelChoice } from "../model/agent.ts";
import { quote, SubagentError } from "../model/errors.ts";
import type { Role } from "../model/role.ts";
import { type AgentState, type AgentStatus, type Phase, stateOf, statusAtRest } from "../model/status.ts";
import type { PastTask, TaskRecord } from "../model/task.ts";
import type { Lineage, StoredAgent, Writer } from "./store-port.ts";

/** The root or an agent, as the holder of named children. */
export interface Parent {
  readonly path: string[];
  readonly children: Map<string, Agent>;
  /** Says which file holds the children, creating it first if need be. */
  lineage(writer: Writer): Promise<Lineage>;
}

/** A named child: role snapshot plus history. It outlives any one task. */
export class Agent implements Parent {
  readonly name: string;
  readonly parent: Parent;
  readonly role: Role;
  readonly path: string[];
  readonly children = new Map<string, Agent>();
  /** Its past tasks, oldest first. */
  readonly tasks: TaskRecord[];
  #record: AgentRecord | undefined;
  /** Undefined at rest, when its status comes from its record and its last task. */
  #doing: Phase | "removing" | undefined;
  /** The number of the task that its Execution carries on, if it does. */
  #continuing: number | undefined;
  #lineage: Promise<Lineage> | undefined;
  /** For a new agent, until its record names the sibling that it builds on. */
  plannedBase: Agent | undefined;

  constructor(parent: Parent, name: string, role: Role, stored?: StoredAgent) {
    this.parent = parent;
    this.name = name;
    // Otherwise a read-only agent could have its child write for it.
    this.role = parent instanceof Agent && parent.role.readonly ? { ...role, readonly: true } : role;
    this.path = [...parent.path, name];
    this.#record = stored?.record;
    this.tasks = [...(stored?.tasks ?? [])];
    adopt(this, stored?.children ?? []);
  }

  /** Absent until a new agent's history exists. */
  get record(): AgentRecord | undefined {
    return this.#record;
  }

  /** The sibling whose work it builds on, unless that one has been removed. */
  get base(): Agent | undefined {
    if (!this.#record) return this.plannedBase;
    const { base } = this.#record;
    const sibling = base && this.parent.children.get(base.name);
    return sibling?.record?.sessionId === base?.sessionId ? sibling : undefined;
  }

  get status(): AgentStatus {
    if (this.#doing || !this.#record) return this.#doing ?? "idle";
    const lead = this.parent instanceof Agent ? this.parent.status : undefined;
    return statusAtRest(this.#record, this.tasks.at(-1)?.ending?.outcome, lead);
  }

  get state(): AgentState {
    return stateOf(this.status);
  }

  /** Leaves out a task that another window is still running. */
  get pastTasks(): PastTask[] {
    const { path, tasks } = this;
    const sessionFile = this.#record?.sessionFile ?? "";
    const over = this.status === "elsewhere" ? tasks.filter(({ ending }) => ending) : tasks;
    const continued = new Set([this.#continuing, ...tasks.map(({ continues }) => continues)]);
    return over.map((task) => ({ ...task, path, sessionFile, isContinued: continued.has(task.number) }));
  }

  /** Whether it has an Execution in this window. */
  get isLive(): boolean {
    return this.#doing !== undefined && this.#doing !== "removing";
  }

  /** Whether it, or an agent above it, is being removed. */
  get isLeaving(): boolean {
    return this.#doing === "removing" || (this.parent instanceof Agent && this.parent.isLeaving);
  }

  /** What its next session starts with, after this change of model. */
  pendingWith(choice: ModelChoice | undefined): AgentRecord["pending"] {
    const { pending } = this.#record ?? {};
    return choice ? { ...pending, choice: { ...pending?.choice, pattern: undefined, ...choice } } : pending;
  }

  /** Takes its name, if it is new, for the task that is about to open. */
  reserve(continuing: number | undefined): void {
    this.#continuing = continuing;
    this.#doing = this.#record ? "opening" : "reserved";
    this.parent.children.set(this.name, this);
  }

  enter(phase: Phase): void {
    this.#doing = phase;
  }

  /** Ends what `reserve` began. A new agent whose task was never accepted gives its name back. */
  release(ended: TaskRecord | undefined): void {
    if (this.#doing === "reserved") this.parent.children.delete(this.name);
    if (ended) this.tasks.push(ended);
    this.#continuing = undefined;
    this.#doing = undefined;
  }

  /** The record changes in memory even if the write fails, so that this window still knows how the agent stands. */
  async save(writer: Writer, record: AgentRecord | undefined): Promise<void> {
    this.#record = record;
    await writer.save(await this.parent.lineage(writer), this.name, record);
  }

  update(writer: Writer, change: Partial<AgentRecord>): Promise<void> {
    return this.save(writer, { ...this.#stored(), ...change });
  }

  /** Frees its name, and keeps its history. */
  async remove(writer: Writer): Promise<void> {
    if (this.parent.children.get(this.name) !== this) return;
    if ([this, ...descendants(this)].some(({ isLive }) => isLive)) {
      const message = `${quote(this.name)} or an agent below it has a new task. Try again later.`;
      throw new SubagentError("SUBAGENT_BUSY", message);
    }
    this.#doing = "removing";
    try {
      // Otherwise a removal would give the session's cost cap its money back.
      await writer.addRemovedCosts(costsOf([this, ...descendants(this)]));
      await writer.save(await this.parent.lineage(writer), this.name, undefined);
      if (this.parent.children.get(this.name) === this) this.parent.children.delete(this.name);
    } finally {
      this.#doing = undefined;
    }
  }

  lineage(writer: Writer): Promise<Lineage> {
    this.#lineage ??= this.#becomeParent(writer).catch((error: unknown) => {
      this.#lineage = undefined;
      throw error;
    });
    return this.#lineage;
  }

  /**
   * Creates the children's file, then saves `hasChildren`, and only then may children be added. In that order, a
   * crash at any point leaves a store that restores.
   */
  async #becomeParent(writer: Writer): Promise<Lineage> {
    const { sessionId, sessionFile, hasChildren } = this.#stored();
    const lineage = { owner: { sessionId, sessionFile }, parent: (await this.parent.lineage(writer)).owner };
    if (!hasChildren) await writer.createParentFile(lineage);
    await this.update(writer, { hasChildren: true });
    return lineage;
  }

  #stored(): AgentRecord {
    if (!this.#record) throw new Error(`${this.name} has no history yet`);
    return this.#record;
  }
}

function adopt(parent: Parent, children: StoredAgent[]): void {
  for (const stored of children)
    parent.children.set(stored.name, new Agent(parent, stored.name, stored.record.roleSnapshot, stored));
}

export function rootOf(stored: StoredAgent[]): Parent {
  const root: Parent = {
    path: [],
    children: new Map(),
    lineage: async (writer) => ({ owner: writer.root, parent: null }),
  };
  adopt(root, stored);
  return root;
}

/** Every agent below, parents before their children. */
export function descendants(parent: Parent): Agent[] {
  return [...parent.children.values()].flatMap((agent) => [agent, ...descendants(agent)]);
}

/** Follows whole names down from `top`. A model gives one name, and so reaches only its direct children. */
export function agentAt(top: Parent, [name = "", ...rest]: string[]): Agent {
  const agent = top.children.get(name);
  if (agent) return rest.length > 0 ? agentAt(agent, rest) : agent;
  const known = [...top.children.keys()].slice(-20).map(quote).join(", ");
  const next = known ? `Use one of ${known}, or create it with subagent.` : "Create it with subagent.";
  throw new SubagentError("SUBAGENT_NOT_FOUND", `You have no subagent named ${quote(name)}. ${next}`);
}

/** By history, what the past tasks of these agents have cost. */
export function costsOf(agents: Agent[]): Map<string, number> {
  const costs = agents.map(({ record, tasks }): [string, number] => [
    record?.sessionFile ?? "",
    tasks.reduce((sum, { usage }) => sum + usage.cost, 0),
  ]);
  return new Map(costs.filter(([history]) => history));
}
