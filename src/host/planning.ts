/**
 * Whether `pi-plan-mode` is planning. It guards the root from its own memory and switches no tool off, so a child's
 * copy of it knows nothing. But it writes an entry each time that the user switches it on or off.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { field } from "../shared/text.ts";

const IN_PROMPT = "[PLAN MODE ACTIVE - DO NOT EXECUTE]";

/** Returns the function that says how it stands now. */
export function followPlanning(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs): () => boolean {
  const lastEntry = (): unknown =>
    ctx.sessionManager.getEntries().findLast((entry) => entry.type === "custom" && entry.customType === "plan-mode");
  const atStart = lastEntry();
  return () => {
    const entry = lastEntry();
    if (!entry || !pi.getCommands().some(({ name }) => name === "plan:approve")) return false;
    const state = field(entry, "data");
    const isOn = field(state, "active") === true;
    if (entry !== atStart) return isOn;
    // When a session starts, it plans again if the plan's file is still there, even after an entry that ended the plan.
    return (isOn && fs.existsSync(String(field(state, "planPath")))) || ctx.getSystemPrompt().includes(IN_PROMPT);
  };
}
