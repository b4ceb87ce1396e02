/**
 * For users of pi-plan-mode, which guards only the session that you type /plan into. While that session plans, this
 * refuses to start any agent but an explorer, or to give an agent more work. Copy it to ~/.pi/agent/extensions/.
 */
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";

/** pi-plan-mode writes an entry each time that it is switched on or off. */
function isPlanning(entries: SessionEntry[]): boolean {
  const last = entries.filter((entry) => entry.type === "custom").findLast((entry) => entry.customType === "plan-mode");
  return Object(last?.data).active === true;
}

export default function planModeGuard(pi: ExtensionAPI): void {
  pi.on("tool_call", ({ toolName, input }, ctx) => {
    const explores = "agent_type" in input && input.agent_type === "explore";
    const givesWork = toolName === "ask_subagent" || (toolName === "subagent" && !explores);
    if (!givesWork || !isPlanning(ctx.sessionManager.getEntries())) return undefined;
    return { block: true, reason: 'Plan mode is on. Until it ends, only a new "explore" subagent may be given work.' };
  });
}
