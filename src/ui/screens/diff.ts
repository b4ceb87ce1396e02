/** What a merge would bring, on the whole screen. */
import { renderDiff, type Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  getKeybindings,
  matchesKey,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { joined } from "../../shared/figures.ts";
import { inert, oneLine } from "../../shared/text.ts";
import type { Diff } from "../../tree/git-port.ts";
import { FEW_CHARACTERS } from "../bounded.ts";
import { hints, rule } from "../rows.ts";
import { type Action, actionHints, actionOf, cutNote } from "../work-actions.ts";
import { Viewport } from "./parts.ts";

interface DiffHost {
  label: string;
  theme: Theme;
  rows(): number;
  /** Those that can be chosen at this moment. */
  actions(): Action[];
  /** Absent if nobody else has work to show. */
  others?: { place: string; turn(by: number): void };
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
    const { label, theme, rows, actions, others } = this.#host;
    const turning: [string, string][] = others ? [["←→", "agent"]] : [];
    const keys = hints(
      [["esc", "back"], ["↑↓ pgup/pgdn", "scroll"], ...turning, ...actionHints(actions())],
      width,
      theme,
    );
    const body = this.#viewport.render(width, Math.max(rows() - keys.length - 2, 1));
    // Only after rendering does the viewport know whether the end is in view.
    this.#viewport.scroll(0);
    return [
      rule(
        width,
        theme,
        theme.bold(label) + theme.fg("muted", " · diff"),
        joined([label !== this.#branch && this.#branch, others?.place]),
      ),
      ...body,
      rule(width, theme, this.#viewport.following ? "" : theme.fg("dim", "↓ more below")),
      ...keys,
    ].map((line) => truncateToWidth(line, width, "…", true));
  }

  handleInput(data: string): void {
    const action = actionOf(data, this.#host.actions());
    if (action || getKeybindings().matches(data, "tui.select.cancel")) this.#host.done(action);
    else if (matchesKey(data, "left")) this.#host.others?.turn(-1);
    else if (matchesKey(data, "right")) this.#host.others?.turn(1);
    else this.#viewport.handleKey(data);
  }

  handleMouse(event: TuiMouseEvent): TuiMouseEventResult | undefined {
    return this.#viewport.handleMouse(event);
  }

  invalidate(): void {
    this.#drawn = new Map();
  }
}

// A Git patch as items to scroll over. It is only cut into pieces at first, and a piece is drawn when it is seen.

type Piece = (width: number, theme: Theme) => string[];

const PIECE_LINES = 40;
/** Pi compares a changed line with its old self word by word, in quadratic time. A longer line is drawn alone. */
const MAX_COMPARED = 124;
const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const MODES: Record<string, string> = { 100644: "file", 100755: "executable", 120000: "link", 160000: "submodule" };

/** Replaces each character that `inert` would drop with a visible mark, so that a reviewer sees it. */
function marked(line: string): string {
  const mark = (hidden: string): string => (hidden < " " ? String.fromCharCode(0x2400 + hidden.charCodeAt(0)) : "�");
  const more = line.length > FEW_CHARACTERS ? `… (${line.length - FEW_CHARACTERS} more characters)` : "";
  const start = line.slice(0, FEW_CHARACTERS).replace(/[^\P{Cc}\t]|[\u2028-\u202e\u2066-\u2069]/gu, mark);
  return inert(start).replaceAll("\t", "   ") + more;
}

/** Wraps a line with a margin, and indents the rows after the first by `hang` more columns. */
function wrapped(line: string, width: number, hang = 0): string[] {
  const rows = wrapTextWithAnsi(line, Math.max(width - 2 - hang, 2));
  return rows.map((row, at) => `${" ".repeat(at > 0 ? hang + 1 : 1)}${row}`);
}

/** From `diff --git` up to the first hunk. */
function heading(header: string): Piece {
  return (width, theme) => {
    const value = (key: string): string | undefined => new RegExp(`(?:^|\n)${key} ([^\n]*)`).exec(header)?.[1];
    const kind = (key: string): string | undefined => MODES[value(key) ?? ""];
    // Unless it was renamed, this is the same name twice.
    const both = value("diff --git") ?? "";
    const name = value("rename to") ?? both.slice(0, (both.length - 1) / 2).replace("a/", "");
    const facts = joined([
      kind("new file mode") && `new ${kind("new file mode")}`,
      kind("deleted file mode") && "deleted",
      value("rename from") && `was ${value("rename from")}`,
      value("new mode") && `mode ${value("old mode")} → ${value("new mode")}`,
      value("Binary files") && "binary, not shown",
    ]);
    const title = theme.bold(theme.fg("accent", marked(name)));
    return ["", ...wrapped(joined([title, facts && theme.fg("muted", marked(facts))], "  "), width)];
  };
}

/** Lines of one hunk. `renderDiff` takes a sign, a line number and the text. */
function body(text: string, firstOld: number, firstNew: number, digits: number): Piece {
  return (width) => {
    let [old, now] = [firstOld, firstNew];
    const numbered = text.split("\n").map((line) => {
      const sign = line[0] ?? " ";
      if (sign === "\\") return `${" ".repeat(digits + 2)}${marked(line)}`;
      const number = sign === "-" ? old : now;
      if (sign !== "+") old++;
      if (sign !== "-") now++;
      const content = sign === " " ? line.slice(1).replace(/\r$/, "") : line.slice(1);
      return `${sign}${String(number).padStart(digits)} ${marked(content)}`;
    });
    return renderDiff(numbered.join("\n"))
      .split("\n")
      .flatMap((line) => wrapped(line, width, digits + 2));
  };
}

function gap(digits: number): Piece {
  return (width) => wrapped(renderDiff(`${" ".repeat(digits + 2)}...`), width);
}

/** Each line of a file's content starts with a sign, so none can pass for a heading. */
function piecesOf(patch: string): Piece[] {
  const pieces: Piece[] = [];
  let [old, now, digits] = [0, 0, 0];
  let isInHeader = false;
  let open = { start: 0, old, now, lines: 0 };
  const close = (end: number, next = end): void => {
    const text = patch.slice(open.start, Math.max(end - 1, 0));
    if (text) pieces.push(isInHeader ? heading(text) : body(text, open.old, open.now, digits));
    open = { start: next, old, now, lines: 0 };
  };
  let at = 0;
  while (at < patch.length) {
    const next = patch.indexOf("\n", at) + 1 || patch.length + 1;
    const sign = patch[at];
    const hunk = sign === "@" && HUNK.exec(patch.slice(at, next));
    if (sign === "d" && patch.startsWith("diff --git ", at)) {
      close(at);
      isInHeader = true;
    } else if (hunk) {
      [old, now] = [Number(hunk[1]), Number(hunk[3])];
      close(at, next);
      digits = Math.max(String(Math.max(old + Number(hunk[2] ?? 1), now + Number(hunk[4] ?? 1))).length, 3);
      if (!isInHeader) pieces.push(gap(digits));
      isInHeader = false;
    } else if (!isInHeader) {
      const isLong = next - at > MAX_COMPARED;
      if (isLong || open.lines >= PIECE_LINES) close(at);
      open.lines += isLong ? PIECE_LINES : 1;
      if (sign === " " || sign === "-") old++;
      if (sign === " " || sign === "+") now++;
    }
    at = next;
  }
  close(at);
  return pieces;
}
