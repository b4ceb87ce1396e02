/** The wording of tool results. */
import { quote, SubagentError } from "../model/errors.ts";
import type { Mail } from "../model/mail.ts";
import type { Status } from "../model/status.ts";
import { NO_USAGE } from "../model/task.ts";
import { duration, joined, money, tokens } from "../shared/figures.ts";
import type { HandOver } from "../tree/commands.ts";
import type { Merge } from "../tree/git-port.ts";
import type { ToolResult } from "../tree/session-port.ts";
import type { AgentView } from "../tree/view.ts";

/** A whole name that stays on its line. */
function nameText(name: string): string {
  return /[\p{Cc}\u2028\u2029]/u.test(name) ? quote(name) : name;
}

/** Every result and report has a list, so without a cap their cost would grow with the square of the agents. */
const MAX_IN_STATUS = 50;

export function statusText({ delegation, opening }: Status): string {
  const { directSubagents, directSubagentCount, activeDirectSubagentCount, liveAgents, maxLiveAgents, queuedTasks } =
    delegation;
  const byNeed = directSubagents.toSorted((a, b) => Number(a.state === "running") - Number(b.state === "running"));
  const named = new Set(byNeed.slice(-MAX_IN_STATUS));
  const omitted = directSubagentCount - named.size;
  return joined(
    [
      `Your subagents: ${directSubagentCount}, ${activeDirectSubagentCount} running`,
      ...directSubagents
        .filter((agent) => named.has(agent))
        .map(({ name, agentType, state }) => `- ${nameText(name)} (role: ${agentType}): ${state}`),
      omitted > 0 && `(${omitted} older ones are not listed; they can still be asked by name)`,
      `Live agents in the whole tree: ${liveAgents} of ${maxLiveAgents}${opening ? `, including ${opening} still opening` : ""}`,
      queuedTasks !== undefined && `Queued tasks in the whole tree: ${queuedTasks}`,
    ],
    "\n",
  );
}

export function success(text: string, details: object): ToolResult {
  return { text, details: { ok: true, ...details }, isError: false };
}

export function failure({ code, message, status }: SubagentError): ToolResult {
  return {
    text: `${code}: ${message}${status ? `\n\n${statusText(status)}` : ""}`,
    details: { ok: false, error: { code, message }, ...(status && { delegation_status: status.delegation }) },
    isError: true,
  };
}

export function handOverDetails({ as, name, agentType, cwd, thinking, status }: HandOver): object {
  return { name, agent_type: agentType, cwd, status: as, thinking, delegation_status: status.delegation };
}

export function handedOver(handOver: HandOver): ToolResult {
  const { as, name, agentType, thinking, fallback, warning, waitsFor, status } = handOver;
  const quotedName = quote(name);
  const details = handOverDetails(handOver);
  // Dozens may be queued in one turn, and a list in each would fill the context.
  if (as === "queued")
    return success(
      `Task queued for ${quotedName} (role: ${agentType}). It starts ${waitsFor ? `when ${quote(waitsFor)} has completed` : "in its turn"}, and its report will arrive by itself.`,
      details,
    );
  const text =
    as === "steered"
      ? `Steer queued for ${quotedName}. It reads it before its next step; the steer has no report of its own.`
      : `Task submitted to ${quotedName} (role: ${agentType}, thinking: ${thinking}). Its report will arrive by itself. ` +
        `To redirect it while it runs, call ask_subagent with name ${quotedName} and isSteer: true.`;
  return success(joined([text, fallback, warning, statusText(status)], "\n\n"), details);
}

/** What a script gets from a typed call. `output` is null unless the task completed. */
export function typedValue(name: string, mail: Mail[]): object {
  const report = mail.find((piece) => piece.kind === "report");
  if (!report)
    return { name, outcome: "aborted", output: null, error: "Its report went to another call.", usage: NO_USAGE };
  const { outcome, output = null, error, usage } = report;
  return { name, outcome, output, ...(error && { error }), usage };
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
