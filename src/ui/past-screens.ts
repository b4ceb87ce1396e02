/** The list of every session's agents, and one's conversation, which can only be read. */
import { getSelectListTheme, keyText, type Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Focusable,
  getKeybindings,
  Input,
  matchesKey,
  SelectList,
  type TUI,
  truncateToWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { joined } from "../shared/figures.ts";
import type { Fs } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";
import type { PastAgent } from "../store/past.ts";
import { costText, dateText, matching, nameOf, resumeText } from "./past-rows.ts";
import { paste } from "./paste.ts";
import { hints, LIST_HINTS, rule } from "./rows.ts";
import type { Screens } from "./terminal.ts";
import { Transcript } from "./transcript.ts";
import { Viewport } from "./viewport.ts";

const MAX_ROWS = 8;
const LIST_KEYS = ["tui.select.up", "tui.select.down", "tui.select.confirm", "tui.select.cancel"] as const;

interface Place {
  search: string;
  agent?: PastAgent;
}

const column = (text: string, width: number): string => truncateToWidth(text, width, "…", true);

const factsOf = (agent: PastAgent): string =>
  joined([agent.role && oneLine(agent.role), agent.standing, costText(agent), agent.branch && oneLine(agent.branch)]);

class PastList implements Component, Focusable {
  readonly #all: PastAgent[];
  readonly #theme: Theme;
  readonly #done: (place?: Place) => void;
  readonly #input = new Input({ prompt: " Search: " });
  #found: PastAgent[] = [];
  #list: SelectList;

  constructor(all: PastAgent[], { search, agent }: Place, theme: Theme, done: (place?: Place) => void) {
    this.#all = all;
    this.#theme = theme;
    this.#done = done;
    paste(this.#input, search);
    this.#list = this.#search();
    if (agent) this.#list.setSelectedIndex(this.#found.indexOf(agent));
  }

  get focused(): boolean {
    return this.#input.focused;
  }

  set focused(focused: boolean) {
    this.#input.focused = focused;
  }

  render(width: number): string[] {
    const theme = this.#theme;
    const agent = this.#found[Number(this.#list.getSelectedItem()?.value)];
    const about = agent ? [oneLine(agent.latestTask ? `Latest: ${agent.latestTask}` : agent.task), factsOf(agent)] : [];
    return [
      rule(width, theme, theme.bold("Agents of every session"), `${this.#found.length} of ${this.#all.length}`),
      ...this.#input.render(width),
      "",
      ...(agent ? this.#list.render(width) : [theme.fg("muted", "  No agent matches")]),
      "",
      ...about.map((line) => theme.fg("muted", `  ${line}`)),
      ...hints(LIST_HINTS, width, theme),
      rule(width, theme),
    ].map((line) => truncateToWidth(line, width, "…"));
  }

  handleInput(data: string): void {
    const isPaging = matchesKey(data, "pageUp") || matchesKey(data, "pageDown");
    const before = this.#input.getValue();
    if (isPaging || LIST_KEYS.some((key) => getKeybindings().matches(data, key))) this.#list.handleInput(data);
    else this.#input.handleInput(data);
    if (this.#input.getValue() !== before) this.#list = this.#search();
  }

  invalidate(): void {}

  #search(): SelectList {
    const search = this.#input.getValue();
    this.#found = matching(this.#all, search);
    const items = this.#found.map((_, at) => ({ value: String(at), label: "" }));
    // A row is put together only when it comes into view.
    const list = new SelectList(items, MAX_ROWS, getSelectListTheme(), {
      truncatePrimary: ({ item, maxWidth }) => {
        const agent = this.#found[Number(item.value)];
        if (!agent) return "";
        const start = [dateText(agent).slice(0, 10), column(nameOf(agent), 16), column(agent.standing, 11)];
        const row = [...start, costText(agent).padStart(6), ` ${oneLine(agent.task)}`].join(" ");
        // A cut ends with a reset, which would take the selected row's colour away.
        return truncateToWidth(row, maxWidth, "…").replaceAll("\x1b[0m", "");
      },
    });
    list.onSelect = ({ value }) => this.#done({ search, agent: this.#found[Number(value)] });
    list.onCancel = () => this.#done();
    return list;
  }
}

function pastWindow(fs: Fs, agent: PastAgent, tui: TUI, theme: Theme, done: () => void): Component {
  const transcript = new Transcript(fs, agent.history, tui);
  const viewport = new Viewport(transcript);
  const notes = [theme.fg("muted", resumeText(fs, agent))];
  transcript
    .catchUp()
    .then(() => agent.standing === "running" || transcript.showLive(undefined))
    .catch(() => notes.unshift(theme.fg("warning", "Part of its history cannot be read.")))
    .finally(() => tui.requestRender());
  const keys: [string, string][] = [
    ["esc", "back"],
    ["↑↓ pgup/pgdn", "scroll"],
    [keyText("app.tools.expand"), "expand"],
  ];
  return {
    render(width) {
      const bottom = [
        rule(width, theme, theme.fg("dim", viewport.following ? "read-only" : "↓ more below"), factsOf(agent)),
        // With no margin, so that a path that wraps can be copied.
        ...notes.flatMap((note) => wrapTextWithAnsi(note, width)),
        ...hints(keys, width, theme),
      ];
      const body = viewport.render(width, Math.max(tui.terminal.rows - bottom.length - 1, 1));
      const top = rule(width, theme, theme.bold(nameOf(agent)), dateText(agent));
      return [top, ...body, ...bottom].map((line) => truncateToWidth(line, width, "…", true));
    },
    handleInput(data) {
      if (getKeybindings().matches(data, "tui.select.cancel")) done();
      else if (getKeybindings().matches(data, "app.tools.expand")) transcript.toggleExpanded();
      else if (matchesKey(data, "home")) viewport.toStart();
      else if (matchesKey(data, "end")) viewport.toEnd();
      else viewport.handleKey(data);
    },
    handleMouse: (event) => viewport.handleMouse(event),
    invalidate: () => transcript.invalidate(),
  };
}

export async function browsePast(
  { inline, cover }: Screens,
  fs: Fs,
  agents: PastAgent[],
  search: string,
): Promise<void> {
  const choose = (from: Place): Promise<Place | undefined> =>
    inline<Place>((_tui, theme, done) => new PastList(agents, from, theme, done));
  for (let place = await choose({ search }); place?.agent; place = await choose(place)) {
    const { agent } = place;
    await cover((tui, theme, done) => pastWindow(fs, agent, tui, theme, done));
  }
}
