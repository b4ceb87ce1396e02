import type { Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  getKeybindings,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
} from "@earendil-works/pi-tui";
import type { Whose } from "../../tree/commands.ts";
import { type Controls, canStop, indexOfRow, isStray, type Row, whoseOf } from "../controls.ts";
import {
  agentRow,
  costsText,
  hints,
  LIST_HINTS,
  rule,
  type ShownView,
  STRAYS_HEADING,
  strayRow,
  tally,
  withHeadings,
} from "../rows.ts";
import { actionHints, actionOf, actionsFor, type Choice } from "../work-actions.ts";
import { STOP_KEY, StopKey } from "./parts.ts";

const MAX_ROWS = 8;
const HEADER_ROWS = 1;

const agentOf = (row: Row | undefined): ShownView | undefined => (row && !isStray(row) ? row : undefined);
const agentsIn = (rows: Row[]): ShownView[] => rows.flatMap((row) => agentOf(row) ?? []);

/** The whole tree and the strays, in the editor's place. */
export class AgentList implements Component {
  readonly #controls: Controls;
  readonly #theme: Theme;
  readonly #done: (choice?: Choice) => void;
  readonly #stopKey: StopKey;
  /** Kept by identity, not by index, so that the selection stays put while other rows come and go. */
  #selected: Whose;
  #visible: (Row | string)[] = [];

  constructor(controls: Controls, selected: Whose, theme: Theme, done: (choice?: Choice) => void) {
    this.#controls = controls;
    this.#selected = selected;
    this.#theme = theme;
    this.#done = done;
    this.#stopKey = new StopKey(controls);
  }

  render(width: number): string[] {
    const theme = this.#theme;
    const { rows, at } = this.#read();
    const first = Math.max(Math.min(at - MAX_ROWS / 2, rows.length - MAX_ROWS), 0);
    const page = rows.slice(first, first + MAX_ROWS);
    const strays = page.filter(isStray);
    this.#visible = [...withHeadings(agentsIn(page)), ...(strays.length > 0 ? [STRAYS_HEADING, ...strays] : [])];
    const lines = this.#visible.map((row) => {
      if (typeof row === "string") return theme.fg("dim", `   ${row}`);
      const text = isStray(row) ? strayRow(row, width - 4, theme) : agentRow(row, width - 4, theme);
      return `${row === rows[at] ? theme.fg("accent", " → ") : "   "}${text}`;
    });
    const place = rows.length > MAX_ROWS ? `${at + 1}/${rows.length}` : "";
    const keys = [...LIST_HINTS, ...actionHints(actionsFor(rows[at]))];
    if (canStop(agentOf(rows[at]))) keys.push([STOP_KEY, "stop"]);
    if (strays.length > 0) keys.push(["/agents history", "their agents"]);
    const { question } = this.#stopKey;
    const [counts, cost] = tally(agentsIn(rows));
    const byModel = costsText(agentsIn(rows));
    return [
      rule(width, theme, `${theme.bold("Agents")}  ${theme.fg("muted", counts)}`, cost),
      ...lines,
      ...(question ? [theme.fg("warning", ` ${question}`)] : hints(keys, width, theme)),
      rule(width, theme, byModel && theme.fg("dim", byModel), place),
    ].map((line) => truncateToWidth(line, width, "…"));
  }

  handleInput(data: string): void {
    const keys = getKeybindings();
    const { rows, at } = this.#read();
    const row = rows[at];
    if (this.#stopKey.handle(data, agentOf(row))) return;
    const action = actionOf(data, actionsFor(row));
    if (keys.matches(data, "tui.select.cancel")) this.#done();
    else if (action || keys.matches(data, "tui.select.confirm")) this.#done(row && { whose: whoseOf(row), action });
    else if (keys.matches(data, "tui.select.up")) this.#move(-1);
    else if (keys.matches(data, "tui.select.down")) this.#move(1);
  }

  handleMouse({ type, y, wheelDelta = 0 }: TuiMouseEvent): TuiMouseEventResult | undefined {
    const line = this.#visible[y - HEADER_ROWS];
    const clicked = type === "click" && typeof line === "object" && line;
    if (clicked) this.#done({ whose: whoseOf(clicked) });
    if (type === "wheel") this.#move(Math.sign(wheelDelta));
    return clicked || type === "wheel" ? { handled: true } : undefined;
  }

  invalidate(): void {}

  #read(): { rows: Row[]; at: number } {
    const rows = this.#controls.rows();
    return { rows, at: Math.max(indexOfRow(rows, this.#selected), 0) };
  }

  #move(by: number): void {
    const { rows, at } = this.#read();
    const row = rows.at((at + by) % rows.length);
    this.#selected = row ? whoseOf(row) : [];
  }
}
