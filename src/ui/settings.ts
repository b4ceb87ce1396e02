/** `/agents settings`, and its text form. */
import { changeSetting, writtenSettings } from "../delegation/setting-edit.ts";
import { settingFileIn } from "../delegation/settings.ts";
import { joined } from "../shared/figures.ts";
import { field, oneLine } from "../shared/text.ts";
import { type SetUpHost, scopeOf } from "./set-up.ts";
import { SETTINGS, textFor, valueFor } from "./setting-values.ts";
import { type SettingRow, type SettingsPage, settingsScreen } from "./settings-screen.ts";

function pageOf({ config, files }: SetUpHost, folder: string): SettingsPage {
  const isUsers = folder === files.agentDir;
  const rows = (): SettingRow[] => {
    const [written, users] = [writtenSettings(files, folder), writtenSettings(files, files.agentDir)];
    const keys = [...SETTINGS].filter(([key]) => !isUsers || key !== "external_directory" || key in written);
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
    change(key, typed) {
      changeSetting(files, folder, key, valueFor(key, typed.trim()));
      config.reread();
    },
  };
}

const rowText = ({ key, own, inherited, remark }: SettingRow): string =>
  oneLine(joined([`${key}: ${own || inherited}`, remark], ". "), 1000);

/** Resolves to the text to show, if there is any. */
export async function showSettings(host: SetUpHost, typed: string): Promise<string | undefined> {
  const [folder, rest] = await scopeOf(host, typed);
  const page = pageOf(host, folder);
  const [, key, value] = /^([^\s=]+)[\s=]*(.*)/s.exec(rest) ?? [];
  if (key && value) page.change(key, value);
  const rows = page.rows();
  const row = rows.find((row) => row.key === key);
  if (row || value) return row ? rowText(row) : `${key} was removed.`;
  if (key) throw new Error(`There is no such setting. The keys are ${rows.map(({ key }) => key).join(", ")}.`);
  const usage = "To change one: /agents settings [project] KEY VALUE, or KEY default.";
  if (!host.terminal) return [`${page.title}: ${settingFileIn(folder)}`, ...rows.map(rowText), usage].join("\n");
  host.terminal.visit(({ inline }) => inline<void>((_tui, theme, done) => settingsScreen(page, theme, done)));
}
