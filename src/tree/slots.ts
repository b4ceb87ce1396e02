import { quote, SubagentError } from "../model/errors.ts";
import type { Agent, Parent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { Execution } from "./execution.ts";
import type { Task } from "./opening.ts";
import type { Services } from "./services.ts";
import { statusOf } from "./status.ts";
import type { Writer } from "./store-port.ts";
import type { Limits, Status } from "./types.ts";

export const IN_SIDE_CHAT = "in a side chat with the user, which sends you no report. Ask it again later.";

/** What a busy agent is doing, to follow "is". */
export function doing({ agent: { status }, caller, signal, observer }: Execution): string {
  if (signal.aborted) return "closing";
  if (observer.needsUser) return "waiting for the user to answer a dialog";
  if (!caller) return status === "queued" ? status : "opening";
  if (status === "working") return observer.progress.activity ? `working (${observer.progress.activity})` : "working";
  if (!caller.hasMail) return "waiting for its children";
  return `waiting ${caller.owned.size > 0 ? "for its children and for their" : "for"} reports to be read`;
}

/** The user's side chats go first, then the deepest tasks, which those above them are waiting for. */
const rankOf = ({ agent, isSideChat }: Execution): number => (isSideChat ? Number.MAX_SAFE_INTEGER : agent.path.length);

const isTopLead = ({ path, role }: Agent): boolean => path.length === 1 && role.allowSubagents === true;

/** The Executions of a tree: which are live, which are queued, and the limits on both. */
export class Slots {
  readonly #services: Services;
  /** In the order in which they came. */
  readonly #all = new Map<Agent, Execution>();
  readonly #live = new Set<Agent>();

  constructor(services: Services) {
    this.#services = services;
  }

  get executions(): Execution[] {
    return [...this.#all.values()];
  }

  of(agent: Agent): Execution | undefined {
    return this.#all.get(agent);
  }

  statusOf(parent: Parent): Status {
    return statusOf(parent, [...this.#live], this.#all.size - this.#live.size, this.#limits);
  }

  /** Checks and reserves in one synchronous step. */
  admit(writer: Writer, owner: Caller, agent: Agent, task: Task): Execution {
    this.#checkFree(agent);
    const cap = (owner.standing.budget ?? this.#services.budget).reached;
    if (cap) {
      const remedy = "Do the work yourself, or ask the user to raise it.";
      throw new SubagentError("COST_LIMIT", `No task can start: ${cap} has been reached. ${remedy}`);
    }
    const obstacle = this.#obstacleTo(agent);
    if (obstacle) this.#checkQueue(owner, agent, obstacle);
    else this.#live.add(agent);
    const slot = {
      writer,
      isQueued: () => !this.#live.has(agent),
      status: () => this.statusOf(agent.parent),
      release: () => this.#release(agent),
    };
    const execution = new Execution(this.#services, slot, owner, agent, task);
    this.#all.set(agent, execution);
    this.#services.changes.emit();
    return execution;
  }

  /** Call when the limits may have changed. */
  advance(): void {
    this.#fill();
    this.#services.changes.emit();
  }

  /** Gives the free slots to queued tasks. They find out at the next change. */
  #fill(): void {
    if (this.#services.handover.aborted || this.#all.size === this.#live.size) return;
    const queued = this.#queued.sort((a, b) => rankOf(b) - rankOf(a));
    for (const { agent } of queued) if (!this.#obstacleTo(agent)) this.#live.add(agent);
    // Only a reload that lowers a limit can lead to this.
    if (queued[0] && this.#wouldDeadlock()) this.#live.add(queued[0].agent);
  }

  /** Without those that were cancelled. */
  get #queued(): Execution[] {
    return this.executions.filter(({ agent, signal }) => !this.#live.has(agent) && !signal.aborted);
  }

  get #limits(): Limits {
    return this.#services.attached.config.limits;
  }

  #release(agent: Agent): void {
    this.#all.delete(agent);
    this.#live.delete(agent);
    this.#fill();
  }

  /** Why it cannot be live now, if it cannot. */
  #obstacleTo(agent: Agent): string | undefined {
    const { maxLiveAgents, maxChildrenPerAgent, maxQueuedTasks } = this.#limits;
    if (this.#live.size >= maxLiveAgents) return `All ${maxLiveAgents} slots of the tree are in use (max_live_agents).`;
    const live = [...this.#live];
    const siblings = live.filter(({ parent }) => parent === agent.parent).length;
    if (siblings >= maxChildrenPerAgent) return `You already have ${siblings} live subagents (max_children_per_agent).`;
    // If leads took every slot, there would be none for the children that they wait for.
    const forLeads = Math.max(Math.floor(maxLiveAgents * 0.75), 1);
    const isCrowded = maxQueuedTasks > 0 && isTopLead(agent) && live.filter(isTopLead).length >= forLeads;
    return isCrowded ? "The slots that are left are for the children of live agents." : undefined;
  }

  #checkFree(agent: Agent): void {
    const name = quote(agent.name);
    if (agent.isLeaving) throw new SubagentError("SUBAGENT_NOT_FOUND", `${name} is being removed. Create a new one.`);
    const execution = this.of(agent);
    if (!execution) return;
    const steer = agent.status === "working" || agent.status === "queued" ? ", or steer it with isSteer: true" : "";
    const state = execution.isSideChat ? IN_SIDE_CHAT : `${doing(execution)}. Wait for its report${steer}.`;
    throw new SubagentError("SUBAGENT_BUSY", `${name} is ${state}`, this.statusOf(agent.parent));
  }

  #checkQueue(owner: Caller, agent: Agent, obstacle: string): void {
    const { maxQueuedTasks } = this.#limits;
    const refuse = (...sentences: string[]): SubagentError =>
      new SubagentError("LIVE_AGENT_LIMIT", [obstacle, ...sentences].join(" "), this.statusOf(agent.parent));
    const remedy = "Wait for a report, or do the work yourself.";
    if (maxQueuedTasks === 0) throw refuse(remedy);
    if (this.#all.size - this.#live.size >= maxQueuedTasks)
      throw refuse(`The queue is full, with ${maxQueuedTasks} tasks (max_queued_tasks).`, remedy);
    if (this.#wouldDeadlock(owner))
      throw refuse(
        "Each is held by an agent that is waiting for a queued task, so yours would never start. Do the work yourself.",
      );
  }

  /** The queue moves as long as one live agent has no queued task below it, since that one will end by itself. */
  #wouldDeadlock(nextOwner?: Caller): boolean {
    const waiting = new Set<Agent>();
    const markAbove = ({ standing: { agent } }: Caller): void => {
      const execution = agent && !waiting.has(agent) && this.of(agent);
      if (!execution) return;
      waiting.add(agent);
      markAbove(execution.owner);
    };
    if (nextOwner) markAbove(nextOwner);
    for (const { owner } of this.#queued) markAbove(owner);
    return [...this.#live].every((agent) => waiting.has(agent));
  }
}
