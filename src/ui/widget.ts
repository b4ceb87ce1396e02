/** One line per live agent, below the editor. */
import type { ExtensionUIContext, Theme } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth } from "@earendil-works/pi-tui";
import type { Controls } from "./controls.ts";
import { activity, agentRow, indent, isQueued, type ShownView, title, wantsLook, withHeadings } from "./rows.ts";

export const WIDGET = "subagents";
const MAX_LINES = 10;
const LONG_QUEUE = 32;
const LONG_QUEUE_MS = 200;

const need = (view: ShownView): number =>
  Number(view.live?.needsUser) + Number(wantsLook(view)) - Number(isQueued(view));

/** Keeps, in this order: agents that wait for the user, those in trouble, other live ones, queued tasks. */
function capped(views: ShownView[]): (ShownView | string)[] {
  const lines = withHeadings(views);
  if (lines.length <= MAX_LINES) return lines;
  const byNeed = views.toSorted((a, b) => need(b) - need(a));
  const kept = new Set(byNeed.slice(0, Math.max(MAX_LINES - 1 - (lines.length - views.length), 1)));
  const queued = byNeed.slice(kept.size).filter(isQueued).length;
  const rest = `… and ${views.length - kept.size} more${queued > 0 ? ` (${queued} queued)` : ""}`;
  return [...withHeadings(views.filter((view) => kept.has(view))), rest];
}

export function componentWidget(views: () => ShownView[], theme: Theme, onClick: (view: ShownView) => void): Component {
  let lines: (ShownView | string)[] = [];
  return {
    render(width) {
      lines = capped(views());
      return lines.map((line) =>
        typeof line === "string"
          ? truncateToWidth(theme.fg("dim", ` ${line}`), width)
          : ` ${agentRow(line, width - 2, theme)}`,
      );
    },
    handleMouse({ type, y }) {
      const view =
        type === "click" && [...lines.slice(y), ...lines.toReversed()].find((line) => typeof line !== "string");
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
    const row = (view: ShownView): string => `${indent(view)}${title(view)} ${activity(view)}`;
    draw(capped(controls.liveViews()).map((line) => (typeof line === "string" ? line : row(line))));
  };
  update();
  const unsubscribe = controls.subscribe(() => {
    // Each drawing looks at every task, and a long queue changes many times a second.
    cancel ??= controls.clock.after(controls.liveCount > LONG_QUEUE ? LONG_QUEUE_MS : 0, update);
  });
  return () => {
    cancel?.();
    unsubscribe();
    draw([]);
  };
}

const FRAME_MS = 50;
const TICK_MS = 1_000;

/**
 * Calls `redraw` soon after any change, once for a burst of them, and each second while an agent is live, for its
 * elapsed time. Returns the function that stops it.
 */
export function keepRedrawing(controls: Controls, redraw: () => void): () => void {
  let next: { inMs: number; cancel(): void } | undefined;
  const schedule = (inMs: number): void => {
    if (next && next.inMs <= inMs) return;
    next?.cancel();
    next = { inMs, cancel: controls.clock.after(inMs, fire) };
  };
  const fire = (): void => {
    next = undefined;
    if (controls.liveCount > 0) schedule(TICK_MS);
    redraw();
  };
  const unsubscribe = controls.subscribe(() => schedule(FRAME_MS));
  if (controls.liveCount > 0) schedule(TICK_MS);
  return () => {
    unsubscribe();
    next?.cancel();
  };
}
