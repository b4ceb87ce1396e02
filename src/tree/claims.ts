/** Taking mail inside a tool call, instead of having it delivered. What a call does not return stays in the mailbox. */
import { childOf, IN_SIDE_CHAT } from "./admission.ts";
import { type Agent, liveAtOrBelow } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { STOP_DEADLINE_MS } from "./ending.ts";
import { callAborted, quote, SubagentError } from "./errors.ts";
import type { Execution } from "./execution.ts";
import { Mailbox } from "./mailbox.ts";
import type { ActivityPeriod } from "./period.ts";
import { statusOf } from "./status.ts";
import type { Mail, Status } from "./types.ts";

export interface Claimed {
  mail: Mail[];
  status: Status;
}

export interface Wait {
  names?: string[];
  until: "any" | "all";
  timeoutMs?: number;
}

export type WaitEnd = "reports" | "question" | "message" | "timeout" | "nothing";

function claimed(period: ActivityPeriod, caller: Caller, mail: Mail[]): Claimed {
  return { mail, status: statusOf(period, caller.parentIn(period), caller.scope.ports.config().limits) };
}

/**
 * Diverts an Execution's mail to this call until it has ended and `afterwards` is done. If either fails, the mail goes
 * to the owner after all. Of two calls, the first gets it.
 */
export async function claim(
  execution: Execution,
  signal: AbortSignal,
  { afterwards, timeoutMs }: { afterwards?: () => Promise<void>; timeoutMs?: number } = {},
): Promise<Mail[]> {
  const { mailbox, scope } = execution.owner;
  const own = new Mailbox();
  if (execution.recipient === mailbox) execution.recipient = own;
  try {
    const ended = await scope.changes.until(() => execution.ended, { signal, timeoutMs });
    if (signal.aborted) throw callAborted();
    if (!ended)
      throw new SubagentError(
        "SUBAGENT_BUSY",
        `${quote(execution.agent.name)} has not stopped yet. It will report when it has.`,
      );
    // An abort from here on is too late: the call must say what it did.
    await afterwards?.();
    return own.take();
  } finally {
    if (execution.recipient === own) execution.recipient = mailbox;
    for (const mail of own.take()) mailbox.post(mail);
    scope.changes.emit();
  }
}

export async function wait(
  period: ActivityPeriod,
  caller: Caller,
  { names, until, timeoutMs }: Wait,
  signal: AbortSignal,
): Promise<Claimed & { end: WaitEnd }> {
  const { mailbox, scope } = caller;
  for (const name of names ?? []) childOf(caller.parentIn(period), name);
  const named = (name: string): boolean => names?.includes(name) ?? true;
  const wanted = (mail: Mail): boolean => mail.kind === "question" || named(mail.name);
  const endOf = (): WaitEnd | undefined => {
    const ready = mailbox.waiting.filter(wanted);
    const pending = [...caller.owned].some(({ agent, recipient }) => recipient === mailbox && named(agent.name));
    if (ready.some(({ kind }) => kind === "question")) return "question";
    if (ready.length > 0 && (until === "any" || !pending)) return "reports";
    if (!pending) return "nothing";
    return caller.hasQueuedSteer() ? "message" : undefined;
  };
  const expiry = new AbortController();
  const cancelTimer = timeoutMs === undefined ? undefined : scope.ports.clock.after(timeoutMs, () => expiry.abort());
  const patience = AbortSignal.any([signal, expiry.signal]);
  // Another wait of the same turn may take the mail first, so the end is judged again at the instant of taking.
  while (!endOf() && !patience.aborted) await scope.changes.until(() => endOf() !== undefined, { signal: patience });
  cancelTimer?.();
  if (signal.aborted) throw callAborted();
  const end = (!expiry.signal.aborted && endOf()) || "timeout";
  const mail = end === "reports" || end === "question" ? mailbox.take(wanted) : [];
  scope.changes.emit();
  return { end, ...claimed(period, caller, mail) };
}

/** Frees an agent's name. Its history stays. */
async function remove(period: ActivityPeriod, agent: Agent): Promise<void> {
  const { children } = agent.parent;
  if (children.get(agent.name) !== agent) return;
  if (liveAtOrBelow(agent).length > 0)
    throw new SubagentError(
      "SUBAGENT_BUSY",
      `${quote(agent.name)} or an agent below it has a new task. Try again later.`,
    );
  agent.removing = true;
  try {
    await agent.erase(period.writer);
    if (children.get(agent.name) === agent) children.delete(agent.name);
  } finally {
    agent.removing = false;
  }
}

export async function stop(
  period: ActivityPeriod,
  caller: Caller,
  name: string,
  removing: boolean,
  signal: AbortSignal,
): Promise<Claimed & { wasRunning: boolean }> {
  const agent = childOf(caller.parentIn(period), name);
  const { execution } = agent;
  const afterwards = async (): Promise<void> => (removing ? remove(period, agent) : undefined);
  if (execution?.isSideChat)
    throw new SubagentError("SUBAGENT_BUSY", `${quote(name)} is ${IN_SIDE_CHAT}`, claimed(period, caller, []).status);
  execution?.cancel({ by: "parent" });
  const mail = execution
    ? await claim(execution, signal, { afterwards, timeoutMs: STOP_DEADLINE_MS })
    : await afterwards().then(() => []);
  return { wasRunning: execution !== undefined, ...claimed(period, caller, mail) };
}
