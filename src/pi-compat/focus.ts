/**
 * A subagent's dialog must not open over one of Pi's menus, and the down key is ours only in the editor. Both of Pi's
 * terminals can say what has the keyboard, but their `TUI` interface leaves that method out. Pinned by the U10.2 and
 * UX08.1 scenarios in features/controls.feature.
 */
import type { Component, TUI } from "@earendil-works/pi-tui";
import { piHasChanged } from "./rules.ts";

export type Focus = () => Component | undefined;

/** If Pi has changed, this warns once, and nothing ever has the focus. */
export function focusIn(tui: TUI & { getFocusedComponent?(): Component | null }, warn: (text: string) => void): Focus {
  if (typeof tui.getFocusedComponent === "function") return () => tui.getFocusedComponent?.() ?? undefined;
  const consequence = "a subagent's dialog may open over a menu, and the down key will not open /agents";
  warn(piHasChanged("how it tracks the keyboard's focus", consequence));
  return () => undefined;
}

/** Pi's editor, or one that an extension put in its place. */
export function isEditor(component: Component | undefined): boolean {
  return Boolean(component && "getText" in component && "setText" in component);
}
