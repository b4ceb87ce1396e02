/** One line per live agent, below the editor. */
import type { ExtensionUIContext, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth } from "@earendil-works/pi-tui";
import type { AgentView } from "../tree/view.ts";
import type { Controls } from "./controls.ts";
import { activity, agentRow, indent, title } from "./rows.ts";

export const WIDGET = "subagents";
const MAX_LINES = 10;

/** An agent that waits for the user is never among those left out. */
function capped(views: AgentView[]): { shown: AgentView[]; rest: string[] } {
  if (views.length <= MAX_LINES) return { shown: views, rest: [] };
  const byNeed = views.toSorted((a, b) => Number(b.live?.needsUser) - Number(a.live?.needsUser));
  const kept = new Set(byNeed.slice(0, MAX_LINES - 1));
  return { shown: views.filter((view) => kept.has(view)), rest: [`… and ${views.length - kept.size} more`] };
}

export function componentWidget(views: () => AgentView[], theme: Theme, onClick: (view: AgentView) => void): Component {
  let rows: AgentView[] = [];
  return {
    render(width) {
      const { shown, rest } = capped(views());
      rows = shown;
      return [
        ...shown.map((view) => ` ${agentRow(view, width - 2, theme)}`),
        ...rest.map((line) => truncateToWidth(theme.fg("dim", ` ${line}`), width)),
      ];
    },
    handleMouse({ type, y }) {
      const view = type === "click" && (rows[y] ?? rows.at(-1));
      if (view) onClick(view);
      return view ? { handled: true } : undefined;
    },
    invalidate() {},
  };
}

/** For RPC clients, which get strings and no component. Returns the function that removes it. */
export function showPlainWidget(ui: ExtensionUIContext, controls: Controls): () => void {
  let drawn = "";
  const draw = (lines: string[]): void => {
    if (lines.join("\n") === drawn) return;
    drawn = lines.join("\n");
    ui.setWidget(WIDGET, lines.length > 0 ? lines : undefined, { placement: "belowEditor" });
  };
  let cancel: (() => void) | undefined;
  const update = (): void => {
    cancel = undefined;
    const { shown, rest } = capped(controls.liveViews());
    draw([...shown.map((view) => `${indent(view)}${title(view)} ${activity(view)}`), ...rest]);
  };
  const unsubscribe = controls.subscribe(() => {
    cancel ??= controls.clock.after(0, update);
  });
  return () => {
    cancel?.();
    unsubscribe();
    draw([]);
  };
}
