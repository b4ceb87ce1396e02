/** The rows of agents and strays, styled and as plain text, and the borders, hints and lists that screens share. */
import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { forUser } from "../model/errors.ts";
import { type AgentStatus, tallyOf, wordOf } from "../model/status.ts";
import { costsByModel } from "../model/task.ts";
import { duration, firstOf, joined, money } from "../shared/figures.ts";
import { oneLine, pathLabel } from "../shared/text.ts";
import type { AtWork } from "../store/at-work.ts";
import type { Continued } from "../tree/continue.ts";
import type { Leftover } from "../tree/git-port.ts";
import type { AgentView } from "../tree/view.ts";
import { OUTCOME_MARKS, shortModel } from "./cards.ts";

/** The path of another session's agent starts with that session's label. */
export interface ShownView extends AgentView {
  /** Set for another session's agent: the line above that session's rows. */
  heading?: string;
  /** Set if another process is running it. */
  elsewhere?: { tree: AtWork; activity: string; startedAt?: number };
}

/** The branch or worktree of an agent that was removed, or that belongs to a session which is not open here. */
export interface Stray {
  stray: string;
  leftover: Leftover;
}

/** Time and cost are dropped before the activity gets narrower than this. */
const MIN_ACTIVITY = 12;

export function indent({ path }: AgentView): string {
  return "  ".repeat(path.length - 1);
}

export const isQueued = ({ status }: AgentView): boolean => status === "queued";

/** Whether the user should look at it. */
export const wantsLook = ({ live }: AgentView): boolean => Boolean(live?.needsUser || live?.trouble);

/** `name[turns]` while it is live. */
export function title(view: AgentView): string {
  const { path, live } = view;
  return `${oneLine(path.at(-1) ?? "", 40)}${live && !isQueued(view) ? `[${live.turns}]` : ""}`;
}

/** Empty if nothing is left. */
function leftText({ unmerged, merged, worktree }: Leftover): string {
  const branch = unmerged ? `unmerged ${oneLine(unmerged)}` : merged && `nothing to merge on ${oneLine(merged)}`;
  return joined([worktree && !unmerged ? "" : branch, worktree && `worktree ${oneLine(worktree, 400)}`], ", ");
}

const IN_ANOTHER_WINDOW = "running in another window";

export function activity(view: ShownView): string {
  const { live, status, last, leftover = {}, elsewhere, heading } = view;
  if (elsewhere) {
    const place = elsewhere.tree.isDetached ? "detached" : IN_ANOTHER_WINDOW;
    return joined([!heading && place, oneLine(elsewhere.activity)], ": ");
  }
  if (live?.needsUser) return "needs you";
  if (live) return joined([live.trouble, live.sideChat && "side chat", oneLine(live.activity)], ": ");
  if (status === "elsewhere") return IN_ANOTHER_WINDOW;
  const why = (status === "failed" || status === "incomplete") && last?.error;
  return `${joined([wordOf(view.status), leftText(leftover)], ", ")}${why ? `: ${oneLine(forUser(why))}` : ""}`;
}

export function figures(view: ShownView): string[] {
  const { live, usage, otherModel, elsewhere } = view;
  const elapsedMs = elsewhere?.startedAt ? Math.max(Date.now() - elsewhere.startedAt, 0) : live?.elapsedMs;
  const time = elapsedMs === undefined || isQueued(view) ? "" : duration(elapsedMs);
  return [shortModel(otherModel), time, money(usage.cost)].filter(Boolean);
}

const STATUS_MARKS: Partial<Record<AgentStatus, [ThemeColor, string]>> = {
  ...OUTCOME_MARKS,
  stopped: OUTCOME_MARKS.aborted,
  interrupted: OUTCOME_MARKS.aborted,
  waiting: ["muted", "○"],
  queued: ["dim", "◌"],
};

function mark({ live, status, state }: AgentView): [ThemeColor, string] {
  if (live?.needsUser) return ["warning", "?"];
  if (live?.trouble) return ["warning", "●"];
  return STATUS_MARKS[status] ?? (state === "running" ? ["accent", "●"] : ["muted", "·"]);
}

