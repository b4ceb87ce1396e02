import type { Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  getKeybindings,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
} from "@earendil-works/pi-tui";
import type { AgentView } from "../tree/view.ts";
import type { Controls } from "./controls.ts";
import { indexOfPath } from "./controls.ts";
import { agentRow, hints, rule, tally } from "./rows.ts";
import { STOP_KEY, StopKey } from "./stop-key.ts";

const MAX_ROWS = 8;
const HEADER_ROWS = 1;

/** The whole tree, in the editor's place. `done` gets the agent to open, or nothing. */
export class AgentList implements Component {
  readonly #controls: Controls;
  readonly #theme: Theme;
  readonly #done: (path?: string[]) => void;
  readonly #stopKey: StopKey;
  /** By path, so that it stays on its agent while others come and go. */
  #selected: string[];
  #visible: AgentView[] = [];

  constructor(controls: Controls, selected: string[], theme: Theme, done: (path?: string[]) => void) {
    this.#controls = controls;
    this.#selected = selected;
    this.#theme = theme;
    this.#done = done;
    this.#stopKey = new StopKey(controls);
  }

  render(width: number): string[] {
    const theme = this.#theme;
    const { views, at } = this.#read();
    const first = Math.max(Math.min(at - MAX_ROWS / 2, views.length - MAX_ROWS), 0);
    this.#visible = views.slice(first, first + MAX_ROWS);
    const rows = this.#visible.map(
      (view) => `${view === views[at] ? theme.fg("accent", " → ") : "   "}${agentRow(view, width - 4, theme)}`,
    );
    const place = views.length > MAX_ROWS ? `${at + 1}/${views.length}` : "";
    const keys: [string, string][] = [
      ["↑↓", "select"],
      ["enter", "open"],
      ["esc", "back"],
    ];
    if (views[at]?.live) keys.push([STOP_KEY, "stop"]);
    const { question } = this.#stopKey;
    const [counts, cost] = tally(views);
    return [
      rule(width, theme, `${theme.bold("Agents")}  ${theme.fg("muted", counts)}`, cost),
      ...rows,
      ...(question ? [theme.fg("warning", ` ${question}`)] : hints(keys, width, theme)),
      rule(width, theme, "", place),
    ].map((line) => truncateToWidth(line, width, "…"));
  }

  handleInput(data: string): void {
    const keys = getKeybindings();
    if (this.#stopKey.handle(data, this.#current())) return;
    if (keys.matches(data, "tui.select.cancel")) this.#done();
    else if (keys.matches(data, "tui.select.confirm")) this.#done(this.#current()?.path);
    else if (keys.matches(data, "tui.select.up")) this.#move(-1);
    else if (keys.matches(data, "tui.select.down")) this.#move(1);
  }

  handleMouse({ type, y, wheelDelta = 0 }: TuiMouseEvent): TuiMouseEventResult | undefined {
    const clicked = type === "click" && this.#visible[y - HEADER_ROWS];
    if (clicked) this.#done(clicked.path);
    if (type === "wheel") this.#move(Math.sign(wheelDelta));
    return clicked || type === "wheel" ? { handled: true } : undefined;
  }

  invalidate(): void {}

  #read(): { views: AgentView[]; at: number } {
    const views = this.#controls.views();
    return { views, at: Math.max(indexOfPath(views, this.#selected), 0) };
  }

  #current(): AgentView | undefined {
    const { views, at } = this.#read();
    return views[at];
  }

  #move(by: number): void {
    const { views, at } = this.#read();
    this.#selected = views.at((at + by) % views.length)?.path ?? [];
  }
}
