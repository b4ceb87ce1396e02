/** The wording of tool results. */
import { quote, SubagentError } from "../model/errors.ts";
import { duration, joined, money, tokens } from "../shared/figures.ts";
import type { HandOver } from "../tree/commands.ts";
import type { Merge } from "../tree/git-port.ts";
import type { ToolResult } from "../tree/session-port.ts";
import type { AgentView } from "../tree/view.ts";

/** A whole name that stays on its line. */
export function nameText(name: string): string {
  return /[\p{Cc}\u2028\u2029]/u.test(name) ? quote(name) : name;
}

export function success(text: string, details: object): ToolResult {
  return { text, details: { ok: true, ...details }, isError: false };
}

export function failure({ code, message, status }: SubagentError): ToolResult {
  return {
    text: `${code}: ${message}`,
    details: { ok: false, error: { code, message }, ...(status && { delegation_status: status.delegation }) },
    isError: true,
  };
}

export function handOverDetails({ as, name, agentType, cwd, thinking, otherModel, status }: HandOver): object {
  const model = otherModel && { model: otherModel };
  return { name, agent_type: agentType, cwd, status: as, thinking, ...model, delegation_status: status.delegation };
}

export const LOST_SCHEMA = "Its last task had an output_schema, and this one has none, so it answers in words.";

export function handedOver(handOver: HandOver): ToolResult {
  const { as, name, agentType, otherModel, thinking, fallback, warning, waitsFor } = handOver;
  const facts = joined([`role: ${agentType}`, otherModel && `model: ${otherModel}`, `thinking: ${thinking}`], ", ");
  const texts = {
    queued: `Task queued for ${quote(name)} (role: ${agentType}). It starts ${waitsFor ? `when ${quote(waitsFor)} has completed` : "when a slot is free"}.`,
    steered: `Steer queued for ${quote(name)}. It reads it before its next step; the steer has no report of its own.`,
    submitted: `Task submitted to ${quote(name)} (${facts}).`,
  };
  const lostSchema = handOver.lostSchema && as !== "steered" && LOST_SCHEMA;
  return success(joined([texts[as], fallback, warning, lostSchema], "\n\n"), handOverDetails(handOver));
}

export function merged(name: string, merge: Merge): ToolResult {
  if (merge.is === "merged") return success(merge.message, { name, status: "merged" });
  const next =
    merge.resolution && `To resolve it, call ask_subagent with this prompt, then merge again: ${merge.resolution}`;
  return failure(
    new SubagentError(
      merge.is === "conflict" ? "MERGE_CONFLICT" : "MERGE_FAILED",
      joined([merge.message, next], "\n\n"),
    ),
  );
}

// The wording of `list_subagents`.

const MAX_AT_REST = 100;

export function listing(views: AgentView[]): ToolResult {
  const omitted = new Set(views.filter(({ state }) => state !== "running").slice(0, -MAX_AT_REST));
  const agents = views
    .filter((view) => !omitted.has(view))
    .map(({ path, role, state, live, last, usage }) => ({
      path,
      agentType: role,
      state,
      activity: live?.sideChat
        ? "in a side chat with the user"
        : live?.needsUser
          ? "waiting for the user"
          : live?.activity,
      outcome: live ? undefined : last?.outcome,
      elapsedMs: (live ?? last)?.elapsedMs,
      usage,
    }));
  const lines = agents.map(({ path, agentType, state, activity, outcome, elapsedMs, usage }) => {
    const used = usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
    const facts = [
      state,
      activity,
      outcome,
      elapsedMs !== undefined && duration(elapsedMs),
      used > 0 && `${tokens(used)} tokens`,
      money(usage.cost),
    ];
    return `${"  ".repeat(path.length - 1)}- ${nameText(path.at(-1) ?? "")} (role: ${agentType}): ${joined(facts, ", ")}`;
  });
  const text = joined(
    [...lines, omitted.size > 0 && `(${omitted.size} older ones are not listed; give a name to see one)`],
    "\n",
  );
  return success(text || "You have no subagents.", { agents, omittedCount: omitted.size });
}
