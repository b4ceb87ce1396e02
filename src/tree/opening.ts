/** Everything before the prompt. Each step that makes something leaves in `undo` the way to take it back. */

import { SubagentError } from "../model/errors.ts";
import { isolates } from "../model/role.ts";
import { Agent, type Parent } from "./agent.ts";
import { Caller } from "./caller.ts";
import type { Checks } from "./checks.ts";
import type { Place, Worktree, WorktreeRequest, WorktreeSettings } from "./git-port.ts";
import { ExecutionLink, type LinkedTask } from "./link.ts";
import { mandateOf, refuseWhilePlanning, seenFrom } from "./mandate.ts";
import type { Config, Delegation, Mandate, Target } from "./ports.ts";
import type { Services } from "./services.ts";
import type { Session, ToolLimits } from "./session-port.ts";
import type { History, StoredOrder, Writer } from "./store-port.ts";
import type { Conversation, Evidence, Identity, Limits, ModelChoice, TaskStart } from "./types.ts";
import { keyOf, pastTasksOf, unreported } from "./unreported.ts";

/** What a task takes over from the one that it carries on. */
interface Continuation extends Pick<TaskStart, "number" | "firstLine"> {
  /** It only moves from one process to another, and so is no new work. */
  isHandOver: boolean;
  notes: string[];
  evidence?: Evidence;
  /** The keys of its children's tasks that are continued or handed over with it, and so need no notice. */
  covers: string[];
  /** Resolves once that is done, to what its model is told of them. */
  news: Promise<string[]>;
}

/** Its limits apply beside the role's. */
export interface Task extends StoredOrder {
  continues?: Continuation;
  /** The tools that were switched off in the session that gave it. */
  switchedOff?: string[];
  /** Present when the agent is new. */
  birth?: { cwd: string; choice: ModelChoice; fork?: Conversation };
  /** A change of model, for an agent that is not new. */
  choice?: ModelChoice;
}

/** A task that is authorised and in its agent's history. That is all that a queued one has. */
export interface Enrolled {
  target: Target;
  mandate: Mandate;
  /** Set if its role has a worktree. They are read now, so that a later fault in their file cannot fail a queued task. */
  worktreeSettings: WorktreeSettings | undefined;
  history: Identity;
  leafId: string;
  start: TaskStart;
}

/** What an Execution holds while it works. */
export interface Mounted {
  target: Target;
  place: Place | undefined;
  session: Session;
  caller: Caller;
  link: ExecutionLink;
  worktree: Worktree | undefined;
}

/** The Execution that is being opened. */
export interface Opening extends LinkedTask {
  readonly agent: Agent;
  readonly owner: Caller;
  readonly checks: Checks;
  hasQueuedSteer(): boolean;
}

export type Undo = (() => unknown)[];

const MAX_FIRST_LINE = 200;

/** In a side chat the parent may be at rest, so what it could do is worked out again from the root down. */
async function powersAtRest(
  parent: Parent,
  { owner, signal }: Pick<Opening, "owner" | "signal">,
  writer: Writer,
  limits: Limits,
): Promise<{ delegation: Delegation; inWorktree: boolean }> {
  if (!(parent instanceof Agent) || !parent.record) return { delegation: owner.delegation(), inWorktree: false };
  const above = await powersAtRest(parent.parent, { owner, signal }, writer, limits);
  const target = await above.delegation.enter((await writer.readHistory(parent.record)).cwd, signal);
  const delegation = mandateOf(parent, target, limits);
  if (delegation instanceof SubagentError) throw delegation;
  return { delegation, inWorktree: isolates(parent.role, "worktree") || (above.inWorktree && !target.external) };
}

/** Checks that the agent may work in this directory, and that it is trusted. */
async function authorise(execution: Opening, writer: Writer, limits: Limits, cwd: string): Promise<Target> {
  const { agent, owner, signal } = execution;
  if (!owner.standing.isUser) return owner.delegation().enter(cwd, signal);
  const { delegation, inWorktree } = await powersAtRest(agent.parent, execution, writer, limits);
  const target = await delegation.enter(cwd, signal);
  if (!inWorktree || target.external || isolates(agent.role, "worktree")) return target;
  const message = `${agent.name} works in a worktree that lasts only as long as its parent's task.`;
  throw new SubagentError("ABORTED", `${message} Write to ${agent.parent.path.join(" > ")} instead.`);
}

/** Marks the task's start in the history, after a notice of any report that the agent's children still owe it. */
async function recordStart(
  { attached, wording }: Services,
  writer: Writer,
  agent: Agent,
  history: History,
  start: TaskStart,
  { prompt, timeoutMs, outputSchema, maxCost, spentBefore, continues }: Task,
): Promise<string> {
  const below = [...agent.children.values()].flatMap(pastTasksOf);
  const missed = unreported(below, history.receipts).filter((task) => !continues?.covers.includes(keyOf(task)));
  const letters = missed.length > 0 ? [wording.notice(missed)] : [];
  const leafId = await writer.startTask(
    history,
    { ...start, prompt, timeoutMs, outputSchema, maxCost, spentBefore },
    letters,
  );
  if (missed.length > 0) attached.announce({ is: "unreported", tasks: missed });
  return leafId;
}

/**
 * If a task was cut off before its first message, only its agent's state says that it was accepted. The next task
 * overwrites that state, so the history must say it first.
 */
async function confirmCutOff(writer: Writer, { record, tasks }: Agent): Promise<void> {
  const last = tasks.at(-1);
  if (record && last?.number && !last.model && !last.ending)
    await writer.endTask(record, { number: last.number, refused: false }, []);
}

