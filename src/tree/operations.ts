/** What a caller can do with its direct children. */

import { unlessAborted } from "../shared/async.ts";
import { admit, checkOpen, childOf, doing, IN_SIDE_CHAT } from "./admission.ts";
import { Agent, descendants } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { claim } from "./claims.ts";
import { callAborted, quote, SubagentError } from "./errors.ts";
import type { Execution, Mounted, Task } from "./execution.ts";
import type { ActivityPeriod } from "./period.ts";
import type { SessionFacts } from "./ports.ts";
import { statusOf } from "./status.ts";
import type { Mail, Role, Status } from "./types.ts";
import { type AgentView, viewOf } from "./view.ts";

/** The answer to a task or a steer that was handed over. */
export interface Receipt extends SessionFacts {
  name: string;
  agentType: string;
  cwd: string;
  status: Status;
  mail?: Mail[];
}

/** With `wait`, the call lasts as long as the task, and returns its mail. */
type Order = Task & { wait?: boolean };

export function create(caller: Caller, name: string, role: Role, order: Order, signal: AbortSignal): Promise<Receipt> {
  return act(caller, signal, (period) => {
    const parent = caller.parentIn(period);
    if (parent.children.has(name)) {
      const message = `You already have a subagent named ${quote(name)}. Continue it with ask_subagent, or pick another name.`;
      throw new SubagentError("SUBAGENT_NAME_EXISTS", message);
    }
    return start(period, caller, new Agent(parent, name, role), order, signal);
  });
}

export function ask(caller: Caller, name: string, order: Order, signal: AbortSignal): Promise<Receipt> {
  return act(caller, signal, (period) => start(period, caller, childOf(caller.parentIn(period), name), order, signal));
}

export function steer(caller: Caller, name: string, text: string, signal: AbortSignal): Promise<Receipt> {
  return act(caller, signal, async (period) => {
    const agent = childOf(caller.parentIn(period), name);
    if (agent.execution?.isSideChat)
      throw new SubagentError("SUBAGENT_NOT_STEERABLE", `${quote(name)} is ${IN_SIDE_CHAT}`);
    return receipt(period, caller, agent, await steerAgent(agent, text, signal));
  });
}

/** The caller's subtree, or one child's. Takes no lock. */
export async function list({ scope, agent }: Caller, name: string | undefined): Promise<AgentView[]> {
  await scope.peek();
  const parent = agent ?? scope.tree;
  const top = name === undefined ? undefined : childOf(parent, name);
  return (top ? [top, ...descendants(top)] : descendants(parent)).map((listed) => viewOf(scope, listed));
}

export function messageParent({ agent, closed, scope }: Caller, message: string): void {
  if (closed || !agent?.execution) throw callAborted();
  const { recipient } = agent.execution;
  if (!recipient)
    throw new SubagentError("DELEGATION_DISABLED", "You are talking with the user in private. Ask them instead.");
  recipient.post({ kind: "question", name: agent.name, agentType: agent.role.id, message });
  scope.changes.emit();
}

export function act<T>(
  caller: Caller,
  signal: AbortSignal,
  action: (period: ActivityPeriod) => Promise<T>,
): Promise<T> {
  return caller.scope.enter((period) => {
    checkOpen(period, caller, signal);
    return action(period);
  });
}

/** Until it is accepted, or in the foreground until it ends, a task belongs to the call: aborting the call cancels it. */
async function start(
  period: ActivityPeriod,
  caller: Caller,
  agent: Agent,
  order: Order,
  signal: AbortSignal,
): Promise<Receipt> {
  const execution = admit(period, caller, agent, order);
  const cancel = (): void => void ((order.wait || execution.phase === "opening") && execution.cancel({ by: "call" }));
  signal.addEventListener("abort", cancel);
  try {
    const claimed = order.wait ? claim(execution, signal) : undefined;
    // A refusal waits for its rollback, even when the claim has already given up.
    await Promise.allSettled([execution.accepted, claimed]);
    return { ...receipt(period, caller, agent, await execution.accepted), mail: await claimed };
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

export async function steerAgent(
  { name, execution, state }: Agent,
  text: string,
  signal: AbortSignal,
): Promise<Mounted> {
  const refuse = (reason: string): SubagentError =>
    new SubagentError("SUBAGENT_NOT_STEERABLE", `${quote(name)} is ${reason}`);
  if (!execution) {
    throw refuse(`${state === "done" ? "idle" : "interrupted"}. Call ask_subagent without isSteer to give it a task.`);
  }
  if (!steerable(execution) || !execution.mounted) throw refuse(`${doing(execution)}. Wait for its report.`);

  // An input hook can hold a steer for ever; the caller must stay free to leave.
  const result = await unlessAborted(execution.mounted.session.steer(text), signal).catch(() => {
    throw callAborted();
  });
  if (result.is === "queued") return execution.mounted;
  if (result.is === "not-streaming")
    throw refuse("not streaming at this moment. Steer again shortly, or wait for its report.");
  const reason = result.is === "refused" ? result.reason : "An extension's input hook consumed the steer.";
  throw new SubagentError(
    "STEER_NOT_QUEUED",
    `${reason} ${quote(name)} carries on with its task; reword the steer or wait for its report.`,
  );
}

function steerable({ phase, signal }: Execution): boolean {
  return phase === "working" && !signal.aborted;
}

function receipt(period: ActivityPeriod, caller: Caller, agent: Agent, { cwd, session }: Mounted): Receipt {
  const status = statusOf(period, agent.parent, caller.scope.ports.config().limits);
  return { name: agent.name, agentType: agent.role.id, cwd, ...session.facts, status };
}
