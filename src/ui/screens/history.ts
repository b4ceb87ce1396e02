/** `/agents history`: the agents of every session, as a list, as a conversation to read, and as text. */
import { basename } from "node:path";
import { type ExtensionCommandContext, getSelectListTheme, keyText, type Theme } from "@earendil-works/pi-coding-agent";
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
import { quote } from "../../model/errors.ts";
import { wordOf } from "../../model/status.ts";
import { counted, joined, money } from "../../shared/figures.ts";
import type { Fs } from "../../shared/fs.ts";
import { inert, oneLine, pathLabel, shellWord } from "../../shared/text.ts";
import { type PastAgent, readPast } from "../../store/past.ts";
import type { StoreHost } from "../../store/store.ts";
import { lastReply } from "../../store/tail.ts";
import type { SharedUi } from "../dialogs.ts";
import { hints, LIST_HINTS, rule } from "../rows.ts";
import type { Screens, Terminal } from "../terminal.ts";
import { paste, Viewport } from "./parts.ts";
import { Transcript } from "./transcript.ts";

const MAX_TEXT_ROWS = 50;
const MAX_PASSED_OVER = 3;

function pastRow(agent: PastAgent): string {
  const { role, status, branch, task, history } = agent;
  const facts = joined([wordOf(status), costText(agent), branch && oneLine(branch)], ", ");
  const id = basename(history, ".jsonl").slice(-8);
  return `${dateText(agent)} ${pastName(agent)}${role ? ` (${oneLine(role)})` : ""}: ${facts} · ${oneLine(task, 100)} [${id}]`;
}

function pastText(fs: Fs, agents: PastAgent[]): string {
  const [only] = agents;
  if (only && agents.length === 1)
    return joined([pastRow(only), only.history, resumeText(fs, only), lastReply(fs, only.history)], "\n");
  return joined(
    [
      `${counted(agents.length, "agent")}, newest first. For one's reply and session: /agents history ID`,
      ...agents.slice(0, MAX_TEXT_ROWS).map(pastRow),
      agents.length > MAX_TEXT_ROWS && `and ${agents.length - MAX_TEXT_ROWS} older. Add words to narrow the list.`,
    ],
    "\n",
  );
}

/** Resolves to the text to show, if there is any. */
export async function showPast(
  { store, ui, terminal }: { store: StoreHost; ui: SharedUi; terminal: Terminal | undefined },
  ctx: ExtensionCommandContext,
  search: string,
): Promise<string | undefined> {
  const { agents, passedOver } = await readPast(store, ctx.cwd);
  if (passedOver.length > 0) {
    const heading = `Passed over ${counted(passedOver.length, "file")} that cannot be read:`;
    const lines = passedOver.slice(0, MAX_PASSED_OVER).map((line) => oneLine(line, 400));
    ui.notify([], [heading, ...lines].join("\n"), "warning");
  }
  if (agents.length === 0) return "No session has had an agent in this project.";
  const found = matching(agents, search);
  if (found.length === 0) return `None of this project's ${counted(agents.length, "agent")} matches ${quote(search)}.`;
  if (!terminal) return pastText(store.fs, found);
  return void terminal.visit(async (stage) => {
    const { sessionId, sessionFile } = (await browsePast(stage, store.fs, agents, search))?.root ?? {};
    if (sessionId === ctx.sessionManager.getSessionId()) ui.notify([], "That is this session.", "info");
    else if (sessionFile && !store.fs.existsSync(sessionFile)) ui.notify([], goneText(sessionFile), "warning");
    else if (sessionFile) await ctx.switchSession(sessionFile);
  });
}

// The words for an agent of any session.

const pastName = ({ path }: PastAgent): string => pathLabel(path) || "(removed)";

/** In local time, such as `2026-03-01 14:05`. */
function dateText({ at }: PastAgent): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}

function costText({ cost, isCostPartial }: PastAgent): string {
  return cost > 0 && isCostPartial ? `≥${money(cost)}` : money(cost);
}

const goneText = (sessionFile: string): string => `Its session cannot be resumed: ${inert(sessionFile)} is not there.`;

function resumeText(fs: Fs, { root: { sessionFile } }: PastAgent): string {
  if (!fs.existsSync(sessionFile)) return goneText(sessionFile);
  return `To resume its session: pi --session ${inert(shellWord(sessionFile))}`;
}

/** Those that have every word, in any case. */
export function matching(agents: PastAgent[], search: string): PastAgent[] {
  const words = search.toLowerCase().match(/\S+/g);
  if (!words) return agents;
  return agents.filter((agent) => {
    const { role, status, branch, task, latestTask, history } = agent;
    const text = joined([
      dateText(agent),
      pastName(agent),
      role,
      wordOf(status),
      branch,
      task,
      latestTask,
    ]).toLowerCase();
    return words.every((word) => text.includes(word) || (word.length >= 8 && history.endsWith(`${word}.jsonl`)));
  });
}

// The searchable list of past agents, and the read-only window on one's conversation.

