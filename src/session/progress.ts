import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../shared/text.ts";
import type { Link } from "../tree/ports.ts";
import type { Usage } from "../tree/types.ts";

const KEY_ARGUMENTS = ["command", "pattern", "path", "name", "query", "url"];

/** A tool with its key argument, such as `bash npm test`. */
export function toolActivity(tool: string, args: unknown): string {
  const given = new Map<string, unknown>(Object.entries(args ?? {}));
  const key = [...KEY_ARGUMENTS.map((name) => given.get(name)), ...given.values()].find(
    (value) => typeof value === "string",
  );
  return oneLine(`${tool} ${key ?? ""}`);
}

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
  const reportTools = (): void => link.progress({ activity: [...running.values()].at(-1) ?? "thinking" });

  session.subscribe((event) => {
    switch (event.type) {
      case "turn_start":
        return reportTools();
      case "tool_execution_start":
        running.set(event.toolCallId, toolActivity(event.toolName, event.args));
        reportUsage();
        return reportTools();
      case "tool_execution_end":
        running.delete(event.toolCallId);
        return reportTools();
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
