/** The parts that several screens are made of. */
import { getSettingsListTheme, type Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Input,
  matchesKey,
  type SettingItem,
  SettingsList,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
} from "@earendil-works/pi-tui";
import { pathLabel } from "../../shared/text.ts";
import { type Controls, canStop } from "../controls.ts";
import { rule, type ShownView } from "../rows.ts";

export interface Items {
  readonly length: number;
  lines(at: number, width: number): readonly string[];
}

interface Position {
  item: number;
  line: number;
}

/** Scrolls over items of unknown height, and lays out only those in view. Pi's ScrollView needs them all. */
export class Viewport {
  readonly #items: Items;
  /** Undefined while it follows the end. */
  #top: Position | undefined;
  #width = 80;
  #height = 1;

  constructor(items: Items) {
    this.#items = items;
  }

  get following(): boolean {
    return this.#top === undefined;
  }

  render(width: number, height: number): string[] {
    [this.#width, this.#height] = [width, height];
    const { item, line } = this.#top ?? this.#lastPage();
    const lines = this.#items.lines(item, width).slice(line, line + height);
    for (let at = item + 1; lines.length < height && at < this.#items.length; at++) {
      lines.push(...this.#items.lines(at, width).slice(0, height - lines.length));
    }
    return Array.from({ length: height }, (_, at) => lines[at] ?? "");
  }

  scroll(lines: number): void {
    this.#settle(this.#moved(this.#top ?? this.#lastPage(), lines));
  }

  /** Says whether it was a key that scrolls. Home and End do only if no text input needs them. */
  handleKey(data: string, takesHomeAndEnd = true): boolean {
    const page = Math.max(this.#height - 2, 1);
    if (matchesKey(data, "pageUp")) this.scroll(-page);
    else if (matchesKey(data, "pageDown")) this.scroll(page);
    else if (matchesKey(data, "up")) this.scroll(-1);
    else if (matchesKey(data, "down")) this.scroll(1);
    else if (takesHomeAndEnd && matchesKey(data, "home")) this.toStart();
    else if (takesHomeAndEnd && matchesKey(data, "end")) this.toEnd();
    else return false;
    return true;
  }

  handleMouse({ type, wheelDelta = 0 }: TuiMouseEvent): TuiMouseEventResult | undefined {
    if (type !== "wheel") return undefined;
    this.scroll(wheelDelta);
    return { handled: true };
  }

  toStart(): void {
    this.#settle({ item: 0, line: 0 });
  }

  toEnd(): void {
    this.#top = undefined;
  }

  #settle(top: Position): void {
    const last = this.#lastPage();
    this.#top = (top.item - last.item || top.line - last.line) < 0 ? top : undefined;
  }

  #lastPage(): Position {
    return this.#moved({ item: this.#items.length, line: 0 }, -this.#height);
  }

  #moved(from: Position, by: number): Position {
    const height = (at: number): number => this.#items.lines(at, this.#width).length;
    let { item } = from;
    let line = from.line + by;
    while (line < 0 && item > 0) line += height(--item);
    while (item < this.#items.length && line >= height(item)) line -= height(item++);
    return { item, line: Math.max(line, 0) };
  }
}

// Pi's settings list with a search, between two borders.

/** With the description and Pi's footer, that fills a terminal of 24 rows. */
const MAX_ROWS = 7;

interface Frame {
  title: string;
  corner: string;
  theme: Theme;
  onChange(id: string, value: string): void;
  done(): void;
  /** Changes the list's own lines, which end with its hints. */
  finish(lines: readonly string[], width: number): string[];
}

export function framedList(items: SettingItem[], { title, corner, theme, onChange, done, finish }: Frame): Component {
  const list = new SettingsList(items, MAX_ROWS, getSettingsListTheme(), onChange, done, { enableSearch: true });
  return {
    render: (width) =>
      [rule(width, theme, theme.bold(title), corner), ...finish(list.render(width), width), rule(width, theme)].map(
        (line) => truncateToWidth(line, width, "…"),
      ),
    handleInput: (data) => list.handleInput(data),
    invalidate: () => list.invalidate(),
  };
}

export const STOP_KEY = "ctrl+x";

/** Stops an agent on the second press in a row. */
export class StopKey {
  readonly #controls: Controls;
  #armed: ShownView | undefined;

  constructor(controls: Controls) {
    this.#controls = controls;
  }

  get question(): string | undefined {
    const { path = [], elsewhere } = this.#armed ?? {};
    const whom = elsewhere ? "the detached Pi, with all of its agents" : pathLabel(path);
    return this.#armed && `Press ${STOP_KEY} again to stop ${whom}.`;
  }

  /** Call with every key, since any other disarms it. Returns whether the key was `STOP_KEY`. */
  handle(data: string, view: ShownView | undefined): boolean {
    const armed = this.#armed;
    this.#armed = undefined;
    if (!matchesKey(data, STOP_KEY)) return false;
    if (armed) void this.#controls.stop(armed.path).catch(() => undefined);
    else if (canStop(view)) this.#armed = view;
    return true;
  }
}

/** Unlike `setValue`, this leaves the cursor at the end. */
export function paste(input: Input, text: string): void {
  input.handleInput(`\x1b[200~${text}\x1b[201~`);
}
