import { getSelectListTheme, keyText, type Theme } from "@earendil-works/pi-coding-agent";
import {
  CombinedAutocompleteProvider,
  type Component,
  Editor,
  type Focusable,
  getKeybindings,
  matchesKey,
  type TUI,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { forUser, messageOf } from "../../model/errors.ts";
import { NO_USAGE } from "../../model/task.ts";
import { fdPath } from "../../pi-compat/rules.ts";
import { joined, money, tokens } from "../../shared/figures.ts";
import type { Fs } from "../../shared/fs.ts";
import { oneLine, pathLabel } from "../../shared/text.ts";
import type { AgentView } from "../../tree/view.ts";
import { type Controls, canStop, indexOfRow } from "../controls.ts";
import { agentRow, hints, isQueued, rule } from "../rows.ts";
import { type Action, actionHints, actionOf, actionsFor } from "../work-actions.ts";
import { STOP_KEY, StopKey, Viewport } from "./parts.ts";
import { Transcript } from "./transcript.ts";

const MAX_STEERS = 3;

interface Page {
  view: AgentView;
  transcript: Transcript;
  viewport: Viewport;
  /** The answer to the last line, or why the history cannot be read. */
  notice?: string;
}

/** How a window was left: on which agent, for what, and with what in its input. */
export interface Exit {
  path: string[];
  action?: Action;
  draft?: string;
}

interface WindowHost {
  controls: Controls;
  fs: Fs;
  tui: TUI;
  theme: Theme;
  /** What the user has written in any window, oldest first. The window adds to it. */
  history: string[];
  done(exit: Exit): void;
}

const COMMANDS = [
  { name: "continue", description: "Give it a task that reports to its parent" },
  { name: "model", description: "Move it to another model" },
];

/** Pi's editor, with the window's words in its borders unless they have to show that it is scrolled. */
class WindowEditor extends Editor {
  borders = { top: "", bottom: "" };

  protected override renderTopBorder(width: number, hidden: number): string {
    return hidden > 0 ? super.renderTopBorder(width, hidden) : this.borders.top;
  }

  protected override renderBottomBorder(width: number, hidden: number): string {
    return hidden > 0 ? super.renderBottomBorder(width, hidden) : this.borders.bottom;
  }
}

/** One agent's conversation on the whole screen, with an editor to write to it. */
export class AgentWindow implements Component, Focusable {
  readonly #host: WindowHost;
  readonly #input: WindowEditor;
  readonly #stopKey: StopKey;
  #page: Page;
  #cwd = "";

  constructor(host: WindowHost, view: AgentView, draft: string | undefined) {
    this.#host = host;
    this.#stopKey = new StopKey(host.controls);
    const theme = { borderColor: (text: string) => host.theme.fg("border", text), selectList: getSelectListTheme() };
    this.#input = new WindowEditor(host.tui, theme, { paddingX: 1 });
    for (const text of host.history) this.#input.addToHistory(text);
    this.#input.setText(draft ?? "");
    this.#page = this.#pageOf(view);
    this.refresh();
  }

  get focused(): boolean {
    return this.#input.focused;
  }

  set focused(focused: boolean) {
    this.#input.focused = focused;
  }

  refresh(): void {
    const page = this.#page;
    const views = this.#host.controls.views();
    const view = views[indexOfRow(views, page.view.path)] ?? { ...page.view, live: undefined };
    page.view = view;
    try {
      page.transcript.catchUp();
      this.#completeIn(page.transcript.cwd);
      if (view.live || view.state !== "running") page.transcript.showLive(view.live);
    } catch (error) {
      page.notice = `Cannot read its history: ${messageOf(error)}`;
    }
    this.#host.tui.requestRender();
  }

  render(width: number): string[] {
    const { controls, theme, tui } = this.#host;
    const { view, viewport } = this.#page;
    const views = controls.views();
    const heading = theme.bold(pathLabel(view.path)) + theme.fg("muted", ` · ${view.role}`);
    const top = rule(width, theme, heading, `${indexOfRow(views, view.path) + 1}/${views.length}`);
    const atRest = view.state === "running" ? "read-only" : "type to chat privately, or /continue to report";
    const purpose = view.live ? "type to steer" : atRest;
    this.#input.borders = {
      top: rule(width, theme, theme.fg("dim", viewport.following ? purpose : "↓ more below")),
      bottom: rule(width, theme, "", this.#facts()),
    };
    const bottom = [
      "",
      ...this.#remarks(width),
      ` ${agentRow({ ...view, path: view.path.slice(-1), usage: NO_USAGE }, width - 2, theme)}`,
      ...this.#input.render(width),
      ...hints(this.#keys(views.length > 1), width, theme),
    ];
    const body = viewport.render(width, Math.max(tui.terminal.rows - bottom.length - 1, 1));
    return [top, ...body, ...bottom].map((line) => truncateToWidth(line, width, "…", true));
  }

  handleInput(data: string): void {
    const { view, viewport, transcript } = this.#page;
    const keys = getKeybindings();
    const draft = this.#input.getExpandedText();
    // Up and down are the editor's, unless it is empty and the user has scrolled away from the end.
    const isEditors = (matchesKey(data, "up") || matchesKey(data, "down")) && (draft !== "" || viewport.following);
    if (this.#stopKey.handle(data, view)) return;
    if (!isEditors && viewport.handleKey(data, !draft)) return;
    const action = actionOf(data, actionsFor(view));
    if (action) this.#host.done({ path: view.path, action, draft });
    else if (keys.matches(data, "tui.select.cancel") && !this.#input.isShowingAutocomplete()) {
      this.#remember(draft);
      this.#host.done({ path: view.path });
    } else if (keys.matches(data, "app.tools.expand")) transcript.toggleExpanded();
    else if (!draft && matchesKey(data, "left")) this.#turn(-1);
    else if (!draft && matchesKey(data, "right")) this.#turn(1);
    else {
      // The editor trims what it submits, but an indent belongs to a paste, and a first space makes "/word" text.
      this.#input.onSubmit = (text) => this.#send((/^[ \t]*/.exec(draft)?.[0] ?? "") + text);
      this.#input.handleInput(data);
    }
  }

  handleMouse(event: TuiMouseEvent): TuiMouseEventResult | undefined {
    return this.#page.viewport.handleMouse(event);
  }

  invalidate(): void {
    this.#page.transcript.invalidate();
  }

  #pageOf(view: AgentView): Page {
    const transcript = new Transcript(this.#host.fs, view.sessionFile ?? "", this.#host.tui);
    return { view, transcript, viewport: new Viewport(transcript) };
  }

  #completeIn(cwd: string): void {
    if (cwd === this.#cwd) return;
    this.#cwd = cwd;
    this.#input.setAutocompleteProvider(new CombinedAutocompleteProvider(COMMANDS, cwd, fdPath()));
  }

  #turn(by: number): void {
    const views = this.#host.controls.views().filter(({ sessionFile }) => sessionFile);
    const view = views.at((indexOfRow(views, this.#page.view.path) + by) % views.length);
    if (view) this.#page = this.#pageOf(view);
    this.refresh();
  }

  #send(text: string): void {
    if (!text.trim()) return;
    const page = this.#page;
    page.notice = undefined;
    page.viewport.toEnd();
    this.#remember(text);
    void this.#host.controls
      .say(page.view.path, text)
      .catch((error: unknown) => {
        if (page === this.#page && !this.#input.getText()) this.#input.setText(text);
        return forUser(error);
      })
      .then((notice) => {
        if (notice) page.notice = notice;
        this.#host.tui.requestRender();
      });
  }

  #remember(text: string): void {
    this.#input.addToHistory(text);
    if (text.trim()) this.#host.history.push(text);
  }

  #remarks(width: number): string[] {
    const { theme } = this.#host;
    const { view, notice, transcript } = this.#page;
    const warning = this.#stopKey.question ?? notice;
    return [
      ...(isQueued(view) ? [theme.fg("muted", `Queued: ${oneLine(transcript.task)}`)] : []),
      ...(view.live?.steers ?? []).slice(-MAX_STEERS).map((steer) => theme.fg("dim", `Steering: ${oneLine(steer)}`)),
      ...(warning ? wrapTextWithAnsi(theme.fg("warning", oneLine(warning, 240)), Math.max(width - 2, 1)) : []),
    ].map((line) => ` ${line}`);
  }

  #facts(): string {
    const { model, thinking, spent } = this.#page.transcript;
    const used = joined([`↑${tokens(spent.input)}`, `↓${tokens(spent.output)}`, money(spent.cost)], " ");
    return joined([used, oneLine(joined([model, thinking], " • "), 60)], "  ");
  }

  #keys(hasOthers: boolean): [string, string][] {
    const keys: [string, string][] = [
      ["esc", "back"],
      ["pgup/pgdn", "scroll"],
      [keyText("app.tools.expand"), "expand"],
    ];
    if (hasOthers) keys.push(["←→", "agent"]);
    if (canStop(this.#page.view)) keys.push([STOP_KEY, "stop"]);
    return [...keys, ...actionHints(actionsFor(this.#page.view)), ["/model", "change"]];
  }
}
