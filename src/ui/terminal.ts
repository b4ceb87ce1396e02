/** Our part of Pi's terminal: the widget, the list, window or diff that is open, and who has the keyboard. */
import {
  BorderedLoader,
  ExtensionEditorComponent,
  type ExtensionUIContext,
  type KeybindingsManager,
  type Theme,
} from "@earendil-works/pi-coding-agent";
import { type Component, isKeyRelease, matchesKey, type OverlayHandle, type TUI } from "@earendil-works/pi-tui";
import { forUser } from "../model/errors.ts";
import { type Focus, focusIn, isEditor } from "../pi-compat/focus.ts";
import type { RootConfig } from "../settings/config.ts";
import type { UserFiles } from "../settings/files.ts";
import { unlessAborted } from "../shared/async.ts";
import type { Fs } from "../shared/fs.ts";
import type { Whose } from "../tree/commands.ts";
import type { Diff } from "../tree/git-port.ts";
import type { AgentView } from "../tree/view.ts";
import { type Controls, holdsWork, indexOfRow, whoseOf } from "./controls.ts";
import type { Keyboard, SharedUi } from "./dialogs.ts";
import type { Exit } from "./screens/window.ts";
import { componentWidget, keepRedrawing, WIDGET } from "./widget.ts";
import { type Action, actionsFor, type Choice, Landing, labelOf } from "./work-actions.ts";

const QUIET_MS = 1_000;
/** Pi's own menus close without an event. */
const RECHECK_MS = 250;
/** Reports of the mouse and of the terminal's focus, which are not typing. */
const NOT_KEYS = ["\x1b[<", "\x1b[I", "\x1b[O"];

const [PAGE_UP, END] = ["\x1b[5~", "\x1b[F"];

type Screen = Component & { refresh?(): void };

type Build<T> = (tui: TUI, theme: Theme, done: (result?: T) => void, keys: KeybindingsManager) => Screen;

/** Each resolves to undefined if the `Terminal` is closed first. */
export interface Screens {
  /** Puts a component in the editor's place. */
  inline<T>(build: Build<T>): Promise<T | undefined>;
  cover<T>(build: Build<T>): Promise<T | undefined>;
}

/** What the commands that change the user's settings and roles are given. */
export interface SetUpHost {
  config: RootConfig;
  files: UserFiles;
  /** Absent outside the TUI. */
  terminal: Terminal | undefined;
}

export class Terminal implements Keyboard {
  readonly #ui: ExtensionUIContext;
  readonly #controls: Controls;
  readonly #fs: Fs;
  readonly #removals: (() => void)[];
  readonly #landing: Landing;
  readonly #closed = new AbortController();
  readonly #written: string[] = [];
  #tui: TUI | undefined;
  #focused: Focus = () => undefined;
  #open: { component: Screen; close(): void; overlay?: OverlayHandle } | undefined;
  #browsing = false;
  #lastKeyAt = Number.NEGATIVE_INFINITY;

