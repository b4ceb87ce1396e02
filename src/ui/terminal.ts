/** Our part of Pi's terminal: the widget, the list or window that is open, and who has the keyboard. */
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { type Component, isKeyRelease, matchesKey, type OverlayHandle, type TUI } from "@earendil-works/pi-tui";
import { type Focus, focusIn, isEditor } from "../pi-compat/focus.ts";
import type { Fs } from "../shared/fs.ts";
import { messageOf } from "../tree/errors.ts";
import type { AgentView } from "../tree/view.ts";
import type { Controls } from "./controls.ts";
import { indexOfPath } from "./controls.ts";
import type { Keyboard } from "./dialogs.ts";
import { keepRedrawing } from "./redraw.ts";
import { componentWidget, WIDGET } from "./widget.ts";

const QUIET_MS = 1_000;
/** Pi's own menus close without an event. */
const RECHECK_MS = 250;
/** Reports of the mouse and of the terminal's focus, which are not typing. */
const NOT_KEYS = ["\x1b[<", "\x1b[I", "\x1b[O"];

export class Terminal implements Keyboard {
  readonly #ui: ExtensionUIContext;
  readonly #controls: Controls;
  readonly #fs: Fs;
  readonly #removals: (() => void)[];
  #tui: TUI | undefined;
  #focused: Focus = () => undefined;
  #open: { component: Component & { refresh?(): void }; close(): void; overlay?: OverlayHandle } | undefined;
  #browsing = false;
  #closed = false;
  #lastKeyAt = Number.NEGATIVE_INFINITY;

  constructor(ui: ExtensionUIContext, controls: Controls, fs: Fs) {
    this.#ui = ui;
    this.#controls = controls;
    this.#fs = fs;
    const views = (): AgentView[] => (this.#browsing ? [] : controls.liveViews());
    ui.setWidget(
      WIDGET,
      (tui, theme) => {
        this.#tui = tui;
        this.#focused = focusIn(tui, (warning) => ui.notify(warning, "warning"));
        return componentWidget(views, theme, ({ path }) => this.browse(path));
      },
      { placement: "belowEditor" },
    );
    this.#removals = [
      ui.onTerminalInput((data) => this.#onInput(data)),
      keepRedrawing(controls, () => {
        this.#open?.component.refresh?.();
        this.#tui?.requestRender();
      }),
      () => ui.setWidget(WIDGET, undefined),
    ];
  }

  /** Opens the list, by default at the first live agent. A window that it opens returns to it. */
  browse(start = this.#controls.liveViews()[0]?.path ?? []): void {
    this.#run(async () => {
      for (let path = await this.#list(start); path; path = await this.#list(path)) path = await this.#window(path);
    });
  }

  watch(path: string[]): void {
    this.#run(() => this.#window(path));
  }

  busyForMs(): number {
    const typing = this.#lastKeyAt + QUIET_MS - this.#controls.clock.now();
    const focused = this.#focused();
    const free = !focused || isEditor(focused) || focused === this.#open?.component;
    return Math.max(typing, free ? 0 : RECHECK_MS);
  }

  /** A dialog opens in the editor's place, which the window covers. */
  clear(): () => void {
    const open = this.#open;
    open?.overlay?.setHidden(true);
    return () => open === this.#open && open?.overlay?.setHidden(false);
  }

  close(): void {
    this.#closed = true;
    this.#open?.close();
    for (const remove of this.#removals) remove();
  }

  #onInput(data: string): { consume: boolean } | undefined {
    if (isKeyRelease(data) || NOT_KEYS.some((start) => data.startsWith(start))) return undefined;
    this.#lastKeyAt = this.#controls.clock.now();
    if (!matchesKey(data, "down") || !isEditor(this.#focused()) || this.#ui.getEditorText() !== "") return undefined;
    if (this.#controls.views().length === 0) return undefined;
    this.browse();
    return { consume: true };
  }

  #run(show: () => Promise<unknown>): void {
    if (this.#browsing || this.#closed) return;
    this.#browsing = true;
    void show()
      .catch((error: unknown) => this.#closed || this.#ui.notify(`Subagents: ${messageOf(error)}`, "error"))
      .finally(() => {
        this.#browsing = false;
        this.#open = undefined;
        this.#tui?.requestRender();
      });
  }

  async #list(selected: string[]): Promise<string[] | undefined> {
    const { AgentList } = await import("./list.ts");
    if (this.#closed) return undefined;
    return this.#ui.custom<string[] | undefined>((_tui, theme, _keys, done) => {
      this.#open = { component: new AgentList(this.#controls, selected, theme, done), close: () => done(undefined) };
      return this.#open.component;
    });
  }

  /** Resolves to the agent that was shown last. */
  async #window(path: string[]): Promise<string[]> {
    const { AgentWindow } = await import("./window.ts");
    const views = this.#controls.views();
    const view = views[indexOfPath(views, path)];
    if (this.#closed || !view?.sessionFile) return path;
    return this.#ui.custom<string[]>(
      (tui, theme, _keys, done) => {
        const component = new AgentWindow({ controls: this.#controls, fs: this.#fs, tui, theme, done }, view);
        this.#open = { component, close: () => done(path) };
        return component;
      },
      {
        overlay: true,
        overlayOptions: { anchor: "top-left", width: "100%", maxHeight: "100%" },
        onHandle: (overlay) => Object.assign(this.#open ?? {}, { overlay }),
      },
    );
  }
}
