/** Pi's settings list with a search, between two borders. */
import { getSettingsListTheme, type Theme } from "@earendil-works/pi-coding-agent";
import { type Component, type SettingItem, SettingsList, truncateToWidth } from "@earendil-works/pi-tui";
import { rule } from "./rows.ts";

/** With the description and Pi's footer, that fills a terminal of 24 rows. */
const MAX_ROWS = 7;

interface Frame {
  title: string;
  corner: string;
  theme: Theme;
  onChange(id: string, value: string): void;
  done(): void;
  /** Changes the list's own lines, which end with its hints. */
  finish(lines: readonly string[], width: number): string[];
}

export function framedList(items: SettingItem[], { title, corner, theme, onChange, done, finish }: Frame): Component {
  const list = new SettingsList(items, MAX_ROWS, getSettingsListTheme(), onChange, done, { enableSearch: true });
  return {
    render: (width) =>
      [rule(width, theme, theme.bold(title), corner), ...finish(list.render(width), width), rule(width, theme)].map(
        (line) => truncateToWidth(line, width, "…"),
      ),
    handleInput: (data) => list.handleInput(data),
    invalidate: () => list.invalidate(),
  };
}