  constructor(ui: ExtensionUIContext, shared: SharedUi, controls: Controls, fs: Fs) {
    this.#ui = ui;
    this.#controls = controls;
    this.#fs = fs;
    this.#landing = new Landing(controls, shared, {
      during: (doing, work) => this.#during(doing, work),
      // Not through the dialog queue, which would wait for a pause after the key press that asked for this.
      confirm: async (title, message) => !this.#isClosed && ui.confirm(title, message, { signal: this.#closed.signal }),
      editMessage: (title, message) => this.#editMessage(title, message),
      showDiff: (whose, diff) => this.#diff(whose, diff),
    });
    const views = (): AgentView[] => (this.#browsing ? [] : controls.liveViews());
    ui.setWidget(
      WIDGET,
      (tui, theme) => {
        this.#tui = tui;
        this.#focused = focusIn(tui, (warning) => ui.notify(warning, "warning"));
        return componentWidget(views, theme, ({ path }) => this.#browseAtOnce(path));
      },
      { placement: "belowEditor" },
    );
    this.#removals = [
      ui.onTerminalInput((data) => this.#onInput(data)),
      keepRedrawing(controls, () => this.#redraw()),
      () => ui.setWidget(WIDGET, undefined),
    ];
  }

  /** Opens the list, by default at the first live agent. Whatever it opens returns to it. */
  browse(start: Whose = this.#controls.liveViews()[0]?.path ?? []): void {
    this.#run(async () => {
      let choice = await this.#list(start);
      while (choice) choice = await this.#list(await this.#follow(choice));
    });
  }

  open(choice: Choice): void {
    this.#run(() => this.#follow(choice));
  }

  land(action: Action, all: Whose[]): void {
    this.#run(() => this.#landing.run(action, all));
  }

  /** For screens that are not about this session's tree. */
  visit(show: (screens: Screens) => Promise<void>): void {
    this.#run(() => show({ inline: (build) => this.#show(build), cover: (build) => this.#cover(build) }));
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
    this.#closed.abort();
    this.#open?.close();
    for (const remove of this.#removals) remove();
  }

  get #isClosed(): boolean {
    return this.#closed.signal.aborted;
  }

  #redraw(): void {
    this.#open?.component.refresh?.();
    this.#tui?.requestRender();
  }

  /** Opens the list without waiting for Git, and fills the branches in afterwards. */
  #browseAtOnce(start?: Whose): void {
    this.browse(start);
    this.#controls
      .refresh()
      .then(() => this.#isClosed || this.#redraw())
      .catch(() => undefined);
  }

  #onInput(data: string): { consume: boolean } | undefined {
    if (isKeyRelease(data) || NOT_KEYS.some((start) => data.startsWith(start))) return undefined;
    this.#lastKeyAt = this.#controls.clock.now();
    if (!matchesKey(data, "down") || !isEditor(this.#focused()) || this.#ui.getEditorText() !== "") return undefined;
    if (this.#controls.rows().length === 0) return undefined;
    this.#browseAtOnce();
    return { consume: true };
  }

  #run(show: () => Promise<unknown>): void {
    if (this.#browsing || this.#isClosed) return;
    this.#browsing = true;
    void show()
      .catch((error: unknown) => this.#isClosed || this.#ui.notify(`Subagents: ${forUser(error)}`, "error"))
      .finally(() => {
        this.#browsing = false;
        this.#open = undefined;
        this.#tui?.requestRender();
      });
  }

  /** Resolves to the row that was shown last. */
  async #follow({ whose, action }: Choice): Promise<Whose> {
    if (action || !Array.isArray(whose)) {
      await this.#landing.run(action ?? "diff", [whose]);
      return whose;
    }
    let exit = await this.#window({ path: whose });
    while (exit.action && !(await this.#landing.run(exit.action, [exit.path]))) exit = await this.#window(exit);
    return exit.path;
  }

  async #list(selected: Whose): Promise<Choice | undefined> {
    const { AgentList } = await import("./screens/list.ts");
    if (this.#controls.rows().length === 0) return undefined;
    return this.#show<Choice>((_tui, theme, done) => new AgentList(this.#controls, selected, theme, done));
  }

  /** In the editor's place, unless the options say otherwise. Resolves to undefined if closed first. */
  async #show<T>(build: Build<T>, options?: Parameters<ExtensionUIContext["custom"]>[1]): Promise<T | undefined> {
    if (this.#isClosed) return undefined;
    return this.#ui.custom<T | undefined>((tui, theme, keys, done) => {
      this.#open = { component: build(tui, theme, done, keys), close: () => done(undefined) };
      return this.#open.component;
    }, options);
  }

  async #window({ path, draft }: Exit): Promise<Exit> {
    const { AgentWindow } = await import("./screens/window.ts");
    const [controls, fs] = [this.#controls, this.#fs];
    const views = controls.views();
    const view = views[indexOfRow(views, path)];
    if (!view?.sessionFile) return { path };
    const exit = await this.#cover<Exit>(
      (tui, theme, done) => new AgentWindow({ controls, fs, tui, theme, history: this.#written, done }, view, draft),
    );
    return exit ?? { path };
  }

  async #diff(whose: Whose, diff: Diff): Promise<Required<Choice> | undefined> {
    const { DiffView } = await import("./screens/diff.ts");
    const actions = (): Action[] => {
      const rows = this.#controls.rows();
      return actionsFor(rows[indexOfRow(rows, whose)]).filter((action) => action !== "diff");
    };
    const all = this.#controls.rows().filter(holdsWork);
    const at = indexOfRow(all, whose);
    const turn = (by: number): Required<Choice> => ({
      whose: all.map(whoseOf).at((at + by) % all.length) ?? whose,
      action: "diff",
    });
    return this.#cover<Required<Choice>>((tui, theme, done) => {
      const host = { label: labelOf(whose), theme, rows: () => tui.terminal.rows, actions };
      const others =
        all.length > 1 && at >= 0
          ? { place: `${at + 1}/${all.length}`, turn: (by: number) => done(turn(by)) }
          : undefined;
      return new DiffView({ ...host, others, done: (action) => done(action && { whose, action }) }, diff);
    });
  }

  #editMessage(title: string, message: string): Promise<string | undefined> {
    return this.#show<string>((tui, _theme, done, keys) => {
      const editor = new ExtensionEditorComponent(tui, keys, title, message, done, () => done());
      // The editor opens at the end of a long message, and the subject matters most.
      for (const _line of message.split("\n")) editor.handleInput(PAGE_UP);
      editor.handleInput(END);
      return editor;
    });
  }

  /** Gives a component the whole screen. */
  #cover<T>(build: Build<T>): Promise<T | undefined> {
    return this.#show(build, {
      overlay: true,
      overlayOptions: { anchor: "top-left", width: "100%", maxHeight: "100%" },
      onHandle: (overlay) => Object.assign(this.#open ?? {}, { overlay }),
    });
  }

  /** Shows a loader. It is not set as `#open`, so agents' dialogs wait and cannot take the Esc that cancels. */
  async #during<T>(doing: string, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const cancelled = new AbortController();
    const result = work(AbortSignal.any([cancelled.signal, this.#closed.signal]));
    const over = unlessAborted(result, this.#closed.signal).catch(() => undefined);
    if (!this.#isClosed)
      await this.#ui.custom<unknown>((tui, theme, _keys, done) => {
        const underWay = new UnderWay(tui, theme, doing, () => cancelled.abort());
        // Pi does not dispose of a component that is done before it is shown.
        void over.then(done).finally(() => underWay.dispose());
        return underWay;
      });
    return result;
  }
}

/** Pi's loader, in the editor's place. After Esc it shows "Cancelling…" until the work has stopped. */
class UnderWay implements Component {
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