export function agentRow(view: AgentView, width: number, theme: Theme): string {
  const head = `${indent(view)}${theme.fg(...mark(view))} ${theme.bold(title(view))} `;
  const doing = activity(view);
  const shown = figures(view);
  const room = (): number => width - visibleWidth(head) - shown.reduce((sum, figure) => sum + figure.length + 2, 0);
  while (shown.length > 0 && room() < Math.min(MIN_ACTIVITY, visibleWidth(doing))) shown.pop();
  const middle = theme.fg(wantsLook(view) ? "warning" : "muted", doing);
  const tail = theme.fg("dim", shown.map((figure) => `  ${figure}`).join(""));
  return truncateToWidth(head + truncateToWidth(middle, Math.max(room(), 0), "…", true) + tail, width, "…");
}

export function textRow(view: AgentView): string {
  const name = oneLine(view.path.at(-1) ?? "", 80);
  return `${indent(view)}${name} (${view.role}): ${[activity(view), ...figures(view)].join(", ")}`;
}

export const STRAYS_HEADING = "Left by removed agents and other sessions";

/** The branch is the row's name, so it is not said twice. */
export function strayState({ leftover: { unmerged, merged, worktree } }: Stray): string {
  return joined([unmerged ? "unmerged" : merged && !worktree && "nothing to merge", leftText({ worktree })], ", ");
}

export function strayRow(stray: Stray, width: number, theme: Theme): string {
  const row = `${theme.fg("muted", "·")} ${theme.bold(oneLine(stray.stray))} ${theme.fg("muted", strayState(stray))}`;
  return truncateToWidth(row, width, "…");
}

/** The agents, with a heading before those of each other session. */
export function withHeadings(views: ShownView[]): (ShownView | string)[] {
  return views.flatMap((view, at) =>
    view.heading && view.heading !== views[at - 1]?.heading ? [view.heading, view] : [view],
  );
}

/** Of this session's agents, such as `2 running · 1 done`, and `$0.05`. */
export function tally(all: ShownView[]): [string, string] {
  const views = all.filter(({ heading }) => !heading);
  const counts = tallyOf(views.map(({ status }) => status));
  return [joined(counts) || "none in this session", money(views.reduce((sum, { usage }) => sum + usage.cost, 0))];
}

/** What this session's agents have cost on each model, the dearest first. Empty if they have cost nothing. */
export function costsText(views: ShownView[]): string {
  const totals = costsByModel(views.flatMap(({ heading, spending }) => (heading ? [] : spending)));
  const parts = Object.entries(totals)
    .sort(([, a], [, b]) => b - a)
    .map(([model, cost]) => `${oneLine(model)} ${money(cost)}`);
  return parts.length > 0 ? `By model: ${joined(parts)}` : "";
}

export const LIST_HINTS: [string, string][] = [
  ["↑↓", "select"],
  ["enter", "open"],
  ["esc", "back"],
];

/** Key hints, on as many lines as they need. */
export function hints(pairs: [string, string][], width: number, theme: Theme): string[] {
  const lines: string[] = [];
  for (const [key, action] of pairs) {
    const hint = `${theme.fg("dim", key)} ${theme.fg("muted", action)}`;
    const longer = `${lines.at(-1)}  ${hint}`;
    if (lines.length > 0 && visibleWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(` ${hint}`);
  }
  return lines;
}

/** A border with a label at either end. */
export function rule(width: number, theme: Theme, left = "", right = ""): string {
  const line = (length: number): string => theme.fg("border", "─".repeat(Math.max(length, 0)));
  const end = right && theme.fg("dim", ` ${right} `);
  const start = left && truncateToWidth(` ${left} `, Math.max(width - visibleWidth(end) - 2, 1), "… ");
  return line(1) + start + line(width - visibleWidth(start + end) - 2) + end + line(1);
}

const MAX_NAMED = 10;

export function agentList(agents: { path: string[] }[]): string {
  return firstOf([...new Set(agents.map(({ path }) => pathLabel(path)))], MAX_NAMED);
}

/** What a `continue` did, for the user. Empty if it did nothing. */
export function continuedText(done: Continued[]): string {
  const continued = done.filter(({ is }) => is === "continued");
  const reported = done.filter(({ is, path }) => is === "reported" && path.length === 1);
  const refused = done.flatMap((it) => (it.is === "refused" ? it : []));
  const reasons = [...new Set(refused.map(({ reason }) => reason))];
  return joined(
    [
      continued.length > 0 && `Continuing ${agentList(continued)}.`,
      reported.length > 0 &&
        `Handed over the ${reported.length === 1 ? "report" : "reports"} of ${agentList(reported)}.`,
      ...reasons.map(
        (why) => `${agentList(refused.filter(({ reason }) => reason === why))} could not be continued: ${forUser(why)}`,
      ),
    ],
    " ",
  );
}
