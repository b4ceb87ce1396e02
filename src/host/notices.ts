/** What a person could otherwise miss: agents that run on after Esc, and agents that a restart interrupted. */
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { field, pathLabel } from "../shared/text.ts";
import type { Controls } from "../tree/controls.ts";
import { messageOf, quote } from "../tree/errors.ts";
import type { Person } from "../tree/ports.ts";
import type { AgentView } from "../tree/view.ts";
import { STARTED } from "./lifecycle.ts";

const INTERRUPTED = "subagent-interrupted";
const MAX_NAMED = 10;

/** Whether the last that the model heard of this child was that it had been interrupted. */
function isKnown(branch: SessionEntry[], name: string): boolean {
  for (const entry of branch.toReversed()) {
    const names = entry.type === "custom_message" && entry.customType === INTERRUPTED && field(entry.details, "names");
    if (Array.isArray(names) && names.includes(name)) return true;
    if (entry.type === "custom" && entry.customType === STARTED && field(entry.data, "name") === name) return false;
  }
  return false;
}

/** Returns the functions that remove the handlers. */
export function giveNotices(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  controls: Controls,
  person: Person,
): (() => void)[] {
  const interrupted = (): AgentView[] => controls.views().filter(({ shownState }) => shownState === "interrupted");
  const branch = ctx.sessionManager.getBranch();
  let untold = controls.peek().then(
    () => {
      const all = interrupted();
      const tops = all.flatMap(({ path }) => (path.length === 1 ? path : [])).filter((name) => !isKnown(branch, name));
      const news = all.filter(({ path }) => tops.includes(path[0] ?? ""));
      const named = news.slice(0, MAX_NAMED).map(({ path }) => pathLabel(path));
      const more = news.length > MAX_NAMED ? ` and ${news.length - MAX_NAMED} more` : "";
      const message = `Interrupted when this session last ended: ${named.join(", ")}${more}. They can be asked again: see /agents.`;
      if (news.length > 0) person.notify([], message, "warning");
      return tops;
    },
    (error: unknown) => {
      person.notify([], `Subagents: ${messageOf(error)}`, "warning");
      return [];
    },
  );

  return [
    pi.on("before_agent_start", async () => {
      const names = (await untold).filter((name) =>
        interrupted().some(({ path }) => path.length === 1 && path[0] === name),
      );
      untold = Promise.resolve([]);
      if (names.length === 0) return undefined;
      const content = `[Subagent notice, not the user's words] These subagents were interrupted when the session last ended, and will not report: ${names.map(quote).join(", ")}. Each keeps its conversation, and ask_subagent continues it.`;
      return { message: { customType: INTERRUPTED, content, display: false, details: { names } } };
    }),
    pi.on("agent_settled", ({ aborted }) => {
      const count = controls.liveViews().filter(({ live }) => live?.activity !== "closing").length;
      const agents = count === 1 ? "1 agent is" : `${count} agents are`;
      if (aborted && count > 0) person.notify([], `${agents} still running. To stop: /agents stop all`, "info");
    }),
  ];
}
