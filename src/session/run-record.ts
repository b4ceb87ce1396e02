/** Works out from Pi's events how one run of the session port ended. */
import { type AssistantMessage, isRetryableAssistantError, type ToolResultMessage } from "@earendil-works/pi-ai";
import type { AgentSessionEvent } from "@earendil-works/pi-coding-agent";
import { oneLine, textOf } from "../shared/text.ts";
import type { RunResult } from "../tree/session-port.ts";
import { TerminatingCalls } from "./terminating-calls.ts";

type End = Omit<RunResult, "text">;

function answerOf({ content }: AssistantMessage | ToolResultMessage): string {
  const text = textOf(content);
  return text.trim() ? text : "";
}

function endOf(reply: AssistantMessage): End {
  if (reply.stopReason === "error")
    return { end: "failed", error: reply.errorMessage, retryable: isRetryableAssistantError(reply) };
  if (reply.stopReason === "aborted") return { end: "aborted" };
  if (reply.stopReason === "length") return { end: "cut-off" };
  if (answerOf(reply)) return { end: "answered" };
  return { end: reply.content.some((part) => part.type !== "text") ? "non-text" : "empty" };
}

function endByTools(results: ToolResultMessage[]): End {
  const failure = results.find(({ isError }) => isError);
  if (!failure) return { end: "answered" };
  const cause = oneLine(answerOf(failure), 2_000) || "it gave no reason";
  return { end: "failed", error: `The tool ${failure.toolName} ended the run with an error: ${cause}` };
}

export class RunRecord {
  /** The latest answer of this run. Pi's own "last assistant text" can be that of an earlier task. */
  text = "";
  /** How the latest turn ended. Undefined until the model has replied. */
  end: End | undefined;
  /** Whether the latest turn left the model nothing to do: it was a final reply, or its tools ended the run. */
  finished = false;
  /** Why Pi's latest run was cut short, if it was. */
  interruption: "abort" | "compaction" | undefined;
  /** How many of Pi's runs have ended since the model last got through a turn. */
  runsSinceProgress = 0;
  readonly #calls = new TerminatingCalls();

  observe(event: AgentSessionEvent): void {
    if (event.type === "tool_execution_end") this.#calls.toolEnded(event);
    if (event.type === "turn_start") this.finished = false;
    if (event.type === "turn_end" && event.message.role === "assistant")
      this.#endTurn(event.message, event.toolResults);
    if (event.type === "agent_settled") {
      this.interruption = event.aborted ? "abort" : undefined;
      this.runsSinceProgress++;
    }
    // `ctx.compact()` aborts the run and starts once that has settled, so only the order tells it from a plain abort.
    if (event.type === "compaction_start" && event.reason === "manual" && this.interruption) {
      this.interruption = "compaction";
    }
  }

  #endTurn(reply: AssistantMessage, results: ToolResultMessage[]): void {
    const { terminates } = this.#calls.turnEnded(results);
    const toolTexts = terminates ? results.filter(({ isError }) => !isError).map(answerOf) : [];
    this.text = toolTexts.filter(Boolean).join("\n\n") || answerOf(reply) || this.text;
    this.end = terminates ? endByTools(results) : endOf(reply);
    if (reply.stopReason === "error" || reply.stopReason === "aborted") return;
    this.finished = terminates || results.length === 0;
    this.runsSinceProgress = 0;
  }
}
