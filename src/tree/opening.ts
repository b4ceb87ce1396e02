/** Everything before the prompt. Each step that makes something leaves in `undo` the way to take it back. */
import { Agent, type Parent } from "./agent.ts";
import { Caller } from "./caller.ts";
import { SubagentError } from "./errors.ts";
import type { Execution, Mounted, Task } from "./execution.ts";
import { ExecutionLink } from "./link.ts";
import { mandateOf, seenFrom } from "./mandate.ts";
import type { Delegation, Target, Writer } from "./ports.ts";
import { isolates } from "./role.ts";

/** In a side chat the parent may be at rest, so what it could do is worked out again from the root down. */
async function atRest(
  parent: Parent,
  execution: Execution,
  writer: Writer,
): Promise<{ delegation: Delegation; inWorktree: boolean }> {
  const { scope } = execution.owner;
  if (!(parent instanceof Agent) || !parent.record) return { delegation: scope.root.delegation(), inWorktree: false };
  const above = await atRest(parent.parent, execution, writer);
  const target = await above.delegation.enter(await writer.checkHistory(parent.record), execution.signal);
  const delegation = mandateOf(parent, target, scope.ports.config().limits);
  if (delegation instanceof SubagentError) throw delegation;
  return { delegation, inWorktree: isolates(parent.role, "worktree") || (above.inWorktree && !target.external) };
}

async function enter(execution: Execution, writer: Writer, cwd: string): Promise<Target> {
  const { agent, owner, signal } = execution;
  if (!execution.isSideChat) return owner.delegation().enter(cwd, signal);
  const { delegation, inWorktree } = await atRest(agent.parent, execution, writer);
  const target = await delegation.enter(cwd, signal);
  if (!inWorktree || target.external || isolates(agent.role, "worktree")) return target;
  const message = `${agent.name} works in a worktree that lasts only as long as its parent's task.`;
  throw new SubagentError("ABORTED", `${message} Write to ${agent.parent.path.join(" > ")} instead.`);
}

export async function open(
  execution: Execution,
  writer: Writer,
  { birth }: Task,
  undo: (() => unknown)[],
): Promise<Mounted> {
  const { agent, owner, signal } = execution;
  const { name, path, role, record: before } = agent;
  const { ports } = owner.scope;

  const target = await enter(execution, writer, before ? await writer.checkHistory(before) : (birth?.cwd ?? ""));
  const { cwd, trusted } = target;
  const mandate = mandateOf(agent, target, ports.config().limits);
  signal.throwIfAborted();

  const { sessionId, sessionFile } = before ?? (await writer.createHistory(cwd));
  const history = { sessionId, sessionFile };
  let recorded = false;
  undo.push(async () => {
    agent.record = before;
    if (recorded) await (before ? agent.save(writer, {}) : agent.erase(writer));
    if (!before) await writer.removeHistory(history);
  });
  agent.record = before ?? { ...history, roleSnapshot: role, state: "opening" };
  await agent.save(writer, { state: "opening", stopped: undefined });
  recorded = true;

  const inherited = target.external ? undefined : owner.place;
  const request = { name, history, target: cwd, checkout: inherited?.cwd ?? cwd, hadBranch: !!before?.branch };
  const worktree = isolates(role, "worktree") ? await ports.worktrees.open(request, signal) : undefined;
  undo.push(() => worktree?.close());
  const place = worktree?.place ?? inherited;

  const caller = new Caller(owner.scope, agent, place ? seenFrom(place.cwd, mandate) : mandate, place);
  const link = new ExecutionLink(execution, caller);
  undo.push(() => link.close());
  const tools = ports.toolbox.specs(caller);
  const spec = { path, role, history, tools, cwd, trusted, worktree: place, choice: birth?.choice, fork: birth?.fork };
  const session = await ports.mount(spec, link, signal);
  undo.push(() => session.close());
  await agent.save(writer, { state: "running", branch: worktree?.branch });
  await owner.scope.takeTurn();
  return { cwd, session, caller, link, worktree };
}
