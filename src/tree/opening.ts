/** Everything before the prompt. Each step that makes something leaves in `undo` the way to take it back. */
import { Agent, type Parent } from "./agent.ts";
import { Caller } from "./caller.ts";
import { SubagentError } from "./errors.ts";
import { ExecutionLink, type LinkedTask } from "./link.ts";
import { mandateOf, seenFrom } from "./mandate.ts";
import type { Conversation, Delegation, History, ModelChoice, Session, Target, Worktree, Writer } from "./ports.ts";
import { isolates } from "./role.ts";
import type { Services } from "./services.ts";
import type { Identity, Limits, TaskStart } from "./types.ts";
import { pastTasksOf, unreported } from "./unreported.ts";

export interface Task {
  prompt: string;
  /** Applies beside the role's. */
  timeoutMs?: number;
  /** Present when the agent is new. */
  birth?: { cwd: string; choice: ModelChoice; fork?: Conversation };
}

/** What an Execution holds once its task is accepted. */
export interface Mounted {
  cwd: string;
  history: Identity;
  start: TaskStart;
  session: Session;
  caller: Caller;
  link: ExecutionLink;
  worktree: Worktree | undefined;
}

/** The Execution that is being opened. */
export interface Opening extends LinkedTask {
  readonly agent: Agent;
  readonly owner: Caller;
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
): Promise<string> {
  const missed = unreported([...agent.children.values()].flatMap(pastTasksOf), history.receipts);
  const leafId = await writer.startTask(history, start, missed.length > 0 ? [wording.notice(missed)] : []);
  if (missed.length > 0) attached.announce({ is: "unreported", tasks: missed });
  return leafId;
}

/**
 * If a task was cut off before its first message, only its agent's state says that it was accepted. The next task
 * overwrites that state, so the history must say it first.
 */
async function confirmCutOff(writer: Writer, { record, tasks }: Agent): Promise<void> {
  const last = tasks.at(-1);
  if (record && last?.number && !last.model) await writer.endTask(record, { number: last.number, refused: false }, []);
}

export async function open(
  services: Services,
  writer: Writer,
  execution: Opening,
  { prompt, birth }: Task,
  undo: Undo,
): Promise<Mounted> {
  const { attached, changes, worktrees } = services;
  const { agent, owner, signal } = execution;
  const { name, path, role, record: before } = agent;
  const { limits } = attached.config;

  await confirmCutOff(writer, agent);
  const past = before && (await writer.readHistory(before));
  const target = await authorise(execution, writer, limits, past?.cwd ?? birth?.cwd ?? "");
  const { cwd, trusted } = target;
  const mandate = mandateOf(agent, target, limits);
  signal.throwIfAborted();

  const read = past ?? (await writer.createHistory(cwd));
  const history = read.identity;
  let isStored = false;
  undo.push(async () => {
    // If the write below failed, the parent's file is as it was, and a failure to write it again does not matter.
    await agent.save(writer, before).catch((error: unknown) => isStored && Promise.reject(error));
    if (!before) await writer.removeHistory(history);
  });
  await agent.save(writer, { ...(before ?? { ...history, roleSnapshot: role }), state: "opening", stopped: undefined });
  isStored = true;

  const firstLine = prompt.trimStart().slice(0, MAX_FIRST_LINE).split("\n")[0] ?? "";
  const start = { number: read.nextTask, firstLine, isSideChat: owner.standing.isUser };
  const leafId = await recordStart(services, writer, agent, read, start);
  if (before) undo.push(() => writer.endTask(history, { number: start.number, refused: true }, []));

  const inherited = target.external ? undefined : owner.standing.place;
  const request = { name, history, target: cwd, checkout: inherited?.cwd ?? cwd, hadBranch: !!before?.branch };
  const worktree = isolates(role, "worktree") ? await worktrees.open(request, signal) : undefined;
  undo.push(() => worktree?.close());
  const place = worktree?.place ?? inherited;

  const own = place ? seenFrom(place.cwd, mandate) : mandate;
  const hasQueuedSteer = (): boolean => execution.hasQueuedSteer();
  const caller = new Caller(changes, { agent, place, mandate: () => own, hasQueuedSteer });
  const tools = services.toolsOf(caller);
  const link = new ExecutionLink(execution, path, tools, attached);
  undo.push(() => link.close());
  const spec = { path, role, history, leafId, tools: tools.specs(), cwd, trusted, worktree: place };
  const session = await attached.mount({ ...spec, choice: birth?.choice, fork: birth?.fork }, link, signal);
  undo.push(() => session.close());
  await agent.update(writer, { state: "running", branch: worktree?.branch });
  await services.takeTurn();
  signal.throwIfAborted();
  return { cwd, history, start, session, caller, link, worktree };
}
