/** The only way to act on the tree. A tool call and a key press are the same command, with another caller. */

import { callAborted, quote, rootClosing, SubagentError } from "../model/errors.ts";
import { Agent, agentAt, descendants, type Parent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { type Continued, type ContinueOrder, Continuing } from "./continuing.ts";
import { STOP_DEADLINE_MS } from "./ending.ts";
import type { Execution } from "./execution.ts";
import type { Diff, LandingRequest, Merge } from "./git-port.ts";
import { type HandOver, type Order, startTask, steerTask } from "./handing-over.ts";
import { asLandingFailure, landingRequest, refuseIfLive, type Whose } from "./landing.ts";
import { refuseWhilePlanning } from "./mandate.ts";
import type { Config, Mandate } from "./ports.ts";
import { IN_SIDE_CHAT } from "./slots.ts";
import { planSpawn, type Spawn } from "./spawning.ts";
import type { Writer } from "./store-port.ts";
import { changeModel, type ModelChange, type Tree } from "./tree.ts";
import type { Mail, ModelChoice, Role, Status } from "./types.ts";
import { type AgentView, viewOf } from "./view.ts";
import { type Wait, type WaitEnd, waitForMail } from "./waiting.ts";

interface AskOrder extends Order {
  /** If the agent is at work, steer it rather than refuse. */
  orSteer?: boolean;
}

/** Mail that a command returns, and that is therefore not delivered again. */
export interface Claimed {
  mail: Mail[];
  status: Status;
}

export interface Stopped extends Claimed {
  wasRunning: boolean;
  /** On the branches of an agent that was removed. */
  notes: string[];
}

/** One caller's commands. A path is the names from the caller down to the agent. */
export class Commands {
  readonly #tree: Tree;
  readonly #caller: Caller;

  constructor(tree: Tree, caller: Caller) {
    this.#tree = tree;
    this.#caller = caller;
  }

  /** What decides which tools the caller has. The root has no role. */
  get powers(): { config: Config; mandate: Mandate; role: Role | undefined; switchedOff: string[] } {
    const { mandate, agent, switchedOff = [] } = this.#caller.standing;
    return { config: this.#tree.services.attached.config, mandate: mandate(), role: agent?.role, switchedOff };
  }

  async create(name: string, order: Order & Spawn, signal: AbortSignal): Promise<HandOver> {
    const { role, birth } = planSpawn(order, this.#caller.delegation(), this.powers.config);
    return this.#act(signal, (writer, top) => {
      if (top.children.has(name)) {
        const remedy = "Continue it with ask_subagent, or pick another name.";
        throw new SubagentError("SUBAGENT_NAME_EXISTS", `You already have a subagent named ${quote(name)}. ${remedy}`);
      }
      const agent = new Agent(top, name, role);
      return startTask(this.#tree, this.#caller, writer, agent, { ...order, birth }, signal);
    });
  }

  ask(path: string[], order: AskOrder, signal: AbortSignal): Promise<HandOver> {
    return this.#act(signal, (writer, top) => {
      const agent = agentAt(top, path);
      if (order.orSteer && agent.isLive) return steerTask(this.#tree, this.#caller, agent, order.prompt, signal);
      return startTask(this.#tree, this.#caller, writer, agent, order, signal);
    });
  }

  steer(path: string[], text: string, signal: AbortSignal, choice?: ModelChoice): Promise<HandOver> {
    return this.#act(signal, async (writer, top) => {
      const agent = agentAt(top, path);
      const execution = this.#tree.slots.of(agent);
      if (!this.#caller.standing.isUser) refuseWhilePlanning(agent, this.powers.config);
      if (choice && execution && !execution.isSideChat) await changeModel(this.#tree, writer, agent, choice);
      return steerTask(this.#tree, this.#caller, agent, text, signal);
    });
  }

  changeModel(path: string[], choice: ModelChoice, signal: AbortSignal): Promise<ModelChange> {
    return this.#act(signal, (writer, top) => changeModel(this.#tree, writer, agentAt(top, path), choice));
  }

  continue(order: ContinueOrder, signal: AbortSignal): Promise<Continued[]> {
    return this.#act(signal, (writer, top) => new Continuing(this.#tree, writer, order).run(top));
  }

  /** Stops a task and returns its mail, in place of a report. */
  stop(path: string[], remove: boolean, signal: AbortSignal): Promise<Stopped> {
    const { slots, services } = this.#tree;
    return this.#act(signal, async (writer, top) => {
      const agent = agentAt(top, path);
      const execution = slots.of(agent);
      if (execution?.isSideChat)
        throw new SubagentError("SUBAGENT_BUSY", `${quote(agent.name)} is ${IN_SIDE_CHAT}`, slots.statusOf(top));
      const work = async (): Promise<void> => {
        if (execution && (await this.#cancel([execution], signal)) > 0) {
          const message = `${quote(agent.name)} has not stopped yet. It will report when it has.`;
          throw signal.aborted ? callAborted() : new SubagentError("SUBAGENT_BUSY", message);
        }
        // An abort from here on is too late: the command must say what it did.
        if (remove) await agent.remove(writer);
      };
      const mail = execution ? await execution.claimMail(work) : await work().then(() => []);
      const notes = remove ? await services.leftovers.notesOnRemoval(agent) : [];
      return { wasRunning: execution !== undefined, mail, notes, status: slots.statusOf(top) };
    });
  }

  /** Stops all that is live at or below a path, and leaves the reports to their parents. It needs no lock. */
  async stopAll(path: string[], reason?: string): Promise<{ stopped: number; stuck: number }> {
    const top = [...this.#top.path, ...path];
    const live = this.#tree.slots.executions.filter(({ agent }) => top.every((name, at) => agent.path[at] === name));
    const stuck = await this.#cancel(live, undefined, reason);
    return { stopped: live.length - stuck, stuck };
  }

  wait(what: Wait, signal: AbortSignal): Promise<Claimed & { end: WaitEnd }> {
    return this.#act(signal, async (_writer, top) => {
      for (const name of what.names ?? []) agentAt(top, [name]);
      const waited = await waitForMail(this.#tree.services, this.#caller, what, signal);
      return { ...waited, status: this.#tree.slots.statusOf(top) };
    });
  }

  /** The caller's subtree, or one agent's, with paths that start below the caller. It needs no lock. */
  async list(path: string[]): Promise<AgentView[]> {
    const { periods, slots, services } = this.#tree;
    await periods.peek();
    const top = this.#top;
    const named = path.length > 0 ? agentAt(top, path) : undefined;
    return (named ? [named, ...descendants(named)] : descendants(top)).map((agent) => ({
      ...viewOf(agent, slots.of(agent), services),
      path: agent.path.slice(top.path.length),
    }));
  }

  /** What merging would bring. It needs no lock, and the agent may be at work. */
  async diff(whose: Whose, signal: AbortSignal): Promise<Diff> {
    const { services } = this.#tree;
    const request = landingRequest(services, this.#top, this.#caller.standing, whose);
    return services.worktrees.diff(request, signal).catch(asLandingFailure);
  }

  /** Into the caller's own worktree if it has one, and otherwise into the user's checkout. */
  merge(whose: Whose, signal: AbortSignal): Promise<Merge> {
    return this.#land(whose, signal, (request, stop) => this.#tree.services.worktrees.merge(request, stop));
  }

  /** Resolves to what the user is told. */
  discard(whose: Whose, signal: AbortSignal): Promise<string> {
    return this.#land(whose, signal, (request, stop) => this.#tree.services.worktrees.discard(request, stop));
  }

  messageParent(message: string): void {
    const execution = this.#ownExecution;
    if (!execution) throw callAborted();
    if (execution.isSideChat)
      throw new SubagentError("DELEGATION_DISABLED", "You are talking with the user in private. Ask them instead.");
    if (this.powers.config.isDetached && execution.owner === this.#tree.root) {
      const remedy = "Put your question in your final reply, and meanwhile do what you can.";
      throw new SubagentError("DELEGATION_DISABLED", `Your parent's session is closed. ${remedy}`);
    }
    execution.askParent(message);
  }

  get #top(): Parent {
    return this.#caller.standing.agent ?? this.#tree.periods.tree;
  }

  /** Undefined for the root and the user, and for an agent whose task is not, or no longer, under way. */
  get #ownExecution(): Execution | undefined {
    const { agent } = this.#caller.standing;
    const execution = agent && this.#tree.slots.of(agent);
    return execution?.caller === this.#caller ? execution : undefined;
  }

  /** Runs an action under the lock, if the caller may still act once it has it. */
  async #act<T>(signal: AbortSignal, action: (writer: Writer, top: Parent) => Promise<T>): Promise<T> {
    const { periods, services, closing } = this.#tree;
    if (closing.aborted) throw rootClosing();
    return periods.enter(async (writer) => {
      await services.takeTurn();
      if (closing.aborted) throw rootClosing();
      if (writer.lost) throw writer.lost;
      if (signal.aborted || (this.#caller.standing.agent && !this.#ownExecution)) throw callAborted();
      return action(writer, this.#top);
    });
  }

  #land<T>(
    whose: Whose,
    signal: AbortSignal,
    work: (request: LandingRequest, stop: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { services, closing } = this.#tree;
    return this.#act(signal, async (_writer, top) => {
      refuseIfLive(top, whose);
      const request = landingRequest(services, top, this.#caller.standing, whose);
      try {
        return await work(request, AbortSignal.any([signal, closing])).catch(asLandingFailure);
      } finally {
        await services.leftovers.refresh([request.branch]);
        services.changes.emit();
      }
    });
  }

  /** Resolves to how many have still not ended at the deadline. */
  async #cancel(executions: Execution[], signal?: AbortSignal, reason?: string): Promise<number> {
    const live = (): number => executions.filter(({ ended }) => !ended).length;
    for (const execution of executions)
      execution.cancel({ by: this.#caller.standing.isUser ? "user" : "parent", reason });
    await this.#tree.services.changes.until(() => live() === 0, { signal, timeoutMs: STOP_DEADLINE_MS });
    return live();
  }
}
