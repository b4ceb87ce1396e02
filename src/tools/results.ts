/** The wording of tool results. */

import { joined } from "../shared/figures.ts";
import { quote, type SubagentError } from "../tree/errors.ts";
import type { Receipt } from "../tree/operations.ts";
import type { ToolResult } from "../tree/ports.ts";
import type { Status } from "../tree/types.ts";

/** A whole name that stays on its line. */
export function nameText(name: string): string {
  return /\p{Cc}/u.test(name) ? quote(name) : name;
}

export function statusText({ delegation, opening }: Status): string {
  const { directSubagents, directSubagentCount, activeDirectSubagentCount, omittedCount } = delegation;
  return [
    `Your subagents: ${directSubagentCount}, ${activeDirectSubagentCount} running`,
    ...directSubagents.map(({ name, agentType, state }) => `- ${nameText(name)} (role: ${agentType}): ${state}`),
    ...(omittedCount ? [`(${omittedCount} older ones are not listed; they can still be asked by name)`] : []),
    `Live agents in the whole tree: ${delegation.liveAgents} of ${delegation.maxLiveAgents}${opening ? `, including ${opening} still opening` : ""}`,
  ].join("\n");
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

export function receiptDetails(
  { name, agentType, cwd, thinking, status }: Receipt,
  as: "submitted" | "steered" | "finished",
): object {
  return { name, agent_type: agentType, cwd, status: as, thinking, delegation_status: status.delegation };
}

export function handedOver(receipt: Receipt, as: "submitted" | "steered"): ToolResult {
  const { name, agentType, thinking, fallback, status } = receipt;
  const quoted = quote(name);
  const text =
    as === "steered"
      ? `Steer queued for ${quoted}. It reads it before its next step; the steer has no report of its own.`
      : `Task submitted to ${quoted} (role: ${agentType}, thinking: ${thinking}). Its report will arrive by itself. ` +
        `To redirect it while it runs, call ask_subagent with name ${quoted} and isSteer: true.`;
  return success(joined([text, fallback, statusText(status)], "\n\n"), receiptDetails(receipt, as));
}
