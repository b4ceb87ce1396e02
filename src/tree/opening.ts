/** Everything before the prompt. Each step that makes something leaves in `undo` the way to take it back. */
import { Agent, type Parent } from "./agent.ts";
import { Caller } from "./caller.ts";
import { SubagentError } from "./errors.ts";
import type { Execution, Mounted, Task } from "./execution.ts";
import { ExecutionLink } from "./link.ts";
import { mandateOf } from "./mandate.ts";
import type { Delegation, Writer } from "./ports.ts";

/** In a side chat the parent may be at rest, so what it could do is worked out again from the root down. */
async function delegationOf(parent: Parent, execution: Execution, writer: Writer): Promise<Delegation> {
  const { scope } = execution.owner;
  if (!(parent instanceof Agent) || !parent.record) return scope.root.delegation();
  const above = await delegationOf(parent.parent, execution, writer);
  const target = await above.enter(await writer.checkHistory(parent.record), execution.signal);
  const mandate = mandateOf(parent, target, scope.ports.config().limits);
  if (mandate instanceof SubagentError) throw mandate;
  return mandate;
}

export async function open(
  execution: Execution,
  writer: Writer,
  { birth }: Task,
  undo: (() => unknown)[],
): Promise<Mounted> {
  const { agent, owner, signal } = execution;
  const { ports } = owner.scope;
  const before = agent.record;

  const cwd = before ? await writer.checkHistory(before) : (birth?.cwd ?? "");
  const delegation = execution.isSideChat ? await delegationOf(agent.parent, execution, writer) : owner.delegation();
  const target = await delegation.enter(cwd, signal);
  const caller = new Caller(owner.scope, agent, mandateOf(agent, target, ports.config().limits));
  signal.throwIfAborted();

  const { sessionId, sessionFile } = before ?? (await writer.createHistory(target.cwd));
  const history = { sessionId, sessionFile };
  let recorded = false;
  undo.push(async () => {
    agent.record = before;
    if (recorded) await (before ? agent.save(writer, {}) : agent.erase(writer));
    if (!before) await writer.removeHistory(history);
  });
  agent.record = before ?? { ...history, roleSnapshot: agent.role, state: "opening" };
  await agent.save(writer, { state: "opening", stopped: undefined });
  recorded = true;

  const link = new ExecutionLink(execution, caller);
  undo.push(() => link.close());
  const { path, role } = agent;
  const tools = ports.toolbox.specs(caller);
  const spec = {
    path,
    role,
    history,
    tools,
    cwd: target.cwd,
    trusted: target.trusted,
    choice: birth?.choice,
    fork: birth?.fork,
  };
  const session = await ports.mount(spec, link, signal);
  undo.push(() => session.close());
  await agent.save(writer, { state: "running" });
  await owner.scope.takeTurn();
  return { cwd: target.cwd, session, caller, link };
}
