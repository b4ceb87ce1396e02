import type { Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  getKeybindings,
  matchesKey,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
} from "@earendil-works/pi-tui";
import { inert, oneLine } from "../shared/text.ts";
import type { Diff } from "../tree/worktree-port.ts";
import { FEW_CHARACTERS } from "./bounded.ts";
import { cutNote } from "./landing.ts";
import { type Action, actionHints, actionOf } from "./landing-keys.ts";
import { type Piece, piecesOf, wrapped } from "./patch.ts";
import { hints, rule } from "./rows.ts";
import { Viewport } from "./viewport.ts";

interface DiffHost {
  label: string;
  theme: Theme;
  rows(): number;
  /** Those that can be chosen at this moment. */
  actions(): Action[];
  done(action?: Action): void;
}

function statLine(line: string, width: number, theme: Theme): string {
  const [, start = line, added = "", removed = ""] = /^(.*\| +\d+ )(\+*)(-*)$/.exec(line) ?? [];
  const bar = theme.fg("toolDiffAdded", added) + theme.fg("toolDiffRemoved", removed);
  return truncateToWidth(theme.fg("muted", start) + bar, width - 1, "…");
}

function summary({ forecast, stat, patch }: Diff): Piece {
  const lines = inert(stat).replaceAll("\t", " ").split("\n");
  return (width, theme) => [
    ...wrapped(oneLine(forecast, FEW_CHARACTERS), width),
    ...(patch ? lines.map((line) => statLine(line, width, theme)) : wrapped("It has no changes.", width)),
  ];
}

/** What a merge would bring, on the whole screen. */
export class DiffView implements Component {
  readonly #host: DiffHost;
  readonly #branch: string;
  readonly #viewport: Viewport;
  #drawn = new Map<string, string[]>();

  constructor(host: DiffHost, diff: Diff) {
    const note: Piece = (width, theme) => [
      "",
      ...wrapped(theme.fg("warning", oneLine(cutNote(diff), FEW_CHARACTERS)), width),
    ];
    const cut = diff.isCut ? [note] : [];
    const pieces = [summary(diff), ...cut, ...piecesOf(diff.patch), ...cut];
    const lines = (at: number, width: number): string[] => {
      const drawn = this.#drawn.get(`${at} ${width}`) ?? pieces[at]?.(width, host.theme) ?? [];
      this.#drawn.set(`${at} ${width}`, drawn);
      return drawn;
    };
    this.#host = host;
    this.#branch = oneLine(diff.branch);
    this.#viewport = new Viewport({ length: pieces.length, lines });
    this.#viewport.toStart();
  }

  render(width: number): string[] {
    const { label, theme, rows, actions } = this.#host;
    const keys = hints([["esc", "back"], ["↑↓ pgup/pgdn", "scroll"], ...actionHints(actions())], width, theme);
    const body = this.#viewport.render(width, Math.max(rows() - keys.length - 2, 1));
    // Only now is it known whether the end is in view.
    this.#viewport.scroll(0);
    return [
      rule(width, theme, theme.bold(label) + theme.fg("muted", " · diff"), label === this.#branch ? "" : this.#branch),
      ...body,
      rule(width, theme, this.#viewport.following ? "" : theme.fg("dim", "↓ more below")),
      ...keys,
    ].map((line) => truncateToWidth(line, width, "…", true));
  }

  handleInput(data: string): void {
    const action = actionOf(data, this.#host.actions());
    if (action || getKeybindings().matches(data, "tui.select.cancel")) this.#host.done(action);
    else if (matchesKey(data, "home")) this.#viewport.toStart();
    else if (matchesKey(data, "end")) this.#viewport.toEnd();
    else this.#viewport.handleKey(data);
  }

  handleMouse(event: TuiMouseEvent): TuiMouseEventResult | undefined {
    return this.#viewport.handleMouse(event);
  }

  invalidate(): void {
    this.#drawn = new Map();
  }
}
