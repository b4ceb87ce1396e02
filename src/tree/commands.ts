/** The only way to act on the tree. A tool call and a key press are the same command, with another caller. */
import { Agent, agentAt, descendants, type Parent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { STOP_DEADLINE_MS } from "./ending.ts";
import { callAborted, quote, rootClosing, SubagentError } from "./errors.ts";
import type { Execution } from "./execution.ts";
import type { Mounted, Task } from "./opening.ts";
import type { Period, Periods } from "./period.ts";
import type { Config, Mandate, SessionFacts } from "./ports.ts";
import type { Services } from "./services.ts";
import { doing, IN_SIDE_CHAT, type Slots } from "./slots.ts";
import { planSpawn, type Spawn } from "./spawning.ts";
import type { Mail, Role, Status } from "./types.ts";
import { type AgentView, viewOf } from "./view.ts";
import { type Wait, type WaitEnd, waitForMail } from "./waiting.ts";

/** What the commands act on. */
export interface Tree {
  services: Services;
  periods: Periods;
  slots: Slots;
  root: Caller;
  /** Aborted at shutdown. */
  closing: AbortSignal;
}

export interface Order extends Omit<Task, "birth"> {
  /** The command lasts as long as the task, and returns its mail. */
  wait?: boolean;
}

export interface AskOrder extends Order {
  /** For the user: the agent's parent hears nothing of this task. */
  isSideChat?: boolean;
  /** If the agent is at work, steer it rather than refuse. */
  orSteer?: boolean;
}

/** The answer to a task or a steer that was handed over. */
export interface HandOver extends SessionFacts {
  as: "submitted" | "steered";
  name: string;
  agentType: string;
  cwd: string;
  status: Status;
  mail?: Mail[];
}

/** Mail that a command returns, and that is therefore not delivered again. */
export interface Claimed {
  mail: Mail[];
  status: Status;
}

/** How much of the user's own words a report repeats. */
const MAX_QUOTED = 500;

/** One caller's commands. A path is the names from the caller down to the agent. */
export class Commands {
  readonly #tree: Tree;
  readonly #caller: Caller;

  constructor(tree: Tree, caller: Caller) {
    this.#tree = tree;
    this.#caller = caller;
  }

  /** What decides which tools the caller has. The root has no role. */
  get powers(): { config: Config; mandate: Mandate; role: Role | undefined } {
    const { standing } = this.#caller;
    return { config: this.#tree.services.attached.config, mandate: standing.mandate(), role: standing.agent?.role };
  }

  async create(name: string, order: Order & Spawn, signal: AbortSignal): Promise<HandOver> {
    const { role, birth } = planSpawn(order, this.#caller.delegation(), this.powers.config);
    return this.#act(signal, (period, top) => {
      if (top.children.has(name)) {
        const remedy = "Continue it with ask_subagent, or pick another name.";
        throw new SubagentError("SUBAGENT_NAME_EXISTS", `You already have a subagent named ${quote(name)}. ${remedy}`);
      }
      return this.#start(period, this.#caller, new Agent(top, name, role), { ...order, birth }, signal);
    });
  }

  ask(path: string[], order: AskOrder, signal: AbortSignal): Promise<HandOver> {
    return this.#act(signal, (period, top) => {
      const agent = agentAt(top, path);
      if (order.orSteer && agent.isLive) return this.#steer(agent, order.prompt, signal);
      return this.#start(period, order.isSideChat ? this.#caller : this.#readerOf(agent), agent, order, signal);
    });
  }

  steer(path: string[], text: string, signal: AbortSignal): Promise<HandOver> {
    return this.#act(signal, (_period, top) => this.#steer(agentAt(top, path), text, signal));
  }

  /** Stops a task and returns its mail, in place of a report. */
  stop(path: string[], remove: boolean, signal: AbortSignal): Promise<Claimed & { wasRunning: boolean }> {
    const { slots } = this.#tree;
    return this.#act(signal, async ({ writer }, top) => {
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
      return { wasRunning: execution !== undefined, mail, status: slots.statusOf(top) };
    });
  }

  /** Stops all that is live at or below a path, and leaves the reports to their parents. It needs no lock. */
  async stopAll(path: string[]): Promise<{ stopped: number; stuck: number }> {
    const top = [...this.#top.path, ...path];
    const live = this.#tree.slots.executions.filter(({ agent }) => top.every((name, at) => agent.path[at] === name));
    const stuck = await this.#cancel(live);
    return { stopped: live.length - stuck, stuck };
  }

  wait(what: Wait, signal: AbortSignal): Promise<Claimed & { end: WaitEnd }> {
    return this.#act(signal, async (_period, top) => {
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

  messageParent(message: string): void {
    const execution = this.#ownExecution;
    if (!execution) throw callAborted();
    if (execution.isSideChat)
      throw new SubagentError("DELEGATION_DISABLED", "You are talking with the user in private. Ask them instead.");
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
  async #act<T>(signal: AbortSignal, action: (period: Period, top: Parent) => Promise<T>): Promise<T> {
    const { periods, services, closing } = this.#tree;
    if (closing.aborted) throw rootClosing();
    return periods.enter(async (period) => {
      await services.takeTurn();
      if (closing.aborted) throw rootClosing();
      if (period.writer.lost) throw period.writer.lost;
      if (signal.aborted || (this.#caller.standing.agent && !this.#ownExecution)) throw callAborted();
      return action(period, this.#top);
    });
  }

  /** Who will read an agent's report: its parent, whoever gives the order. */
  #readerOf({ parent }: Agent): Caller {
    const reader = parent instanceof Agent ? this.#tree.slots.of(parent)?.caller : this.#tree.root;
    if (reader) return reader;
    const name = parent.path.join(" > ");
    const message = `${name} is not running, so nobody would read the report. Chat privately, or continue ${name}.`;
    throw new SubagentError("ABORTED", message);
  }

  /** Until it is accepted, or with `wait` until it ends, a task belongs to the command: aborting that cancels it. */
  async #start(
    { writer }: Period,
    owner: Caller,
    agent: Agent,
    order: Order & Task,
    signal: AbortSignal,
  ): Promise<HandOver> {
    const { slots, periods, services } = this.#tree;
    const execution = slots.admit(writer, owner, agent, order);
    void services.changes.until(() => execution.ended).then(periods.hold());
    this.#quoteUser(execution, "gave it this task", order.prompt);
    const cancel = (): void => void ((order.wait || !execution.caller) && execution.cancel({ by: "call" }));
    const untilEnded = async (): Promise<void> => {
      if (!(await services.changes.until(() => execution.ended, { signal }))) throw callAborted();
    };
    signal.addEventListener("abort", cancel);
    try {
      const claimed = order.wait ? execution.claimMail(untilEnded) : undefined;
      // A refusal waits for its rollback, even when the claim has already given up.
      await Promise.allSettled([execution.accepted, claimed]);
      const handOver = this.#handOver("submitted", agent, await execution.accepted);
      const mail = await claimed;
      if (mail?.length === 0 && this.#tree.closing.aborted) throw rootClosing();
      return { ...handOver, mail };
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }

  async #steer(agent: Agent, text: string, signal: AbortSignal): Promise<HandOver> {
    const execution = this.#tree.slots.of(agent);
    const name = quote(agent.name);
    const refuse = (state: string): SubagentError => new SubagentError("SUBAGENT_NOT_STEERABLE", `${name} is ${state}`);
    if (!execution) {
      const state = agent.state === "done" ? "idle" : "interrupted";
      throw refuse(`${state}. Call ask_subagent without isSteer to give it a task.`);
    }
    if (execution.isSideChat && !this.#caller.standing.isUser) throw refuse(IN_SIDE_CHAT);
    const result = await execution.steer(text, signal);
    if (!result) throw refuse(`${doing(execution)}. Wait for its report.`);
    if (result.is === "not-streaming")
      throw refuse("not streaming at this moment. Steer again shortly, or wait for its report.");
    if (result.is !== "queued") {
      const reason = result.is === "refused" ? result.reason : "An extension's input hook consumed the steer.";
      const message = `${reason} ${name} carries on with its task; reword the steer or wait for its report.`;
      throw new SubagentError("STEER_NOT_QUEUED", message);
    }
    this.#quoteUser(execution, "wrote to it during this task", text);
    return this.#handOver("steered", agent, await execution.accepted);
  }

  /** Resolves to how many have still not ended at the deadline. */
  async #cancel(executions: Execution[], signal?: AbortSignal): Promise<number> {
    const live = (): number => executions.filter(({ ended }) => !ended).length;
    for (const execution of executions) execution.cancel({ by: this.#caller.standing.isUser ? "user" : "parent" });
    await this.#tree.services.changes.until(() => live() === 0, { signal, timeoutMs: STOP_DEADLINE_MS });
    return live();
  }

  /** A parent cannot make sense of a report without knowing what the user told the agent. */
  #quoteUser(execution: Execution, did: string, text: string): void {
    if (this.#caller.standing.isUser) execution.addNote(`The user ${did}: ${quote(text.slice(0, MAX_QUOTED))}`);
  }

  #handOver(as: HandOver["as"], { name, role, parent }: Agent, { cwd, session }: Mounted): HandOver {
    return { as, name, agentType: role.id, cwd, ...session.facts, status: this.#tree.slots.statusOf(parent) };
  }
}
