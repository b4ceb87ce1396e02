/** Hands an agent a task or a steer, and words the answer that the command returns. */

import { callAborted, quote, rootClosing, SubagentError } from "../model/errors.ts";
import type { Agent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import type { Execution } from "./execution.ts";
import type { Task } from "./opening.ts";
import type { SessionFacts } from "./session-port.ts";
import { doing, IN_SIDE_CHAT } from "./slots.ts";
import type { Writer } from "./store-port.ts";
import { launch, readerOf, type Tree } from "./tree.ts";
import type { Mail, Status } from "./types.ts";

export interface Order
  extends Pick<Task, "prompt" | "timeoutMs" | "switchedOff" | "outputSchema" | "maxCost" | "choice"> {
  /** The command lasts as long as the task, and returns its mail. */
  wait?: boolean;
  /** For the user's ask: the agent's parent hears nothing of this task. */
  isSideChat?: boolean;
}

/** The answer to a task or a steer that was handed over. */
export interface HandOver extends Partial<SessionFacts> {
  as: "submitted" | "queued" | "steered";
  isTyped: boolean;
  /** Says that its cost cap cannot work. */
  warning?: string;
  name: string;
  agentType: string;
  cwd: string;
  status: Status;
  mail?: Mail[];
}

/** How much of the user's own words a report repeats. */
const MAX_QUOTED = 500;

/** Until it is accepted, or with `wait` until it ends, a task belongs to the command: aborting that cancels it. */
export async function startTask(
  tree: Tree,
  caller: Caller,
  writer: Writer,
  agent: Agent,
  order: Order & Task,
  signal: AbortSignal,
): Promise<HandOver> {
  const owner = order.isSideChat ? caller : readerOf(tree, agent);
  const execution = launch(tree, writer, owner, agent, order);
  quoteUser(caller, execution, "gave it this task", order.prompt);
  const cancel = (): void => {
    if (execution.isAccepted && !order.wait) return;
    const leaving = execution.isAccepted && caller.standing.isLeaving?.();
    if (leaving) void leaving.then((hasLeft) => hasLeft || execution.cancel({ by: "call" }));
    else execution.cancel({ by: "call" });
  };
  const untilEnded = async (): Promise<void> => {
    if (!(await tree.services.changes.until(() => execution.ended, { signal }))) throw callAborted();
  };
  signal.addEventListener("abort", cancel);
  try {
    const claimed = order.wait ? execution.claimMail(untilEnded) : undefined;
    // A refusal waits for its rollback, even when the claim has already given up.
    await Promise.allSettled([execution.accepted, claimed]);
    const handOver = handOverOf(tree, execution, await execution.accepted);
    const mail = await claimed;
    if (mail?.length === 0 && tree.closing.aborted) throw rootClosing();
    return { ...handOver, mail };
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

export async function steerTask(
  tree: Tree,
  caller: Caller,
  agent: Agent,
  text: string,
  signal: AbortSignal,
): Promise<HandOver> {
  const execution = tree.slots.of(agent);
  const name = quote(agent.name);
  const refuse = (state: string): SubagentError => new SubagentError("SUBAGENT_NOT_STEERABLE", `${name} is ${state}`);
  if (!execution) {
    const state = agent.state === "done" ? "idle" : "interrupted";
    throw refuse(`${state}. Call ask_subagent without isSteer to give it a task.`);
  }
  if (execution.isSideChat && !caller.standing.isUser) throw refuse(IN_SIDE_CHAT);
  const result = await execution.steer(text, signal);
  if (!result) throw refuse(`${doing(execution)}. Wait for its report.`);
  if (result.is === "not-streaming")
    throw refuse("not streaming at this moment. Steer again shortly, or wait for its report.");
  if (result.is !== "queued") {
    const reason = result.is === "refused" ? result.reason : "An extension's input hook consumed the steer.";
    const message = `${reason} ${name} carries on with its task; reword the steer or wait for its report.`;
    throw new SubagentError("STEER_NOT_QUEUED", message);
  }
  quoteUser(caller, execution, "wrote to it during this task", text);
  return { ...handOverOf(tree, execution, await execution.accepted), as: "steered" };
}

/** A parent cannot make sense of a report without knowing what the user told the agent. */
function quoteUser(caller: Caller, execution: Execution, did: string, text: string): void {
  if (caller.standing.isUser) execution.addNote(`The user ${did}: ${quote(text.slice(0, MAX_QUOTED))}`);
}

function handOverOf(tree: Tree, { agent, facts, limits, checks }: Execution, cwd: string): HandOver {
  const about = { name: agent.name, agentType: agent.role.id, cwd, isTyped: checks.wanted.schema !== undefined };
  const status = tree.slots.statusOf(agent.parent);
  return {
    as: facts ? "submitted" : "queued",
    ...about,
    ...facts,
    warning: facts && limits.warningFor(facts),
    status,
  };
}
