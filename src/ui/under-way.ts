import { BorderedLoader, type Theme } from "@earendil-works/pi-coding-agent";
import type { Component, TUI } from "@earendil-works/pi-tui";

/** Pi's loader, in the editor's place. After Esc it stays until the work has let go, and says so. */
export class UnderWay implements Component {
  #loader: BorderedLoader;

  constructor(tui: TUI, theme: Theme, doing: string, cancel: () => void) {
    this.#loader = new BorderedLoader(tui, theme, doing);
    this.#loader.onAbort = () => {
      this.#loader.dispose();
      this.#loader = new BorderedLoader(tui, theme, "Cancelling…", { cancellable: false });
      cancel();
    };
  }

  render(width: number): readonly string[] {
    return this.#loader.render(width);
  }

  handleInput(data: string): void {
    this.#loader.handleInput(data);
  }

  invalidate(): void {
    this.#loader.invalidate();
  }

  dispose(): void {
    this.#loader.dispose();
  }
}