const MAX_ROWS = 8;
const LIST_KEYS = ["tui.select.up", "tui.select.down", "tui.select.confirm", "tui.select.cancel"] as const;

const RESUME_KEY = "ctrl+r";
const RESUME_HINT: [string, string] = [RESUME_KEY, "resume its session"];

interface Selection {
  search: string;
  agent?: PastAgent;
  resumes?: boolean;
}

const column = (text: string, width: number): string => truncateToWidth(text, width, "…", true);

const factsOf = (agent: PastAgent): string =>
  joined([
    agent.role && oneLine(agent.role),
    wordOf(agent.status),
    costText(agent),
    agent.branch && oneLine(agent.branch),
  ]);

class PastList implements Component, Focusable {
  readonly #all: PastAgent[];
  readonly #theme: Theme;
  readonly #done: (place?: Selection) => void;
  readonly #input = new Input({ prompt: " Search: " });
  #found: PastAgent[] = [];
  #list: SelectList;

  constructor(all: PastAgent[], { search, agent }: Selection, theme: Theme, done: (place?: Selection) => void) {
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

  get #selected(): PastAgent | undefined {
    return this.#found[Number(this.#list.getSelectedItem()?.value)];
  }

  render(width: number): string[] {
    const theme = this.#theme;
    const agent = this.#selected;
    const about = agent ? [oneLine(agent.latestTask ? `Latest: ${agent.latestTask}` : agent.task), factsOf(agent)] : [];
    return [
      rule(width, theme, theme.bold("Agents of every session"), `${this.#found.length} of ${this.#all.length}`),
      ...this.#input.render(width),
      "",
      ...(agent ? this.#list.render(width) : [theme.fg("muted", "  No agent matches")]),
      "",
      ...about.map((line) => theme.fg("muted", `  ${line}`)),
      ...hints([...LIST_HINTS, RESUME_HINT], width, theme),
      rule(width, theme),
    ].map((line) => truncateToWidth(line, width, "…"));
  }

  handleInput(data: string): void {
    const isPaging = matchesKey(data, "pageUp") || matchesKey(data, "pageDown");
    const before = this.#input.getValue();
    if (matchesKey(data, RESUME_KEY) && this.#selected)
      this.#done({ search: before, agent: this.#selected, resumes: true });
    else if (isPaging || LIST_KEYS.some((key) => getKeybindings().matches(data, key))) this.#list.handleInput(data);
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
        const start = [dateText(agent).slice(0, 10), column(pastName(agent), 16), column(wordOf(agent.status), 11)];
        const row = [...start, costText(agent).padStart(6), ` ${oneLine(agent.task)}`].join(" ");
        // Truncating adds a reset code, which would clear the selected row's colour.
        return truncateToWidth(row, maxWidth, "…").replaceAll("\x1b[0m", "");
      },
    });
    list.onSelect = ({ value }) => this.#done({ search, agent: this.#found[Number(value)] });
    list.onCancel = () => this.#done();
    return list;
  }
}

function pastWindow(fs: Fs, agent: PastAgent, tui: TUI, theme: Theme, done: (resumes?: boolean) => void): Component {
  const transcript = new Transcript(fs, agent.history, tui);
  const viewport = new Viewport(transcript);
  const notes = [theme.fg("muted", resumeText(fs, agent))];
  try {
    transcript.catchUp();
    if (agent.status !== "elsewhere") transcript.showLive(undefined);
  } catch {
    notes.unshift(theme.fg("warning", "Part of its history cannot be read."));
  }
  const keys: [string, string][] = [
    ["esc", "back"],
    ["↑↓ pgup/pgdn", "scroll"],
    [keyText("app.tools.expand"), "expand"],
    RESUME_HINT,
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
      const top = rule(width, theme, theme.bold(pastName(agent)), dateText(agent));
      return [top, ...body, ...bottom].map((line) => truncateToWidth(line, width, "…", true));
    },
    handleInput(data) {
      if (getKeybindings().matches(data, "tui.select.cancel")) done();
      else if (matchesKey(data, RESUME_KEY)) done(true);
      else if (getKeybindings().matches(data, "app.tools.expand")) transcript.toggleExpanded();
      else viewport.handleKey(data);
    },
    handleMouse: (event) => viewport.handleMouse(event),
    invalidate: () => transcript.invalidate(),
  };
}

/** Resolves to the agent whose session the user wants to resume, if they do. */
async function browsePast(
  { inline, cover }: Screens,
  fs: Fs,
  agents: PastAgent[],
  search: string,
): Promise<PastAgent | undefined> {
  const choose = (from: Selection): Promise<Selection | undefined> =>
    inline<Selection>((_tui, theme, done) => new PastList(agents, from, theme, done));
  for (let place = await choose({ search }); place?.agent; place = await choose(place)) {
    const { agent, resumes } = place;
    if (resumes || (await cover<boolean>((tui, theme, done) => pastWindow(fs, agent, tui, theme, done)))) return agent;
  }
  return undefined;
}
