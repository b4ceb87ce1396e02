import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { SHELLS } from "../tree/role.ts";
import type { Link } from "../tree/session-port.ts";
import type { Usage } from "../tree/types.ts";
import { toolActivity } from "./tool-use.ts";

/** Tells the link what the session does. Returns a function that brings its usage up to date. */
export function reportProgress(session: AgentSession, link: Link): () => void {
  // Pi's totals cover the whole history, so we subtract what earlier tasks had used.
  const before = session.getSessionStats();
  const reportUsage = (): void => {
    const { tokens, cost } = session.getSessionStats();
    const spent = (kind: Exclude<keyof Usage, "cost">): number => tokens[kind] - before.tokens[kind];
    const counts = {
      input: spent("input"),
      output: spent("output"),
      cacheRead: spent("cacheRead"),
      cacheWrite: spent("cacheWrite"),
    };
    link.progress({ usage: { ...counts, cost: cost - before.cost } });
  };
  const running = new Map<string, string>();
  const reportTools = (): void => {
    const activities = [...running.values()];
    const runsCommand = activities.some((activity) => SHELLS.some((shell) => activity.startsWith(`${shell} `)));
    link.progress({ activity: activities.at(-1) ?? "thinking", runsCommand });
  };

  session.subscribe((event) => {
    switch (event.type) {
      case "turn_start":
        return reportTools();
      case "tool_execution_start":
        running.set(event.toolCallId, toolActivity(event.toolName, event.args));
        return reportTools();
      case "tool_execution_end":
        running.delete(event.toolCallId);
        return reportTools();
      // A cost cap is checked at the end of the turn. Pi's totals have the reply once this event has been handled.
      case "message_end":
        return event.message.role === "assistant" ? queueMicrotask(reportUsage) : undefined;
      case "turn_end":
      case "compaction_end":
        return reportUsage();
      case "auto_retry_start":
        return link.progress({ activity: `retrying, attempt ${event.attempt} of ${event.maxAttempts}` });
      case "compaction_start":
        return link.progress({ activity: "compacting" });
    }
  });
  return reportUsage;
}
