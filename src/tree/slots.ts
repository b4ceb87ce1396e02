import type { Agent, Parent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { quote, SubagentError } from "./errors.ts";
import { Execution } from "./execution.ts";
import type { Task } from "./opening.ts";
import type { Writer } from "./ports.ts";
import type { Services } from "./services.ts";
import { statusOf } from "./status.ts";
import type { Status } from "./types.ts";

export const IN_SIDE_CHAT = "in a side chat with the user, which sends you no report. Ask it again later.";

/** What a busy agent is doing, to follow "is". */
export function doing({ agent: { status }, caller, signal, snapshot }: Execution): string {
  if (signal.aborted) return "closing";
  if (snapshot.needsUser) return "waiting for the user to answer a dialog";
  if (!caller) return "opening";
  if (status === "working") return snapshot.activity ? `working (${snapshot.activity})` : "working";
  if (!caller.hasMail) return "waiting for its children";
  return `waiting ${caller.owned.size > 0 ? "for its children and for their" : "for"} reports to be read`;
}

/** The live Executions of a tree, and the limits on them. */
export class Slots {
  readonly #services: Services;
  readonly #taken = new Map<Agent, Execution>();

  constructor(services: Services) {
    this.#services = services;
  }

  get executions(): Execution[] {
    return [...this.#taken.values()];
  }

  of(agent: Agent): Execution | undefined {
    return this.#taken.get(agent);
  }

  statusOf(parent: Parent): Status {
    return statusOf(parent, [...this.#taken.keys()], this.#services.attached.config.limits);
  }

  /** Checks and reserves in one synchronous step. Nothing is ever queued. */
  admit(writer: Writer, owner: Caller, agent: Agent, task: Task): Execution {
    this.#check(agent);
    const slot = { writer, status: () => this.statusOf(agent.parent), release: () => this.#taken.delete(agent) };
    const execution = new Execution(this.#services, slot, owner, agent, task);
    this.#taken.set(agent, execution);
    this.#services.changes.emit();
    return execution;
  }

  #check(agent: Agent): void {
    const { maxLiveAgents, maxChildrenPerAgent } = this.#services.attached.config.limits;
    const name = quote(agent.name);
    const refuse = (code: "SUBAGENT_BUSY" | "LIVE_AGENT_LIMIT", message: string): SubagentError =>
      new SubagentError(code, message, this.statusOf(agent.parent));

    if (agent.isLeaving) throw new SubagentError("SUBAGENT_NOT_FOUND", `${name} is being removed. Create a new one.`);
    const execution = this.of(agent);
    if (execution?.isSideChat) throw refuse("SUBAGENT_BUSY", `${name} is ${IN_SIDE_CHAT}`);
    if (execution) {
      const steer = agent.status === "working" ? ", or steer it with isSteer: true" : "";
      throw refuse("SUBAGENT_BUSY", `${name} is ${doing(execution)}. Wait for its report${steer}.`);
    }
    if (this.#taken.size >= maxLiveAgents) {
      const message = `All ${maxLiveAgents} slots of the tree are in use (max_live_agents).`;
      throw refuse("LIVE_AGENT_LIMIT", `${message} Wait for a report, or do the work yourself.`);
    }
    const siblings = [...agent.parent.children.values()].filter(({ isLive }) => isLive);
    if (siblings.length >= maxChildrenPerAgent) {
      const message = `You already have ${siblings.length} live subagents (max_children_per_agent).`;
      throw refuse("LIVE_AGENT_LIMIT", `${message} Wait for a report.`);
    }
  }
}
