import { ADVICE, quote, rootClosing, SubagentError } from "../model/errors.ts";
import type { Settings } from "../model/settings.ts";
import type { AgentState, Status } from "../model/status.ts";
import type { PastTask } from "../model/task.ts";
import { Agent, type Parent } from "./agent.ts";
import type { Periods } from "./period.ts";
import type { Writer } from "./store-port.ts";
import { type Caller, Execution, type Services, type Task } from "./task/execution.ts";
import { live } from "./task/lifecycle.ts";

/** What the commands act on. */
export interface Tree {
  services: Services;
  periods: Periods;
  slots: Slots;
  root: Caller;
}

/** A status is stored with every result and report, so it must not grow with the finished or queued agents. */
const MAX_LISTED_AT_REST = 50;

export const IN_SIDE_CHAT = "in a side chat with the user, which sends you no report. Ask it again later.";

/** What a busy agent is doing, worded to complete "NAME is …". */
export function doing({
  agent: { status },
  caller,
  signal,
  progress,
  openDialogs,
  isOpen,
  waitsFor,
  heldFor,
}: Execution): string {
  if (signal.aborted) return "closing";
  if (openDialogs > 0) return "waiting for the user to answer a dialog";
  if (waitsFor && status === "queued") return `queued until ${quote(waitsFor.name)} completes`;
  if (!isOpen) return status === "queued" ? status : "opening";
  if (heldFor) return heldFor;
  if (status === "working") return progress.activity ? `working (${progress.activity})` : "working";
  if (!caller.ledger.hasMail) return "waiting for its children";
  return `waiting ${caller.owned.size > 0 ? "for its children and for their" : "for"} reports to be read`;
}

/** The user's side chats go first, then the deepest tasks, which those above them are waiting for. */
const rankOf = ({ agent, isSideChat }: Execution): number => (isSideChat ? Number.MAX_SAFE_INTEGER : agent.path.length);

const isTopLead = ({ path, role }: Agent): boolean => path.length === 1 && role.allowSubagents === true;

/** One parent's direct children and the tree's live agents, at one instant, without merely reserved names. */
export function delegationStatus(parent: Parent, live: Agent[], queued: number, maxLiveAgents: number): Status {
  const all = [...parent.children.values()].filter(({ status }) => status !== "reserved");
  // A task that was given its slot in this very step has not yet left the queue.
  const stateOf = (agent: Agent): AgentState => (live.includes(agent) ? "running" : agent.state);
  const omitted = new Set(all.filter((agent) => stateOf(agent) !== "running").slice(0, -MAX_LISTED_AT_REST));
  const listed = all
    .filter((agent) => !omitted.has(agent))
    .map((agent) => ({ name: agent.name, agentType: agent.role.id, state: stateOf(agent) }));
  const active = listed.filter(({ state }) => state === "running").map(({ name, agentType }) => ({ name, agentType }));
  return {
    delegation: {
      activeDirectSubagents: active,
      activeDirectSubagentCount: active.length,
      directSubagents: listed,
      directSubagentCount: all.length,
      omittedCount: omitted.size,
      liveAgents: live.length,
      maxLiveAgents,
      ...(queued > 0 && { queuedTasks: queued }),
    },
    opening: live.filter(({ status }) => status === "reserved" || status === "queued" || status === "opening").length,
  };
}

/** The Executions of a tree: which are live, which are queued, and the limits on both. */
export class Slots {
  readonly #services: Services;
  readonly #periods: Periods;
  readonly #root: Caller;
  /** Live and queued, in order of admission. */
  readonly #all = new Map<Agent, Execution>();
  readonly #live = new Set<Agent>();

  constructor(services: Services, periods: Periods, root: Caller) {
    this.#services = services;
    this.#periods = periods;
    this.#root = root;
  }

  /** How many agents have a task, queued ones included. */
  get count(): number {
    return this.#all.size;
  }

