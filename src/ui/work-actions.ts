/** The user's diff, merge and discard: their keys, questions and messages, in the terminal or in text. */
import { type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { messageOf } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import { oneLine, pathLabel } from "../shared/text.ts";
import type { Whose } from "../tree/commands.ts";
import type { Diff } from "../tree/git-port.ts";
import type { NoticeLevel } from "../tree/session-port.ts";
import { type Controls, holdsWork, isStray, type Row } from "./controls.ts";
import type { SharedUi } from "./dialogs.ts";

const MAX_TEXT_PATCH = 50_000;

/** How an action is shown. Only the terminal can ask for confirmation, or show a diff that scrolls. */
interface Stage {
  /** Shows that the work is under way. The signal is aborted if the person gives up on it. */
  during<T>(doing: string, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  confirm?(title: string, message: string): Promise<boolean>;
  /** Resolves to what the person chose to do with it. */
  showDiff?(whose: Whose, diff: Diff): Promise<Action | undefined>;
}

export function labelOf(whose: Whose): string {
  return Array.isArray(whose) ? pathLabel(whose) : oneLine(whose.stray);
}

export function cutNote({ command }: Diff): string {
  return `The diff is too long to show whole. To see all of it: ${command}`;
}

function diffText(diff: Diff): string {
  const { branch, stat, forecast, patch } = diff;
  const isCut = diff.isCut || patch.length > MAX_TEXT_PATCH;
  const heading = joined([branch, stat, forecast], "\n");
  return joined([heading, patch.slice(0, MAX_TEXT_PATCH) || "It has no changes.", isCut && cutNote(diff)], "\n\n");
}

export function textStage(ui: SharedUi): Stage {
  return {
    during(doing, work) {
      ui.setStatus([], doing, doing);
      return work(new AbortController().signal).finally(() => ui.setStatus([], doing, undefined));
    },
  };
}

export class Landing {
  readonly #controls: Controls;
  readonly #ui: SharedUi;
  readonly #stage: Stage;

  constructor(controls: Controls, ui: SharedUi, stage: Stage) {
    this.#controls = controls;
    this.#ui = ui;
    this.#stage = stage;
  }

  /** Resolves to whether it showed a message, which reopening a window would cover. Never rejects. */
  run(action: Action, whose: Whose): Promise<boolean> {
    const actions = { diff: this.#diff, merge: this.#merge, discard: this.#discard };
    return actions[action].call(this, whose).catch((error: unknown) => this.#tell(messageOf(error), "warning"));
  }

  async #diff(whose: Whose): Promise<boolean> {
    const diff = await this.#git(`Reading the changes of ${labelOf(whose)}`, "The diff was cancelled.", (signal) =>
      this.#controls.diff(whose, signal),
    );
    if (!this.#stage.showDiff) return this.#tell(diffText(diff), "info");
    for (;;) {
      const action = await this.#stage.showDiff(whose, diff);
      if (!action) return false;
      if (await this.run(action, whose)) return true;
    }
  }

  async #merge(whose: Whose): Promise<boolean> {
    const label = labelOf(whose);
    const cancelled = `The merge of ${label} was cancelled, and its work is kept. Check your files with git status.`;
    const merge = await this.#git(`Merging ${label}`, cancelled, (signal) => this.#controls.merge(whose, signal));
    // A message of several lines names files that were kept aside, so it must stay readable.
    if (merge.is === "merged") return this.#tell(merge.message, merge.message.includes("\n") ? "warning" : "info");
    const { message, resolution } = merge;
    if (!resolution) return this.#tell(message, "warning");
    if (!Array.isArray(whose))
      return this.#tell(`${message} No agent of this session has it, so it must be resolved by hand.`, "warning");
    if (!this.#stage.confirm) {
      const how = whose.length === 1 ? `write: @${whose[0]}` : `have the parent of ${label} ask it:`;
      return this.#tell(`${message}\nTo have it resolved, ${how} ${resolution}`, "warning");
    }
    this.#tell(message, "warning");
    const offer = "It resolves them in its own worktree, and reports. Then merge again.";
    if (await this.#stage.confirm(`Send ${label} to resolve the conflicts?`, offer))
      await this.#send(whose, resolution);
    return true;
  }

  async #send(path: string[], resolution: string): Promise<void> {
    const label = pathLabel(path);
    await this.#controls.tell(path, resolution).then(
      () => this.#tell(`${label} is resolving the conflicts. Merge again when it has reported.`, "info"),
      (error: unknown) =>
        this.#tell(`${messageOf(error)}\nYou can write this in the window of ${label}: ${resolution}`, "warning"),
    );
  }

  async #discard(whose: Whose): Promise<boolean> {
    const label = labelOf(whose);
    const effect = "Its branch and worktree are deleted. You will be told how to undo that.";
    if (this.#stage.confirm && !(await this.#stage.confirm(`Discard the work of ${label}?`, effect))) return false;
    const message = await this.#git(`Discarding ${label}`, `The discard of ${label} was cancelled.`, (signal) =>
      this.#controls.discard(whose, signal),
    );
    return this.#tell(message, "warning");
  }

  /** Work that is cancelled may still finish, and then its own result counts. */
  #git<T>(doing: string, cancelled: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.#stage.during(`${doing}…`, (signal) =>
      work(signal).catch((error: unknown) => Promise.reject(signal.aborted ? new Error(cancelled) : error)),
    );
  }

  /** Pi writes each `info` over the one before, so whatever must stay readable is a `warning`. */
  #tell(message: string, level: NoticeLevel): true {
    this.#ui.notify([], message, level);
    return true;
  }
}

// The keys for a diff, a merge and a discard. They have a modifier so that no stray typing can merge.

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
