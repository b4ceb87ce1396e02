import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { roomIn } from "../tools/definition.ts";
import type { Link } from "../tree/session-port.ts";
import { TerminatingCalls } from "./terminating-calls.ts";
import { submittedIn } from "./typed-result.ts";

/** Tells the link of each turn that a child completes, and puts the mail that comes back before its model. */
export function carryMail(pi: ExtensionAPI, link: Link): void {
  const calls = new TerminatingCalls();
  pi.on("tool_execution_end", (event) => calls.toolEnded(event));
  pi.on("turn_end", async ({ outcome, message, toolResults }, ctx) => {
    const { terminates } = calls.turnEnded(toolResults);
    // A turn counts even if Pi's run has been aborted meanwhile: after a compaction, the task goes on.
    if (outcome !== "completed") return;
    const letters = await link.endTurn({
      more: (toolResults.length > 0 && !terminates) || ctx.hasPendingMessages(),
      room: roomIn(ctx),
      submitted: submittedIn(message),
    });
    for (const letter of letters) pi.sendMessage(letter, { triggerTurn: false });
    return letters.length > 0 ? { continue: true } : undefined;
  });
}
