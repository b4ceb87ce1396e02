/** Opening a task: all the steps before its prompt. Each that creates something pushes its rollback onto `undo`. */
import type { AgentRecord, Identity } from "../../model/agent.ts";
import { quote, SubagentError } from "../../model/errors.ts";
import { asNotice } from "../../model/mail.ts";
import { isolates } from "../../model/role.ts";
import { wasStopped } from "../../model/stop-cause.ts";
import type { PastTask, TaskStart } from "../../model/task.ts";
import { Agent, type Parent } from "../agent.ts";
import type { Worktree, WorktreeRequest } from "../git-port.ts";
import type { Delegation, Target } from "../ports.ts";
import { mandateOf, refuseWhilePlanning, seenFrom } from "../spawning.ts";
import type { History } from "../store-port.ts";
import type { Enrolled, Execution, Mounted } from "./execution.ts";
import { ExecutionLink } from "./run.ts";

export type Undo = (() => unknown)[];

const MAX_FIRST_LINE = 200;

const WAS_STOPPED = asNotice(
  "The text above was stopped before you read it. Act on it only if what follows asks you to.",
);

/** Works out `parent`'s mandate from the root down, since in a side chat the parent may have no Execution. */
async function powersAtRest(
  execution: Execution,
  parent: Parent,
): Promise<{ delegation: Delegation; inWorktree: boolean }> {
  const { owner, signal, writer, services } = execution;
  if (!(parent instanceof Agent) || !parent.record) return { delegation: owner.delegation, inWorktree: false };
  const above = await powersAtRest(execution, parent.parent);
  const { cwd, identity } = await writer.readHistory(parent.record);
  const target = await above.delegation.enter(cwd, signal, remedyFor(identity));
  const delegation = mandateOf(parent, target, services.attached.config);
  if (delegation instanceof SubagentError) throw delegation;
  return { delegation, inWorktree: isolates(parent.role, "worktree") || (above.inWorktree && !target.external) };
}

/** An agent's directory is fixed, so an ask cannot choose another. */
function remedyFor({ sessionFile }: Identity): string {
  const elsewhere = `Create a new subagent, and have it read the old one's conversation in ${sessionFile}.`;
  return `The subagent can work only there. ${elsewhere} Or, if it has moved, ask the user to move the folder back.`;
}

/** Checks that the agent may work in its directory, and that this is trusted. `past` is absent for a new agent. */
async function authorise(execution: Execution, past: History | undefined): Promise<Target> {
  const { agent, owner, signal, task } = execution;
  const [cwd, remedy] = [past?.cwd ?? task.birth?.cwd ?? "", past && remedyFor(past.identity)];
  if (!owner.isUser) return owner.delegation.enter(cwd, signal, remedy);
  const { delegation, inWorktree } = await powersAtRest(execution, agent.parent);
  const target = await delegation.enter(cwd, signal, remedy);
  if (!inWorktree || target.external || isolates(agent.role, "worktree")) return target;
  const message = `${agent.name} works in a worktree that lasts only as long as its parent's task.`;
  throw new SubagentError("ABORTED", `${message} Write to ${agent.parent.path.join(" > ")} instead.`);
}

/**
 * Reads the history with the details of its last task. If that task was killed, only the agent's state and checkpoint
 * record it. The new task overwrites both, so they are written to the history first.
 */
async function readLastTask({ writer }: Execution, record: AgentRecord): Promise<History> {
  const past = await writer.readHistory(record);
  if (!past.last?.number || past.last.ending) return past;
  const { used, unread, notes } = past.task;
  await writer.endTask(record, { number: past.last.number, refused: false, used, unread, notes }, []);
  return writer.readHistory(record);
}

/** The task's first message, which has whatever the agent's last task left unread. */
function promptOf(
  { task: { prompt, continues }, isSideChat }: Execution,
  { last, task: { order, unread } }: History,
): string {
  if (unread.length === 0) return prompt;
  // A side chat has none of the unread task's limits and makes no report, so it must not set that task off.
  const isWithdrawn = isSideChat || (last && (wasStopped(last) || last.stoppedBy === "owner"));
  if (!continues) return [...unread, ...(isWithdrawn ? [WAS_STOPPED] : []), prompt].join("\n\n");
  // An agent that never read its task has nothing to carry on from.
  const isUnbegun = last?.number === continues.number && unread[0] === order?.prompt;
  return [...(isUnbegun ? [] : [prompt]), ...unread].join("\n\n");
}

/** Marks the task's start in the history, after a notice of any report that the agent's children still owe it. */
async function recordStart(execution: Execution, history: History, start: TaskStart, prompt: string): Promise<string> {
  const { agent, writer, caller, services, task } = execution;
  const { timeoutMs, outputSchema, maxCost, used } = task;
  const below = [...agent.children.values()].flatMap(({ pastTasks }) => pastTasks);
  const missed = caller.ledger.due(below, history.receipts);
  const letters = missed.length > 0 ? [services.wording.notice(missed)] : [];
  const leafId = await writer.startTask(history, { ...start, prompt, timeoutMs, outputSchema, maxCost, used }, letters);
  if (missed.length > 0) execution.acceptance.promise.then(() => leaveBehind(execution, missed)).catch(() => undefined);
  return leafId;
}

/** The lead has been told that these tasks will not report, so their agents are marked as stopped. */
async function leaveBehind({ agent, writer, services }: Execution, missed: PastTask[]): Promise<void> {
  services.attached.announce({ is: "unreported", tasks: missed });
  const left = [...agent.children.values()].filter(
    ({ name, status, tasks }) =>
      status === "interrupted" &&
      missed.some(({ path, number }) => path.at(-1) === name && number === tasks.at(-1)?.number),
  );
  await Promise.all(left.map((child) => child.update(writer, { stopped: true })));
}

