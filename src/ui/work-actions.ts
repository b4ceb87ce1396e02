/** The user's diff, merge and discard: their keys, questions and messages, in the terminal or in text. */
import { type KeyId, matchesKey } from "@earendil-works/pi-tui";
import { forUser } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import { inert, oneLine, pathLabel } from "../shared/text.ts";
import type { Whose } from "../tree/commands.ts";
import type { Diff, Merge, MergeOrder } from "../tree/git-port.ts";
import type { NoticeLevel } from "../tree/session-port.ts";
import { type Controls, holdsWork, indexOfRow, isStray, type Row } from "./controls.ts";
import type { SharedUi } from "./dialogs.ts";

const MAX_TEXT_PATCH = 50_000;

/** How an action is shown. Only the terminal can ask for confirmation, or show a diff that scrolls. */
interface Stage {
  /** Shows that the work is under way. The signal is aborted if the person gives up on it. */
  during<T>(doing: string, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  confirm?(title: string, message: string): Promise<boolean>;
  /** Resolves to the commit message as the person has left it, or to nothing if they cancel. */
  editMessage?(title: string, message: string): Promise<string | undefined>;
  /** Resolves to what the person chose to do with it, or to another's diff. */
  showDiff?(whose: Whose, diff: Diff): Promise<Required<Choice> | undefined>;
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
  /** The messages that the person has written, by the version of the work, in case its merge fails. */
  readonly #drafts = new Map<string, string>();

  constructor(controls: Controls, ui: SharedUi, stage: Stage) {
    this.#controls = controls;
    this.#ui = ui;
    this.#stage = stage;
  }

  /** Resolves to whether it has told the person something, which a window must not then cover. Never rejects. */
  run(action: Action, all: Whose[], shown?: Diff): Promise<boolean> {
    const [first = []] = all;
    const actions = {
      diff: () => this.#diff(first),
      merge: () => this.#mergeAll(all, shown),
      discard: () => this.#discard(all),
    };
    return actions[action]().catch((error: unknown) => this.#tell(forUser(error), "warning"));
  }

  #read(whose: Whose): Promise<Diff> {
    return this.#git(`Reading the changes of ${labelOf(whose)}`, "The diff was cancelled.", (signal) =>
      this.#controls.diff(whose, signal),
    );
  }

  async #diff(whose: Whose): Promise<boolean> {
    const diff = await this.#read(whose);
    if (!this.#stage.showDiff) return this.#tell(diffText(diff), "info");
    for (;;) {
      const choice = await this.#stage.showDiff(whose, diff);
      if (!choice) return false;
      if (choice.action === "diff") return this.#diff(choice.whose);
      if (await this.run(choice.action, [whose], diff)) return true;
    }
  }

  /** Stops at the first that does not land, since the later ones may need it. */
  async #mergeAll(all: Whose[], shown?: Diff): Promise<boolean> {
    const landed: string[] = [];
    for (const [at, whose] of all.entries()) {
      const merge = await this.#merge(whose, shown).catch(
        (error: unknown): Merge => ({ is: "failed", message: forUser(error) }),
      );
      if (merge?.is !== "merged") {
        const rest = all.length > 1 && `Not merged: ${all.slice(at).map(labelOf).join(", ")}.`;
        if (merge) await this.#offerToResolve(whose, merge, rest);
        else if (rest) this.#tell(rest, "warning");
        return Boolean(merge ?? rest);
      }
      // Further lines name what was kept aside.
      const level = merge.message.includes("\n") ? "warning" : "info";
      if (level === "warning") landed.length = 0;
      this.#tell([...landed, merge.message].join("\n"), level);
      // The terminal writes each `info` over the one before.
      if (level === "info" && this.#stage.showDiff) landed.push(merge.message);
    }
    return true;
  }

  /** Resolves to nothing if the person cancels at the message. */
  async #merge(whose: Whose, shown?: Diff): Promise<Merge | undefined> {
    const label = labelOf(whose);
    const order: MergeOrder = {};
    const rows = this.#controls.rows();
    // If it cannot be merged at all, the merge itself says why.
    if (this.#stage.editMessage && actionsFor(rows[indexOfRow(rows, whose)]).includes("merge")) {
      const { version, message, stat, forecast } = shown ?? (await this.#read(whose));
      const title = `Commit the work of ${label}: ${stat.split("\n").at(-1)?.trim()}.\n${oneLine(forecast, 400)}`;
      order.version = version;
      order.message = message && (await this.#stage.editMessage(title, this.#drafts.get(version) ?? inert(message)));
      if (message && !order.message?.trim()) return undefined;
      if (order.message) this.#drafts.set(version, order.message);
    }
    const cancelled = `The merge of ${label} was cancelled. Nothing was changed, and its work is kept.`;
    return this.#git(`Merging ${label}`, cancelled, (signal) => this.#controls.merge(whose, order, signal));
  }

  async #offerToResolve(
    whose: Whose,
    { is, message, resolution }: Exclude<Merge, { is: "merged" }>,
    rest: string | false,
  ): Promise<boolean> {
    const label = labelOf(whose);
    const tell = (...lines: string[]): true => this.#tell(joined([...lines, rest], "\n"), "warning");
    if (!resolution) return tell(message);
    if (!Array.isArray(whose))
      return tell(`${message} No agent of this session has it, so it must be resolved by hand.`);
    if (!this.#stage.confirm) {
      const how = whose.length === 1 ? `write: @${whose[0]}` : `have the parent of ${label} ask it:`;
      return tell(message, `To have it resolved, ${how} ${resolution}`);
    }
    tell(message);
    const what = is === "conflict" ? "resolve the conflicts" : "fix that";
    if (
      await this.#stage.confirm(
        `Send ${label} to ${what}?`,
        "It does so in its own worktree, and reports. Then merge again.",
      )
    )
      await this.#send(whose, resolution);
    return true;
  }

  async #send(path: string[], resolution: string): Promise<void> {
    const label = pathLabel(path);
    this.#drafts.clear();
    await this.#controls.tell(path, resolution).then(
      () => this.#tell(`${label} is at work on it. Merge again when it has reported.`, "info"),
      (error: unknown) =>
        this.#tell(`${forUser(error)}\nYou can write this in the window of ${label}: ${resolution}`, "warning"),
    );
  }

  async #discard(all: Whose[]): Promise<boolean> {
    const title = `Discard the work of ${all.map(labelOf).join(", ")}?`;
    const effect = "Its branch and worktree are deleted. You will be told how to undo that.";
    if (this.#stage.confirm && !(await this.#stage.confirm(title, effect))) return false;
    for (const whose of all) {
      const label = labelOf(whose);
      const discard = (signal: AbortSignal): Promise<string> => this.#controls.discard(whose, signal);
      this.#tell(await this.#git(`Discarding ${label}`, `The discard of ${label} was cancelled.`, discard), "warning");
    }
    return true;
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
