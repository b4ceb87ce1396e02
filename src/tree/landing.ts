/** What a diff, a merge or a discard acts on, and who may ask for one. */

import { messageOf, quote, SubagentError } from "../model/errors.ts";
import { agentAt, type Parent } from "./agent.ts";
import type { Standing } from "./caller.ts";
import type { LandingRequest } from "./git-port.ts";
import type { Services } from "./services.ts";

/** An agent, by the names from the caller down to it, or a branch that no agent of this tree has. */
export type Whose = string[] | { stray: string };

export function landingRequest(
  { leftovers, attached }: Services,
  top: Parent,
  { place, mandate }: Standing,
  whose: Whose,
): LandingRequest {
  const agent = Array.isArray(whose) ? agentAt(top, whose) : undefined;
  const name = Array.isArray(whose) ? (whose.at(-1) ?? "") : whose.stray;
  const branch = agent ? agent.record?.branch : leftovers.strays.find(({ branch }) => branch.name === name)?.branch;
  if (!branch) {
    const cause = "It changed nothing, or it works without a worktree, where its changes are in place already.";
    throw new SubagentError("MERGE_FAILED", `${quote(name)} has no branch. ${cause}`);
  }
  const own = mandate();
  const isExternal = !(own instanceof SubagentError) && own.externalDirectories.includes(branch.target);
  return {
    branch,
    checkout: place && !isExternal ? place.cwd : branch.target,
    timeoutMs: attached.config.worktreeTimeoutMs,
    summary: { agent: name, task: agent?.tasks.at(-1)?.firstLine ?? "", report: "", isUnfinished: true },
    isStray: !agent,
  };
}

export function refuseIfLive(top: Parent, whose: Whose): void {
  const agent = Array.isArray(whose) ? agentAt(top, whose) : undefined;
  if (agent?.isLive)
    throw new SubagentError("SUBAGENT_BUSY", `${quote(agent.name)} is still at work. Wait for its report, or stop it.`);
}

export function asLandingFailure(error: unknown): never {
  throw error instanceof SubagentError ? error : new SubagentError("MERGE_FAILED", `${messageOf(error)}.`);
}
