/** A summary may leave out the subagents that are still at work, and their parent would then start them again. */
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { quote } from "../model/errors.ts";
import { asNotice } from "../model/mail.ts";
import { firstOf, joined } from "../shared/figures.ts";
import { field } from "../shared/json.ts";

const ENTRY = "subagent-running";
const MAX_NAMES = 50;

function noteOn(names: string[]): string {
  return [
    `At the time of this summary, these subagents of yours were still running: ${firstOf(names, MAX_NAMES, quote)}.`,
    "Each reports by itself when it ends, so do not start its work again.",
  ].join(" ");
}

const isNote = (entry: SessionEntry): boolean => entry.type === "custom" && entry.customType === ENTRY;

/** The note that was saved with the latest summary on the current branch, if that summary has one. */
function savedNote({ sessionManager }: ExtensionContext): string | undefined {
  const entry = sessionManager.getBranch().findLast((entry) => entry.type === "compaction" || isNote(entry));
  const text = entry?.type === "custom" ? field(entry.data, "text") : undefined;
  return typeof text === "string" ? text : undefined;
}

/**
 * From each compaction on, every request names the agents that were running then, directly after the summary. An
 * automatic compaction goes straight into the next request, so a message sent to Pi would come too late. The words are
 * saved in the session, because a provider's cache and thinking signatures need them unchanged after a reload too.
 * A child's note begins with its `introduction`, which the summary has replaced.
 * Returns the function that removes the handlers.
 */
export function nameRunningAfterCompaction(
  pi: ExtensionAPI,
  running: () => Promise<string[]>,
  introduction?: string,
): () => void {
  let stopInserting: (() => void) | undefined;
  const startInserting = (): void => {
    // A plain `context` handler would make Pi merge the conversation's system messages, which changes the prefix.
    stopInserting ??= pi.on("context_with_system", ({ messages }, ctx) => {
      const at = messages.findIndex(({ role }) => role === "compactionSummary");
      const [summary, content] = [messages[at], savedNote(ctx)];
      if (!summary || !content) return undefined;
      const { timestamp } = summary;
      return {
        messages: messages.toSpliced(at + 1, 0, {
          role: "custom",
          customType: ENTRY,
          content,
          display: false,
          timestamp,
        }),
      };
    });
  };
  const stopRestoring = pi.on("turn_start", (_event, ctx) => {
    stopRestoring();
    if (ctx.sessionManager.getEntries().some(isNote)) startInserting();
  });
  const stopSaving = pi.on("session_compact", async () => {
    const names = await running();
    const text = joined([introduction, names.length > 0 && noteOn(names)], " ");
    if (!text) return;
    pi.appendEntry(ENTRY, { text: asNotice(text) });
    startInserting();
  });
  return () => {
    stopRestoring();
    stopSaving();
    stopInserting?.();
  };
}
