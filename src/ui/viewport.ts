import { matchesKey, type TuiMouseEvent, type TuiMouseEventResult } from "@earendil-works/pi-tui";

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

  /** Says whether it was a key that scrolls. */
  handleKey(data: string): boolean {
    const page = Math.max(this.#height - 2, 1);
    const moves = [
      ["pageUp", -page],
      ["pageDown", page],
      ["up", -1],
      ["down", 1],
    ] as const;
    const move = moves.find(([key]) => matchesKey(data, key));
    if (move) this.scroll(move[1]);
    return move !== undefined;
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
