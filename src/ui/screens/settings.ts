/** `/agents settings`, and its text form. */
import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, Input, type SettingItem, type TUI, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { messageOf } from "../../model/errors.ts";
import { SettingFile } from "../../model/settings.ts";
import { changeSetting, writtenSettings } from "../../settings/edit.ts";
import { settingFileIn } from "../../settings/settings.ts";
import type { Described } from "../../shared/checking.ts";
import { joined } from "../../shared/figures.ts";
import { field, parsedIfJson } from "../../shared/json.ts";
import { commaSeparated, oneLine } from "../../shared/text.ts";
import { hints } from "../rows.ts";
import type { SetUpHost } from "../terminal.ts";
import { framedList, paste } from "./parts.ts";

function pageOf({ config, files }: SetUpHost, folder: string): SettingsPage {
  const isUsers = folder === files.agentDir;
  const rows = (): SettingRow[] => {
    const [written, users] = [writtenSettings(files, folder), writtenSettings(files, files.agentDir)];
    const keys = [...SETTINGS].filter(
      ([key]) => key !== (isUsers ? "external_directory" : "notify_command") || key in written,
    );
    return keys.map(([key, schema]) => {
      const [own, inForce] = [textFor(key, written[key]), textFor(key, field(config.settings, key))];
      const usual = `${textFor(key, schema.default) || "not set"} (default)`;
      const inherited = !isUsers && key in users ? `${textFor(key, users[key])} (yours)` : usual;
      const expected = own || textFor(key, schema.default);
      const isRead = !(config.mandate instanceof Error);
      const isOverridden = isUsers && isRead && key !== "role_dirs" && inForce !== "" && inForce !== expected;
      return { key, own, inherited, remark: isOverridden ? `This project sets it to ${inForce}.` : undefined };
    });
  };
  return {
    title: isUsers ? "Your subagent settings" : "This project's subagent settings",
    hint: isUsers ? "/agents settings project" : "",
    rows,
    async change(key, typed) {
      await changeSetting(files, folder, key, valueFor(key, typed.trim()));
      config.reread();
    },
  };
}

const rowText = ({ key, own, inherited, remark }: SettingRow): string =>
  oneLine(joined([`${key}: ${own || inherited}`, remark], ". "), 1000);

/** Resolves to the text to show, if there is any. */
export async function showSettings(host: SetUpHost, typed: string): Promise<string | undefined> {
  const [folder, rest] = await host.config.scopeOf(typed);
  const page = pageOf(host, folder);
  const [, key, value] = /^([^\s=]+)[\s=]*(.*)/s.exec(rest) ?? [];
  const wasUntrusted = host.config.untrustedProject !== undefined;
  // A folder that was just listed may lie in a project that nobody has been asked about.
  const askIfNeeded = (): void => void (wasUntrusted || host.config.askForTrust());
  if (key && value) await page.change(key, value).then(askIfNeeded);
  const rows = page.rows();
  const row = rows.find((row) => row.key === key);
  if (row || value) return row ? rowText(row) : `${key} was removed.`;
  if (key) throw new Error(`There is no such setting. The keys are ${rows.map(({ key }) => key).join(", ")}.`);
  const usage = "To change one: /agents settings [project] KEY VALUE, or KEY default.";
  if (!host.terminal) return [`${page.title}: ${settingFileIn(folder)}`, ...rows.map(rowText), usage].join("\n");
  host.terminal.visit(async ({ inline }) => {
    await inline<void>((tui, theme, done) => settingsScreen(page, tui, theme, done));
    askIfNeeded();
  });
}

// Settings as people type and read them.

const { $schema: _, ...properties } = SettingFile.properties;
const SETTINGS: Map<string, Described> = new Map(Object.entries(properties));

/** What cannot be read is returned as text, for the file's own check to name the fault. */
function valueFor(key: string, typed: string): unknown {
  const { type, enum: values } = SETTINGS.get(key) ?? {};
  if (/^(default)?$/i.test(typed)) return undefined;
  if (values) return typed.toLowerCase();
  if (type === "string") return typed;
  if (type === "array" && !typed.startsWith("[")) return commaSeparated(typed);
  if (type === "object" && !typed.startsWith("{"))
    return Object.fromEntries(
      commaSeparated(typed).map((item) => /^(.*?)\s*=\s*(.*)$/.exec(item)?.slice(1) ?? [item, ""]),
    );
  return parsedIfJson(type === "boolean" ? typed.toLowerCase() : typed.replace(/^\$/, ""));
}

/** The shortest form that reads back as the same value. */
function textFor(key: string, value: unknown): string {
  const json = JSON.stringify(value) ?? "";
  const parts = Object.entries(value ?? {}).map(([id, item]) => (Array.isArray(value) ? item : `${id}=${item}`));
  const short = typeof value === "object" ? parts.join(", ") : String(value);
  return JSON.stringify(valueFor(key, short)) === json && value !== undefined ? short : json;
}

// The screen of `/agents settings`.

interface SettingRow {
  key: string;
  /** As this file has it. Empty if it has none. */
  own: string;
  /** The value that applies if this file has none, and where it comes from. */
  inherited: string;
  /** Set if the project's file overrides this one. */
  remark: string | undefined;
}

interface SettingsPage {
  title: string;
  hint: string;
  rows(): SettingRow[];
  /** Rejects if nothing was changed. */
  change(key: string, typed: string): Promise<void>;
}

const FORMS: Record<string, string> = {
  array: "Put commas between them; [] is none.",
  object: "Write it as explore=haiku, *=sonnet.",
};

function settingsScreen(page: SettingsPage, tui: TUI, theme: Theme, done: () => void): Component {
  let fault: string | undefined;
  const paragraph = (color: "muted" | "error", text: string, width: number): string[] =>
    wrapTextWithAnsi(oneLine(text, 400), width - 4).map((line) => theme.fg(color, `  ${line}`));

  /** Resolves to whether it was saved. Either way, the rows then show what the file has. */
  const save = async (key: string, typed: string): Promise<boolean> => {
    fault = undefined;
    try {
      await page.change(key, typed);
      rows = page.rows();
    } catch (error) {
      fault = messageOf(error);
    }
    for (const item of items) Object.assign(item, ...rows.filter((row) => row.key === item.id).map(itemOf));
    tui.requestRender();
    return fault === undefined;
  };

  const editor = ({ key, own, inherited }: SettingRow, close: () => void): Component => {
    const { description, type = "" } = SETTINGS.get(key) ?? {};
    const input = new Input();
    input.focused = true;
    paste(input, own);
    input.onSubmit = async (typed) => (typed === own || (await save(key, typed))) && close();
    input.onEscape = close;
    const keys: [string, string][] = [
      ["enter", "save"],
      ["esc", "back"],
    ];
    return {
      render: (width) => [
        theme.fg("accent", `  ${key}`),
        ...paragraph("muted", joined([description, FORMS[type], `Blank means ${inherited}.`], " "), width),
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
    // The inherited value goes last, so that the first key press changes something.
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
    finish: (lines, width) => [...lines, ...(fault ? paragraph("error", fault, width) : [])],
  });
}