  get executions(): Execution[] {
    return [...this.#all.values()];
  }

  of(agent: Agent): Execution | undefined {
    return this.#all.get(agent);
  }

  /** Who will read an agent's report: its parent, whoever gives the order. */
  readerOf({ parent }: Agent): Caller {
    if (!(parent instanceof Agent)) return this.#root;
    const execution = this.of(parent);
    if (execution?.isOpen) return execution.caller;
    const name = parent.path.join(" > ");
    const message = `${name} is not running, so nobody would read the report. Chat privately, or continue ${name}.`;
    throw new SubagentError("ABORTED", message);
  }

  statusOf(parent: Parent): Status {
    return delegationStatus(parent, [...this.#live], this.#all.size - this.#live.size, this.#settings.max_live_agents);
  }

  /** Checks and reserves in one synchronous step, and keeps the period open until the task has ended. */
  admit(writer: Writer, owner: Caller, agent: Agent, task: Task): Execution {
    if (!this.#services.lifetime.takesCommands) throw rootClosing();
    if (writer.lost) throw writer.lost;
    this.#checkFree(agent);
    const cap = owner.budget.reached;
    if (cap) throw new SubagentError("COST_LIMIT", `No task can start: ${cap} has been reached. ${ADVICE.raiseCap}`);
    const obstacle = this.#obstacleTo(agent);
    if (obstacle) this.#checkQueue(owner, agent, obstacle);

    const execution = new Execution(this.#services, writer, owner, agent, task);
    this.#all.set(agent, execution);
    if (!obstacle) this.#give(execution);
    void live(execution, {
      isQueued: () => !this.#live.has(agent),
      release: (ended) => this.#release(agent, ended),
    }).then(this.#periods.hold());
    this.#services.changes.emit();
    return execution;
  }

  /** Call when the limits may have changed. */
  advance(): void {
    this.#fill();
    this.#services.changes.emit();
  }

  #give({ agent, slot }: Execution): void {
    this.#live.add(agent);
    slot.resolve();
  }

  /** Gives the free slots to queued tasks. */
  #fill(): void {
    if (!this.#services.lifetime.startsTurns || this.#all.size === this.#live.size) return;
    const queued = this.#queued.sort((a, b) => rankOf(b) - rankOf(a));
    for (const execution of queued) if (!this.#obstacleTo(execution.agent)) this.#give(execution);
    // Only a reload that lowers a limit can lead to this.
    const next = queued.find(({ waitsFor }) => !waitsFor);
    if (next && this.#wouldDeadlock()) this.#give(next);
  }

  /** Leaves out cancelled tasks. */
  get #queued(): Execution[] {
    return this.executions.filter(
      ({ agent, signal, calledOff }) => !this.#live.has(agent) && !signal.aborted && !calledOff,
    );
  }

  get #settings(): Settings {
    return this.#services.attached.config.settings;
  }

  #release(agent: Agent, ended: PastTask | undefined): void {
    const outcome = ended?.isSideChat ? undefined : ended?.ending?.outcome;
    const dependents = outcome && outcome !== "completed" ? this.#queued.filter((it) => it.agent.base === agent) : [];
    for (const execution of dependents) {
      execution.calledOff = `It was not started, because ${quote(agent.name)}, which it builds on, ended as ${outcome}.`;
      execution.slot.resolve();
    }
    this.#all.delete(agent);
    this.#live.delete(agent);
    this.#fill();
  }

  /** Why it cannot be live now, if it cannot. */
  #obstacleTo(agent: Agent): string | undefined {
    const { max_live_agents: maxLiveAgents, max_children_per_agent: maxChildren = maxLiveAgents } = this.#settings;
    const { max_queued_tasks: maxQueuedTasks } = this.#settings;
    if (agent.base?.isLive) return `${quote(agent.base.name)}, which it builds on, is still at work.`;
    if (this.#live.size >= maxLiveAgents) return `All ${maxLiveAgents} slots of the tree are in use (max_live_agents).`;
    const live = [...this.#live];
    const siblings = live.filter(({ parent }) => parent === agent.parent).length;
    if (siblings >= maxChildren) return `You already have ${siblings} live subagents (max_children_per_agent).`;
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
    const advice =
      agent.status === "working" || agent.status === "queued" ? ADVICE.waitOrSteer : "Wait for its report.";
    const state = execution.isSideChat ? IN_SIDE_CHAT : `${doing(execution)}. ${advice}`;
    throw new SubagentError("SUBAGENT_BUSY", `${name} is ${state}`, this.statusOf(agent.parent));
  }

  #checkQueue(owner: Caller, agent: Agent, obstacle: string): void {
    const { max_queued_tasks: maxQueuedTasks } = this.#settings;
    const refuse = (...sentences: string[]): SubagentError =>
      new SubagentError("LIVE_AGENT_LIMIT", [obstacle, ...sentences].join(" "), this.statusOf(agent.parent));
    if (maxQueuedTasks === 0) throw refuse(ADVICE.waitOrDoIt);
    if (this.#all.size - this.#live.size >= maxQueuedTasks)
      throw refuse(`The queue is full, with ${maxQueuedTasks} tasks (max_queued_tasks).`, ADVICE.waitOrDoIt);
    if (this.#wouldDeadlock(owner))
      throw refuse(
        "Each is held by an agent that is waiting for a queued task, so yours would never start.",
        ADVICE.doItYourself,
      );
  }

  /** The queue moves as long as one live agent has no queued task below it, since that one will end by itself. */
  #wouldDeadlock(nextOwner?: Caller): boolean {
    const waiting = new Set<Agent>();
    for (const owner of new Set([nextOwner, ...this.#queued.map(({ owner }) => owner)]))
      for (const { agent } of owner?.execution?.chain ?? []) waiting.add(agent);
    return [...this.#live].every((agent) => waiting.has(agent));
  }
}
