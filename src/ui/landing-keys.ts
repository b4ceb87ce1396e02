/** The keys for a diff, a merge and a discard. They have a modifier so that no stray typing can merge. */
import { type KeyId, matchesKey } from "@earendil-works/pi-tui";
import type { Whose } from "../tree/landing.ts";
import { holdsWork, isStray, type Row } from "./controls.ts";

export const ACTIONS = ["diff", "merge", "discard"] as const;
export type Action = (typeof ACTIONS)[number];

/** What the person picked in the list or a window. Without an action it is the row itself. */
export interface Choice {
  whose: Whose;
  action?: Action;
}

const KEYS: Record<Action, KeyId> = { diff: "alt+g", merge: "alt+m", discard: "alt+x" };

/** An agent that is at work or queued can only be looked at. */
export function actionsFor(row: Row | undefined): Action[] {
  if (!row || !holdsWork(row)) return [];
  return !isStray(row) && (row.live || row.state === "running") ? ["diff"] : [...ACTIONS];
}

export function actionOf(data: string, offered: Action[]): Action | undefined {
  return offered.find((action) => matchesKey(data, KEYS[action]));
}

export function actionHints(offered: Action[]): [string, string][] {
  return offered.map((action) => [KEYS[action], action]);
}
