/** The only way to act on the tree. A tool call and a key press are the same command, with another caller. */

import type { ModelChoice, ModelRef } from "../model/agent.ts";
import { ADVICE, callAborted, messageOf, quote, rootClosing, SubagentError } from "../model/errors.ts";
import type { Mail } from "../model/mail.ts";
import type { Status } from "../model/status.ts";
import { Agent, agentAt, descendants, type Parent } from "./agent.ts";
import { type Continued, type ContinueOrder, Continuing } from "./continue.ts";
import type { Diff, LandingRequest, Merge, MergeOrder } from "./git-port.ts";
import type { Config } from "./ports.ts";
import type { Session, SessionFacts } from "./session-port.ts";
import { doing, IN_SIDE_CHAT, type Slots, type Tree } from "./slots.ts";
import { baseFor, planSpawn, refuseWhilePlanning, type Spawn } from "./spawning.ts";
import type { Writer } from "./store-port.ts";
import { type Caller, type Execution, type Services, STOP_DEADLINE_MS, type Task } from "./task/execution.ts";
import { steer } from "./task/run.ts";
import { type AgentView, viewOf } from "./view.ts";

export interface Order extends Pick<Task, "prompt" | "timeoutMs" | "outputSchema" | "maxCost" | "choice" | "batch"> {
  /** The command lasts as long as the task, and returns its mail. */
  wait?: boolean;
  /** A message for the caller ends that wait, and the task goes on. */
  endsOnMessage?: boolean;
  /** For the user's ask: the agent's parent hears nothing of this task. */
  isSideChat?: boolean;
  /** For an ask: if the agent is at work, steer it rather than refuse. */
  orSteer?: boolean;
}

/** The answer to a task or a steer that was handed over. */
export interface HandOver extends Partial<SessionFacts> {
  as: "submitted" | "queued" | "steered";
  isTyped: boolean;
  /** Its last task had a schema, and this one has none. */
  lostSchema: boolean;
  /** Says that its cost cap cannot work, or that its model could not be changed after all. */
  warning?: string;
  /** The agent that it builds on, if its task is queued until that one completes. */
  waitsFor?: string;
  name: string;
  agentType: string;
  cwd: string;
  status: Status;
  mail?: Mail[];
  /** A message ended the wait, so `mail` has no report. */
  isStillAtWork?: boolean;
  /** Its model's name, if that is not the root's. */
  otherModel?: string;
}

/** Mail that a command returns, and that is therefore not delivered again. */
export interface Claimed {
  mail: Mail[];
  status: Status;
}

export interface Stopped extends Claimed {
  wasRunning: boolean;
  /** Notes on the branches that a removed agent left. */
  notes: string[];
}

export type WaitEnd = "reports" | "question" | "message" | "timeout" | "nothing";

/** An agent, by the names from the caller down to it, or a branch that no agent of this tree has. */
export type Whose = string[] | { stray: string };

/** How much of the user's own words a report repeats. */
const MAX_QUOTED = 500;

function asLandingFailure(error: unknown): never {
  throw error instanceof SubagentError ? error : new SubagentError("MERGE_FAILED", `${messageOf(error)}.`);
}

/** One caller's commands. A path is the names from the caller down to the agent. */
export class Commands {
  readonly caller: Caller;
  readonly #tree: Tree;
  readonly #slots: Slots;
  readonly #services: Services;

  constructor(tree: Tree, caller: Caller) {
    this.caller = caller;
    this.#tree = tree;
    this.#slots = tree.slots;
    this.#services = tree.services;
  }

  get config(): Config {
    return this.#services.attached.config;
  }

