/** The screen of `/agents settings`. */
import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, Input, type SettingItem, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { joined } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import { framedList } from "./framed-list.ts";
import { paste } from "./paste.ts";
import { hints } from "./rows.ts";
import { SETTINGS } from "./setting-values.ts";

export interface SettingRow {
  key: string;
  /** As this file has it. Empty if it has none. */
  own: string;
  /** What holds if this file has none, and whose that is. */
  inherited: string;
  /** Set if the project's file overrides this one. */
  remark: string | undefined;
}

export interface SettingsPage {
  title: string;
  hint: string;
  rows(): SettingRow[];
  /** Throws if nothing was changed. */
  change(key: string, typed: string): void;
}

const FORMS: Record<string, string> = {
  array: "Put commas between them; [] is none.",
  object: "Write it as explore=haiku, *=sonnet.",
};

export function settingsScreen(page: SettingsPage, theme: Theme, done: () => void): Component {
  let fault: string | undefined;
  const wrapped = (color: "muted" | "error", text: string, width: number): string[] =>
    wrapTextWithAnsi(oneLine(text, 400), width - 4).map((line) => theme.fg(color, `  ${line}`));

  /** Returns whether it was saved. Either way, the rows then show what the file has. */
  const save = (key: string, typed: string): boolean => {
    fault = undefined;
    try {
      page.change(key, typed);
      rows = page.rows();
    } catch (error) {
      fault = messageOf(error);
    }
    for (const item of items) Object.assign(item, ...rows.filter((row) => row.key === item.id).map(itemOf));
    return fault === undefined;
  };

  const editor = ({ key, own, inherited }: SettingRow, close: () => void): Component => {
    const { description, type = "" } = SETTINGS.get(key) ?? {};
    const input = new Input();
    input.focused = true;
    paste(input, own);
    input.onSubmit = (typed) => (typed === own || save(key, typed)) && close();
    input.onEscape = close;
    const keys: [string, string][] = [
      ["enter", "save"],
      ["esc", "back"],
    ];
    return {
      render: (width) => [
        theme.fg("accent", `  ${key}`),
        ...wrapped("muted", joined([description, FORMS[type], `Blank means ${inherited}.`], " "), width),
        "",
        ...input.render(width),
        "",
        ...hints(keys, width, theme),
      ],
      handleInput: (data) => input.handleInput(data),
      invalidate: () => input.invalidate(),
    };
  };

  const itemOf = (row: SettingRow): SettingItem => {
    const { key, own, inherited, remark } = row;
    const { description, type, enum: values = type === "boolean" ? [true, false] : [] } = SETTINGS.get(key) ?? {};
    // The first press then changes something.
    const isUsual = (value: string): number => Number(inherited.startsWith(`${value} (`));
    const choices = values.map(String).sort((a, b) => isUsual(a) - isUsual(b));
    return {
      id: key,
      label: key,
      description: oneLine(joined([description, remark], " "), 400),
      currentValue: oneLine(own || inherited),
      ...(choices.length > 0
        ? { values: [...choices, inherited] }
        : { submenu: (_value, close) => editor(row, () => close()) }),
    };
  };

  let rows = page.rows();
  const items = rows.map(itemOf);
  return framedList(items, {
    title: page.title,
    corner: page.hint,
    theme,
    onChange: (key, value) => save(key, rows.some((row) => row.key === key && row.inherited === value) ? "" : value),
    done,
    finish: (lines, width) => [...lines, ...(fault ? wrapped("error", fault, width) : [])],
  });
}
