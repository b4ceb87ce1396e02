import type { Execution } from "./execution.ts";
import type { Lineage, StoredAgent, Writer } from "./ports.ts";
import type { AgentRecord, AgentState, Role } from "./types.ts";

/** The root or an agent, as the holder of named children. */
export interface Parent {
  readonly path: string[];
  readonly children: Map<string, Agent>;
  /** Says which file holds the children, creating it first if need be. */
  branch(writer: Writer): Promise<Lineage>;
}

/** A named child: role snapshot plus history. It outlives any one task. */
export class Agent implements Parent {
  readonly name: string;
  readonly parent: Parent;
  readonly role: Role;
  readonly path: string[];
  readonly children = new Map<string, Agent>();
  /** Absent until a new agent's history exists. */
  record: AgentRecord | undefined;
  /** False while the name is only reserved, by a create that may yet be rolled back. */
  established = false;
  /** Its record is being erased, so nothing may start in its subtree. */
  removing = false;
  execution: Execution | undefined;
  #branch: Promise<Lineage> | undefined;

  constructor(parent: Parent, name: string, role: Role) {
    this.parent = parent;
    this.name = name;
    this.role = role;
    this.path = [...parent.path, name];
  }

  get state(): AgentState {
    if (this.execution || this.record?.state === "running") return "running";
    return this.record?.state === "interrupted" ? "interrupted" : "done";
  }

  get leaving(): boolean {
    return this.removing || (this.parent instanceof Agent && this.parent.leaving);
  }

  async save(writer: Writer, change: Partial<AgentRecord>): Promise<void> {
    this.record = { ...this.#stored(), ...change };
    const lineage = await this.parent.branch(writer);
    await writer.save(lineage, this.name, this.record);
  }

  async erase(writer: Writer): Promise<void> {
    await writer.save(await this.parent.branch(writer), this.name, undefined);
  }

  branch(writer: Writer): Promise<Lineage> {
    this.#branch ??= this.#openBranch(writer).catch((error: unknown) => {
      this.#branch = undefined;
      throw error;
    });
    return this.#branch;
  }

  /** File, then flag, then children: no crash leaves a flag without a file, or children without a flag. */
  async #openBranch(writer: Writer): Promise<Lineage> {
    const { sessionId, sessionFile, hasChildren } = this.#stored();
    const lineage = { owner: { sessionId, sessionFile }, parent: (await this.parent.branch(writer)).owner };
    if (!hasChildren) await writer.createBranch(lineage);
    await this.save(writer, { hasChildren: true });
    return lineage;
  }

  #stored(): AgentRecord {
    if (!this.record) throw new Error(`${this.name} has no history yet`);
    return this.record;
  }
}

function adopt(parent: Parent, stored: StoredAgent[]): void {
  for (const { name, record, children } of stored) {
    const agent = new Agent(parent, name, record.roleSnapshot);
    agent.record = record;
    agent.established = true;
    parent.children.set(name, agent);
    adopt(agent, children);
  }
}

export function rootOf(stored: StoredAgent[]): Parent {
  const root: Parent = {
    path: [],
    children: new Map(),
    branch: async (writer) => ({ owner: writer.root, parent: null }),
  };
  adopt(root, stored);
  return root;
}

/** Every agent below, parents before their children. */
export function descendants(parent: Parent): Agent[] {
  return [...parent.children.values()].flatMap((agent) => [agent, ...descendants(agent)]);
}

export function liveAtOrBelow(top: Parent): Execution[] {
  return [...(top instanceof Agent ? [top] : []), ...descendants(top)].flatMap(({ execution }) => execution ?? []);
}
