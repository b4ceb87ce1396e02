/** A worktree agent's history can be opened as a session of Pi. It then runs in the checkout, and must be told so. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AgentRecord } from "../model/agent.ts";
import { asNotice, ENTRY } from "../model/mail.ts";
import { isolates } from "../model/role.ts";
import type { UserFiles } from "../settings/files.ts";
import { oneLine } from "../shared/text.ts";
import { takeInventory } from "../store/inventory.ts";
import { headerOf } from "../store/past.ts";

const WIDGET = "subagent-opened-history";

/** The agent itself, or the nearest lead whose worktree it shared. One in an external directory shared none. */
function worktreeOwner({ fs, agentDir }: UserFiles, sessionId: string): AgentRecord | undefined {
  for (const { agents } of takeInventory(fs, agentDir).trees) {
    const own = agents.find(({ record }) => record.sessionId === sessionId);
    if (!own) continue;
    const cwdOf = ({ sessionFile }: AgentRecord): string | undefined => headerOf(fs, sessionFile)?.cwd;
    const line = agents
      .filter(({ path }) => path.every((name, at) => name === own.path[at]))
      .map(({ record }) => record);
    return line.findLast((it) => isolates(it.roleSnapshot, "worktree") && cwdOf(it) === cwdOf(own.record));
  }
  return undefined;
}

/** The model is told with the user's first message, so that only looking leaves the history as it is. */
export function sayWhereItRuns(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  files: UserFiles,
  warn: (text: string) => void,
): void {
  const owner = worktreeOwner(files, ctx.sessionManager.getSessionId());
  if (!owner) return;
  const { branch } = owner;
  const kept = branch && files.fs.existsSync(branch.worktree) ? `, and in ${branch.worktree}` : "";
  const work = branch ? `is on the branch ${branch.name}${kept}` : "was merged or discarded, if there was any";
  const text = `This subagent's conversation now runs in ${ctx.cwd} itself, and not in a worktree. Edits change those files, and nothing is committed for it. Its earlier work ${work}.`;
  const warning = `${oneLine(text, 1_000)} To go on in the worktree, write to the agent from its own session.`;
  // In the terminal a notice would stand above the whole conversation, out of sight.
  if (ctx.mode === "tui") ctx.ui.setWidget(WIDGET, [ctx.ui.theme.fg("warning", warning)]);
  else warn(warning);
  const stop = pi.on("before_agent_start", () => {
    stop();
    if (ctx.mode === "tui") ctx.ui.setWidget(WIDGET, undefined);
    const content = asNotice(`${text} This holds until a parent gives you a task again.`);
    return { message: { customType: ENTRY.reminder, content, display: false } };
  });
}