  async create(name: string, order: Order & Spawn, signal: AbortSignal): Promise<HandOver> {
    const { role, birth } = planSpawn(order, this.caller.delegation, this.config);
    return this.#act(signal, (writer, top) => {
      if (top.children.has(name)) {
        throw new SubagentError(
          "SUBAGENT_NAME_EXISTS",
          `You already have a subagent named ${quote(name)}. ${ADVICE.askOrRename}`,
        );
      }
      const agent = new Agent(top, name, role);
      agent.plannedBase = order.base ? baseFor(top, name, order.base) : undefined;
      return this.#start(writer, agent, { ...order, birth }, signal);
    });
  }

  ask(path: string[], order: Order, signal: AbortSignal): Promise<HandOver> {
    return this.#act(signal, (writer, top) => {
      const agent = agentAt(top, path);
      if (order.orSteer && agent.isLive) return this.#steer(agent, order.prompt, signal);
      return this.#start(writer, agent, order, signal);
    });
  }

  steer(path: string[], text: string, signal: AbortSignal, choice?: ModelChoice): Promise<HandOver> {
    return this.#act(signal, async (writer, top) => {
      const agent = agentAt(top, path);
      if (!this.caller.isUser) refuseWhilePlanning(agent, this.config);
      // The steer or the model may be refused, so check the model first and change it once the steer is queued.
      const change = choice && agent.isLive ? await this.#checkModel(writer, agent, choice) : undefined;
      const steered = await this.#steer(agent, text, signal);
      if (!change) return steered;
      return change().then(
        () => ({ ...steered, ...this.#slots.of(agent)?.facts }),
        (error: unknown) => ({ ...steered, warning: `Its model was not changed: ${messageOf(error)}` }),
      );
    });
  }

  /** Resolves to the model that a live agent has now. One at rest changes when it next starts. */
  changeModel(path: string[], choice: ModelChoice, signal: AbortSignal): Promise<ModelRef | undefined> {
    return this.#act(signal, async (writer, top) => (await this.#checkModel(writer, agentAt(top, path), choice))());
  }

  continue(order: ContinueOrder, signal: AbortSignal): Promise<Continued[]> {
    return this.#act(signal, async (writer, top) => {
      if (order.choice) await this.#services.attached.checkModels(order.choice, [], true);
      const woken = order.by === "user" ? await this.#endPauses(writer, top, order) : [];
      return [...woken, ...(await new Continuing(this.#tree, writer, order).run(top))];
    });
  }

  /** Stops a task and returns its mail, in place of a report. */
  stop(path: string[], remove: boolean, signal: AbortSignal): Promise<Stopped> {
    const slots = this.#slots;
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
      const notes = remove ? await this.#services.branches.notesOnRemoval(agent) : [];
      return { wasRunning: execution !== undefined, mail, notes, status: slots.statusOf(top) };
    });
  }

  /** Stops all that is live at or below a path, and leaves the reports to their parents. It needs no lock. */
  async stopAll(path: string[], reason?: string): Promise<{ stopped: number; stuck: number }> {
    const top = [...this.#top.path, ...path];
    const live = this.#slots.executions.filter(({ agent }) => top.every((name, at) => agent.path[at] === name));
    const stuck = await this.#cancel(live, undefined, reason);
    return { stopped: live.length - stuck, stuck };
  }

  /** Waits for the children's mail and returns it. Mail that is not returned stays in the ledger. */
  wait(
    { names, until, timeoutMs }: { names?: string[]; until: "any" | "all"; timeoutMs?: number },
    signal: AbortSignal,
  ): Promise<Claimed & { end: WaitEnd }> {
    const { clock, changes } = this.#services;
    const { ledger, owned } = this.caller;
    const named = (name: string): boolean => names?.includes(name) ?? true;
    const wanted = (mail: Mail): boolean => mail.kind === "question" || named(mail.name);
    const endOf = (): WaitEnd | undefined => {
      const ready = ledger.waiting.filter(wanted);
      const pending = [...owned].some(({ agent, isClaimed }) => !isClaimed && named(agent.name));
      if (ready.some(({ kind }) => kind === "question")) return "question";
      if (ready.length > 0 && (until === "any" || !pending)) return "reports";
      if (!pending) return "nothing";
      return this.caller.hasQueuedSteer ? "message" : undefined;
    };
    return this.#act(signal, async (_writer, top) => {
      for (const name of names ?? []) agentAt(top, [name]);
      const expiry = new AbortController();
      const cancelTimer = timeoutMs === undefined ? undefined : clock.after(timeoutMs, () => expiry.abort());
      const patience = AbortSignal.any([signal, expiry.signal]);
      // Another wait of the same turn may take the mail first, so the end is judged again at the instant of taking.
      while (!endOf() && !patience.aborted) await changes.until(() => endOf() !== undefined, { signal: patience });
      cancelTimer?.();
      if (signal.aborted) throw callAborted();
      const end = (!expiry.signal.aborted && endOf()) || "timeout";
      const mail = end === "reports" || end === "question" ? ledger.take(wanted) : [];
      changes.emit();
      return { end, mail, status: this.#slots.statusOf(top) };
    });
  }

  /** The caller's subtree, or one agent's, with paths that start below the caller. It needs no lock. */
  async list(path: string[]): Promise<AgentView[]> {
    await this.#tree.periods.peek();
    const top = this.#top;
    const named = path.length > 0 ? agentAt(top, path) : undefined;
    return (named ? [named, ...descendants(named)] : descendants(top)).map((agent) => ({
      ...viewOf(agent, this.#slots.of(agent), this.#services),
      path: agent.path.slice(top.path.length),
    }));
  }

  /** What merging would bring. It needs no lock, and the agent may be at work. */
  async diff(whose: Whose, signal: AbortSignal): Promise<Diff> {
    return this.#services.worktrees.diff(this.#landingRequest(whose), signal).catch(asLandingFailure);
  }

  /** Into the caller's own worktree if it has one, and otherwise into the user's checkout. */
  merge(whose: Whose, order: MergeOrder, signal: AbortSignal): Promise<Merge> {
    return this.#land(whose, signal, (request, stop) => this.#services.worktrees.merge({ ...request, ...order }, stop));
  }

  /** Resolves to what the user is told. */
  discard(whose: Whose, signal: AbortSignal): Promise<string> {
    return this.#land(whose, signal, (request, stop) => this.#services.worktrees.discard(request, stop));
  }

  /** Sends the caller's parent a message in mid-task. */
  messageParent(message: string): void {
    const { execution } = this.caller;
    if (!execution?.isOpen) throw callAborted();
    if (execution.isSideChat)
      throw new SubagentError("DELEGATION_DISABLED", "You are talking with the user in private. Ask them instead.");
    if (this.config.isDetached && execution.owner === this.#tree.root) {
      const remedy = "Put your question in your final reply, and meanwhile do what you can.";
      throw new SubagentError("DELEGATION_DISABLED", `Your parent's session is closed. ${remedy}`);
    }
    const { name, role, record } = execution.agent;
    execution.hasAsked = true;
    execution.post({ kind: "question", name, agentType: role.id, message, sessionFile: record?.sessionFile });
    this.#services.changes.emit();
  }

  get #top(): Parent {
    return this.caller.execution?.agent ?? this.#tree.periods.tree;
  }

  /** Runs an action under the lock, if the caller may still act once it has it. */
  async #act<T>(signal: AbortSignal, action: (writer: Writer, top: Parent) => Promise<T>): Promise<T> {
    const { lifetime, takeTurn } = this.#services;
    if (!lifetime.takesCommands) throw rootClosing();
    return this.#tree.periods.enter(async (writer) => {
      await takeTurn();
      if (!lifetime.takesCommands) throw rootClosing();
      if (writer.lost) throw writer.lost;
      if (signal.aborted || this.caller.execution?.isOpen === false) throw callAborted();
      return action(writer, this.#top);
    });
  }

  /** Until it is accepted, or with `wait` until it ends, a task belongs to the command: aborting that cancels it. */
  async #start(writer: Writer, agent: Agent, order: Order & Task, signal: AbortSignal): Promise<HandOver> {
    const owner = order.isSideChat ? this.caller : this.#slots.readerOf(agent);
    const execution = this.#slots.admit(writer, owner, agent, order);
    this.#quoteUser(execution, "gave it this task", order.prompt);
    const cancel = (): void => {
      if (execution.enrolled && !order.wait) return;
      const leaving = execution.enrolled && this.#isLeaving();
      if (leaving) void leaving.then((hasLeft) => hasLeft || execution.cancel({ by: "call" }));
      else execution.cancel({ by: "call" });
    };
    const hasMessage = (): boolean =>
      order.endsOnMessage === true && !!execution.enrolled && this.caller.hasQueuedSteer;
    let isStillAtWork = false;
    const untilEnded = async (): Promise<void> => {
      if (!(await this.#services.changes.until(() => execution.hasEnded || hasMessage(), { signal })))
        throw callAborted();
      isStillAtWork = !execution.hasEnded;
    };
    signal.addEventListener("abort", cancel);
    try {
      const claimed = order.wait ? execution.claimMail(untilEnded) : undefined;
      // Wait for both: a refusal comes only after its rollback, which may be later than an aborted claim.
      await Promise.allSettled([execution.acceptance.promise, claimed]);
      const handOver = await this.#handOverOf(execution);
      const mail = await claimed;
      if (mail?.length === 0 && !this.#services.lifetime.takesCommands) throw rootClosing();
      return { ...handOver, mail, isStillAtWork: isStillAtWork && !mail?.some(({ kind }) => kind === "report") };
    } finally {
      signal.removeEventListener("abort", cancel);
    }
  }

  /**
   * Pi aborts the root's calls before a switch or a quit, and their tasks may outlive that. Resolves to whether a
   * switch or a quit followed this abort. Returns undefined if none that keeps the task can follow.
   */
  #isLeaving(): Promise<boolean> | undefined {
    const { attached, changes, lifetime } = this.#services;
    const timeoutMs = this.caller === this.#tree.root && attached.own?.leavesWithinMs();
    return timeoutMs ? changes.until(() => !lifetime.startsTurns || !attached.own, { timeoutMs }) : undefined;
  }

  async #steer(agent: Agent, text: string, signal: AbortSignal): Promise<HandOver> {
    const execution = this.#slots.of(agent);
    const name = quote(agent.name);
    const refuse = (state: string): SubagentError => new SubagentError("SUBAGENT_NOT_STEERABLE", `${name} is ${state}`);
    if (!execution) {
      const state = agent.state === "done" ? "idle" : "interrupted";
      throw refuse(`${state}. ${ADVICE.askWithoutSteer}`);
    }
    if (execution.isSideChat && !this.caller.isUser) throw refuse(IN_SIDE_CHAT);
    const result = await steer(execution, text, signal);
    if (!result) throw refuse(`${doing(execution)}. Wait for its report.`);
    if (result.is === "not-streaming")
      throw refuse("not streaming at this moment. Steer again shortly, or wait for its report.");
    if (result.is !== "queued") {
      const reason = result.is === "refused" ? result.reason : "An extension's input hook consumed the steer.";
      const message = `${reason} ${name} carries on with its task; reword the steer or wait for its report.`;
      throw new SubagentError("STEER_NOT_QUEUED", message);
    }
    this.#quoteUser(execution, "wrote to it during this task", text);
    return { ...(await this.#handOverOf(execution)), as: "steered" };
  }

  /** A parent cannot make sense of a report without knowing what the user told the agent. */
  #quoteUser(execution: Execution, did: string, text: string): void {
    if (!this.caller.isUser) return;
    execution.notes.push(`The user ${did}: ${quote(text.slice(0, MAX_QUOTED))}`);
    execution.acceptance.promise.then(() => execution.checkpoint()).catch(() => undefined);
  }

  async #handOverOf(execution: Execution): Promise<HandOver> {
    const cwd = await execution.acceptance.promise;
    const { agent, facts, limits, checks } = execution;
    const isTyped = checks.wanted.schema !== undefined;
    const lostSchema = !isTyped && execution.enrolled?.wasTyped === true;
    const about = { name: agent.name, agentType: agent.role.id, cwd, isTyped, lostSchema };
    const [warning, status] = [facts && limits.warningFor(facts), this.#slots.statusOf(agent.parent)];
    return {
      as: facts ? "submitted" : "queued",
      ...about,
      ...facts,
      warning,
      waitsFor: execution.waitsFor?.name,
      otherModel: this.#services.attached.unlessRoots(facts?.model),
      status,
    };
  }

  /** Resolves to a function that applies the change: to the open session, or else to the agent's next one. */
  async #checkModel(writer: Writer, agent: Agent, choice: ModelChoice): Promise<() => Promise<ModelRef | undefined>> {
    const sessionOf = (execution = this.#slots.of(agent)): Session | undefined =>
      execution?.isOpen ? execution.mounted?.session : undefined;
    const refuseIfBusy = (): void => {
      if (agent.isLeaving || (agent.isLive && agent.status !== "queued" && !sessionOf()))
        throw new SubagentError("SUBAGENT_BUSY", `${quote(agent.name)} is ${agent.status}. Try again shortly.`);
    };
    if (!sessionOf()) await this.#services.attached.checkModels(choice, [], true);
    await sessionOf()?.checkModel(choice);
    refuseIfBusy();
    return async () => {
      refuseIfBusy();
      const facts = await sessionOf()?.changeModel(choice);
      if (!facts) await agent.update(writer, { pending: agent.pendingWith(choice) });
      return facts?.model;
    };
  }

  /** Moves the tasks that a usage limit holds up to the order's model, or else lets them try their own again. */
  async #endPauses(writer: Writer, top: Parent, { paths, choice }: ContinueOrder): Promise<Continued[]> {
    const { pacing, changes } = this.#services;
    const named = paths?.map((path) => agentAt(top, path));
    const isPaused = ({ spending: { model } }: Execution): boolean => !!model && pacing.hasUsageLimit(model);
    const meant = this.#slots.executions.filter(
      ({ chain, isSideChat }) => !isSideChat && (!named || chain.some(({ agent }) => named.includes(agent))),
    );
    const movesQueue = choice !== undefined && meant.some(isPaused);
    const isMoved = (execution: Execution): boolean =>
      isPaused(execution) || (movesQueue && !execution.facts) || (!!choice && !!named?.includes(execution.agent));
    const moves = meant.filter(isMoved).map(async ({ agent }): Promise<Continued> => {
      try {
        if (choice) await (await this.#checkModel(writer, agent, choice))();
        return { is: "continued", path: agent.path };
      } catch (error) {
        return { is: "refused", path: agent.path, reason: messageOf(error) };
      }
    });
    const moved = await Promise.all(moves);
    if (!choice) pacing.tryAgain();
    changes.emit();
    return moved;
  }

  #landingRequest(whose: Whose): LandingRequest {
    const { branches } = this.#services;
    const { mandate, powers } = this.caller;
    const agent = Array.isArray(whose) ? agentAt(this.#top, whose) : undefined;
    const name = Array.isArray(whose) ? (whose.at(-1) ?? "") : whose.stray;
    const branch = agent ? agent.record?.branch : branches.strays.find(({ branch }) => branch.name === name)?.branch;
    if (!branch) {
      const cause = "It changed nothing, or it works without a worktree, where its changes are in place already.";
      throw new SubagentError("MERGE_FAILED", `${quote(name)} has no branch. ${cause}`);
    }
    const isExternal = !(mandate instanceof SubagentError) && mandate.externalDirectories.includes(branch.target);
    const own = isExternal ? undefined : powers?.worktree;
    return {
      branch,
      checkout: own?.cwd ?? branch.target,
      isUsers: !own,
      timeoutMs: this.config.settings.worktree_timeout_ms,
      verifyTimeoutMs: this.config.settings.verify_timeout_ms,
      summary: { agent: name, report: "", isUnfinished: true },
      isStray: !agent,
    };
  }

  #land<T>(
    whose: Whose,
    signal: AbortSignal,
    work: (request: LandingRequest, stop: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const { branches, changes, lifetime } = this.#services;
    return this.#act(signal, async (_writer, top) => {
      const agent = Array.isArray(whose) ? agentAt(top, whose) : undefined;
      if (agent?.isLive)
        throw new SubagentError(
          "SUBAGENT_BUSY",
          `${quote(agent.name)} is still at work. Wait for its report, or stop it.`,
        );
      const request = this.#landingRequest(whose);
      try {
        return await work(request, AbortSignal.any([signal, lifetime.signal])).catch(asLandingFailure);
      } finally {
        await branches.refresh([request.branch]);
        changes.emit();
      }
    });
  }

  /** Resolves to how many have still not ended at the deadline. */
  async #cancel(executions: Execution[], signal?: AbortSignal, reason?: string): Promise<number> {
    const live = (): number => executions.filter(({ hasEnded }) => !hasEnded).length;
    for (const execution of executions) execution.cancel({ by: this.caller.isUser ? "user" : "parent", reason });
    await this.#services.changes.until(() => live() === 0, { signal, timeoutMs: STOP_DEADLINE_MS });
    return live();
  }
}