/** What a new agent's record says of its base. That agent's own call may be in the same turn, and still be refused. */
async function baseOf(
  { agent: { base }, signal, writer, services }: Execution,
  { cwd }: Target,
): Promise<AgentRecord["base"]> {
  if (!base) return undefined;
  await services.changes.until(() => base.status !== "reserved", { signal });
  signal.throwIfAborted();
  const refuse = (fault: string): SubagentError =>
    new SubagentError("INVALID_ARGUMENT", `"base" names ${quote(base.name)}, ${fault}`);
  if (!base.record) throw refuse("whose own call was refused. Create that one first.");
  const history = await writer.readHistory(base.record);
  if (history.cwd !== cwd) throw refuse(`which works in ${history.cwd}. Give that as cwd.`);
  return { name: base.name, ...history.identity };
}

export async function enrol(execution: Execution, undo: Undo): Promise<Enrolled> {
  const { agent, owner, signal, checks, task, writer } = execution;
  const { attached } = execution.services;
  const { role, record: before } = agent;
  const { birth, continues } = task;
  if (!continues?.isHandOver) refuseWhilePlanning(agent, attached.config);
  const givenAt = continues ? continues.givenAt : owner.execution ? undefined : attached.own?.leafId();
  await checks.prepare();
  const past = before && (await readLastTask(execution, before));
  const target = await authorise(execution, past);
  const mandate = mandateOf(agent, target, attached.config);
  const worktreeSettings = isolates(role, "worktree") ? target.worktreeSettings() : undefined;
  const base = before ? undefined : await baseOf(execution, target);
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
  const record = before ?? { ...history, roleSnapshot: role, base };
  await agent.save(writer, { ...record, state: "opening", stopped: undefined, pending });
  isStored = true;

  const firstLine = continues?.firstLine ?? task.prompt.trimStart().slice(0, MAX_FIRST_LINE).split("\n")[0] ?? "";
  const isSideChat = owner.isUser || undefined;
  const start = { number: read.nextTask, firstLine, isSideChat, continues: continues?.number, givenAt };
  const prompt = promptOf(execution, read);
  const leafId = await recordStart(execution, read, start, prompt);
  if (before) undo.push(() => writer.endTask(history, { number: start.number, refused: true }, []));
  execution.unread.given.push(prompt);
  const wasTyped = read.task.order?.outputSchema !== undefined;
  return { target, mandate, worktreeSettings, history, leafId, start, wasTyped, prompt };
}

/** A queued task is stored as `running`, so that after a crash it is an interrupted one. */
export async function enqueue(execution: Execution, { target }: Enrolled): Promise<void> {
  const { agent, signal, writer, services } = execution;
  // Another project's extensions, or a role's own, may bring providers that the root lacks.
  if (!target.external && !agent.role.extensions?.length)
    await services.attached.checkModels(agent.record?.pending?.choice, execution.fallbackModels);
  await agent.update(writer, { state: "running" });
  signal.throwIfAborted();
}

async function openWorktree(
  { agent, signal, writer, services: { worktrees } }: Execution,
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
  const { base } = agent.record ?? {};
  const buildsOn = base && { name: base.name, branch: await worktrees.branchFor(base.name, base, target.cwd) };
  const worktree = await worktrees.open({ ...request, branch, hadBranch, buildsOn, verify: agent.role.verify }, signal);
  const last = agent.base?.tasks.findLast(({ isSideChat }) => !isSideChat);
  if (base && last && last.ending?.outcome !== "completed")
    worktree.news.push(`The last task of ${quote(base.name)} did not complete, so its work may be unfinished.`);
  undo.push(() => worktree.close(undefined, [], signal));
  return worktree;
}

export async function mount(execution: Execution, enrolled: Enrolled, undo: Undo): Promise<Mounted> {
  const { agent, owner, caller, signal, checks, task, writer, services } = execution;
  const { target, mandate, worktreeSettings: settings, history, leafId } = enrolled;
  const { config } = services.attached;
  const { toolLimits } = owner;
  // The planning may have begun while the task was queued.
  if (!task.continues?.isHandOver) refuseWhilePlanning(agent, config);
  const inherited = target.external ? undefined : owner.powers?.worktree;
  const worktree = settings && (await openWorktree(execution, enrolled, { parent: inherited, settings }, undo));
  const paths = worktree?.paths ?? inherited;
  caller.powers = {
    mandate: paths ? seenFrom(paths.cwd, mandate) : mandate,
    worktree: paths,
    switchedOff: toolLimits?.switchedOff ?? [],
  };
  const tools = services.toolsOf(caller);
  const link = new ExecutionLink(execution, tools);
  undo.push(() => link.close());
  const session = await link.mount({
    path: agent.path,
    role: agent.role,
    history,
    leafId,
    cwd: target.cwd,
    trusted: target.trusted,
    worktree: paths,
    tools: tools.specs(),
    toolLimits,
    excludeExtensions: config.settings.exclude_extensions,
    fallbackModels: execution.fallbackModels,
    outputSchema: checks.wanted.schema,
    ...agent.record?.pending,
  });
  undo.push(() => session.close());
  // The history has the model now. A choice left pending would undo any later change after a crash.
  await agent.update(writer, { state: "running", pending: undefined });
  await services.takeTurn();
  signal.throwIfAborted();
  return { session, link, worktree };
}
