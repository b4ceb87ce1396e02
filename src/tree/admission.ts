import type { Agent, Parent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { callAborted, lockLost, quote, rootClosing, SubagentError } from "./errors.ts";
import { Execution, type Task } from "./execution.ts";
import { depthLimit } from "./mandate.ts";
import type { ActivityPeriod } from "./period.ts";
import { statusOf } from "./status.ts";

/** Throws unless the caller may still act in this period. */
export function checkOpen(period: ActivityPeriod, caller: Caller, signal: AbortSignal): void {
  if (caller.scope.closing) throw rootClosing();
  if (period.lost) throw lockLost();
  if (caller.closed || signal.aborted) throw callAborted();
}

/** A caller reaches its own direct children, by their whole name. */
export function childOf(parent: Parent, name: string): Agent {
  const agent = parent.children.get(name);
  if (agent) return agent;
  const known = [...parent.children.keys()].slice(-20).map(quote).join(", ");
  const next = known ? `Use one of ${known}, or create it with subagent.` : "Create it with subagent.";
  throw new SubagentError("SUBAGENT_NOT_FOUND", `You have no subagent named ${quote(name)}. ${next}`);
}

export const IN_SIDE_CHAT = "in a side chat with the user, which sends you no report. Ask it again later.";

/** What a busy agent is doing, to follow "is". */
export function doing({ phase, mounted, openDialogs, signal, progress }: Execution): string {
  if (phase === "closing" || signal.aborted) return "closing";
  if (openDialogs > 0) return "waiting for the user to answer a dialog";
  if (phase === "opening") return "opening";
  if (phase === "working") return progress.activity ? `working (${progress.activity})` : "working";
  const children = mounted?.caller.owned.size;
  if (!mounted?.caller.hasMail) return "waiting for its children";
  return children ? "waiting for its children and for their reports to be read" : "waiting for reports to be read";
}

/** Checks and reserves in one synchronous step. Nothing is ever queued. */
export function admit(period: ActivityPeriod, owner: Caller, agent: Agent, task: Task): Execution {
  const { limits } = owner.scope.ports.config();
  const refuse = (code: "SUBAGENT_BUSY" | "LIVE_AGENT_LIMIT", message: string): SubagentError =>
    new SubagentError(code, message, statusOf(period, agent.parent, limits));

  if (agent.leaving)
    throw new SubagentError("SUBAGENT_NOT_FOUND", `${quote(agent.name)} is being removed. Create a new one.`);
  if (agent.execution?.isSideChat) throw refuse("SUBAGENT_BUSY", `${quote(agent.name)} is ${IN_SIDE_CHAT}`);
  if (agent.execution) {
    const steer = agent.execution.phase === "working" ? ", or steer it with isSteer: true" : "";
    throw refuse("SUBAGENT_BUSY", `${quote(agent.name)} is ${doing(agent.execution)}. Wait for its report${steer}.`);
  }
  if (agent.path.length > limits.maxDepth) throw depthLimit(limits);
  if (period.executions.size >= limits.maxLiveAgents) {
    const message = `All ${limits.maxLiveAgents} slots of the tree are in use (max_live_agents).`;
    throw refuse("LIVE_AGENT_LIMIT", `${message} Wait for a report, or do the work yourself.`);
  }
  const siblings = [...period.executions].filter((execution) => execution.agent.parent === agent.parent);
  if (siblings.length >= limits.maxChildrenPerAgent) {
    const message = `You already have ${siblings.length} live subagents (max_children_per_agent).`;
    throw refuse("LIVE_AGENT_LIMIT", `${message} Wait for a report.`);
  }
  return new Execution(period, owner, agent, task);
}