/** A lead hands down what bound its own task, since its role may lack those tools and so show no sign of that. */
function toolLimitsFor({ toolLimits }: Config, { standing }: Caller, task: Task): ToolLimits | undefined {
  if (!toolLimits || !standing.switchedOff) return toolLimits;
  return { ...toolLimits, switchedOff: [...new Set([...standing.switchedOff, ...(task.switchedOff ?? [])])] };
}

function fallbacksOf({ role }: Agent, { fallbackModels }: Config): string[] {
  return role.fallbackModels ?? fallbackModels;
}

export async function enrol(
  services: Services,
  writer: Writer,
  execution: Opening,
  task: Task,
  undo: Undo,
): Promise<Enrolled> {
  const { agent, owner, signal, checks } = execution;
  const { role, record: before } = agent;
  const { prompt, birth, continues } = task;
  const { limits } = services.attached.config;

  if (!continues?.isHandOver) refuseWhilePlanning(agent, services.attached.config);
  await checks.prepare();
  await confirmCutOff(writer, agent);
  const past = before && (await writer.readHistory(before));
  const target = await authorise(execution, writer, limits, past?.cwd ?? birth?.cwd ?? "");
  const mandate = mandateOf(agent, target, limits);
  const worktreeSettings = isolates(role, "worktree") ? target.worktreeSettings() : undefined;
  signal.throwIfAborted();

  const read = past ?? (await writer.createHistory(target.cwd));
  const history = read.identity;
  let isStored = false;
  undo.push(async () => {
    // If the write below failed, the parent's file is as it was, and a failure to write it again does not matter.
    await agent.save(writer, before).catch((error: unknown) => isStored && Promise.reject(error));
    if (!before) await writer.removeHistory(history);
  });
  const pending = birth ? { choice: birth.choice, fork: birth.fork } : agent.pendingWith(task.choice);
  await agent.save(writer, {
    ...(before ?? { ...history, roleSnapshot: role }),
    state: "opening",
    stopped: undefined,
    pending,
  });
  isStored = true;

  const firstLine = continues?.firstLine ?? prompt.trimStart().slice(0, MAX_FIRST_LINE).split("\n")[0] ?? "";
  const start = { number: read.nextTask, firstLine, isSideChat: owner.standing.isUser, continues: continues?.number };
  const leafId = await recordStart(services, writer, agent, read, start, task);
  if (before) undo.push(() => writer.endTask(history, { number: start.number, refused: true }, []));
  return { target, mandate, worktreeSettings, history, leafId, start };
}

/** A queued task is stored as `running`, so that after a crash it is an interrupted one. */
export async function enqueue(
  { attached }: Services,
  writer: Writer,
  { agent, signal }: Opening,
  { target }: Enrolled,
): Promise<void> {
  // Another project's extensions, or a role's own, may bring providers that the root lacks.
  if (!target.external && !agent.role.extensions?.length)
    await attached.checkModels(agent.record?.pending?.choice, fallbacksOf(agent, attached.config));
  await agent.update(writer, { state: "running" });
  signal.throwIfAborted();
}

async function openWorktree(
  { worktrees }: Services,
  writer: Writer,
  { agent, signal }: Opening,
  { history, target }: Enrolled,
  request: Pick<WorktreeRequest, "parent" | "settings">,
  undo: Undo,
): Promise<Worktree> {
  const hadBranch = agent.record?.branch !== undefined;
  const branch = await worktrees.branchFor(agent.name, history, target.cwd);
  // The branch is saved before it is made, so that a kill cannot leave one that nothing mentions.
  if (!hadBranch) {
    undo.push(() => agent.update(writer, { branch: undefined }));
    await agent.update(writer, { branch });
  }
  const worktree = await worktrees.open({ ...request, branch, hadBranch }, signal);
  undo.push(() => worktree.close(undefined, [], signal));
  return worktree;
}

export async function mount(
  services: Services,
  writer: Writer,
  execution: Opening,
  task: Task,
  enrolled: Enrolled,
  undo: Undo,
): Promise<Mounted> {
  const { attached, changes } = services;
  const { agent, owner, signal, limits, checks } = execution;
  const { path, role } = agent;
  const { target, mandate, worktreeSettings: settings, history, leafId } = enrolled;
  const { cwd, trusted } = target;
  const { config } = attached;
  const toolLimits = toolLimitsFor(config, owner, task);
  // The planning may have begun while the task was queued.
  if (!task.continues?.isHandOver) refuseWhilePlanning(agent, config);

  const inherited = target.external ? undefined : owner.standing.place;
  const worktree =
    settings && (await openWorktree(services, writer, execution, enrolled, { parent: inherited, settings }, undo));
  const place = worktree?.place ?? inherited;

  const own = place ? seenFrom(place.cwd, mandate) : mandate;
  const hasQueuedSteer = (): boolean => execution.hasQueuedSteer();
  const { switchedOff } = toolLimits ?? {};
  const caller = new Caller(changes, {
    agent,
    place,
    switchedOff,
    budget: limits.budget,
    mandate: () => own,
    hasQueuedSteer,
  });
  const tools = services.toolsOf(caller);
  const link = new ExecutionLink(execution, path, tools, attached);
  undo.push(() => link.close());
  const spec = { path, role, history, leafId, tools: tools.specs(), cwd, trusted, worktree: place };
  const fromSettings = {
    toolLimits,
    excludeExtensions: config.excludeExtensions,
    fallbackModels: fallbacksOf(agent, config),
  };
  const session = await link.mount({
    ...spec,
    ...fromSettings,
    ...agent.record?.pending,
    outputSchema: checks.wanted.schema,
  });
  undo.push(() => session.close());
  // The history has the model now. A choice left pending would undo any later change after a crash.
  await agent.update(writer, { state: "running", pending: undefined });
  await services.takeTurn();
  signal.throwIfAborted();
  return { target, place, session, caller, link, worktree };
}
