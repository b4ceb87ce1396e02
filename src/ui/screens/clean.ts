/** `/agents clean`: the list, the question and the result. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { branchSide } from "../../git/cleaning.ts";
import { messageOf } from "../../model/errors.ts";
import { bytesText, counted, joined } from "../../shared/figures.ts";
import { oneLine } from "../../shared/text.ts";
import { findClutter, type Kind, type Measured, measure, removeShown, type Scope } from "../../store/cleaning.ts";
import type { SharedUi } from "../dialogs.ts";

const KINDS: [Kind, string][] = [
  ["tree", "Agents whose session file was not found, so was deleted or moved away"],
  ["history", "Histories of removed agents"],
  ["branch", "Merged branches"],
  ["commits", "Agents' own commits, whose work has landed"],
  ["kept", "Kept-aside files, which are not in Git"],
  ["temporary", "Temporary files"],
];

function sizeText(items: Measured[]): string {
  const bytes = items.reduce((sum, { bytes }) => sum + bytes, 0);
  return items.some(({ paths }) => paths.length > 0) ? bytesText(bytes) : "";
}

const total = (items: Measured[]): string => joined([counted(items.length, "item"), sizeText(items)], ", ");
const indented = (line: string): string => `  ${oneLine(line, 1000)}`;

async function ask(scope: Scope, ui: SharedUi, groups: [string, Measured[]][]): Promise<void> {
  const all = groups.flatMap(([, items]) => items);
  // Enter alone removes nothing.
  const choices = new Map([
    ["Nothing", []],
    ["All of it", all],
    ...(groups.length > 1 ? groups : []).map(([title, items]): [string, Measured[]] => [
      `Only: ${title.toLowerCase().split(",")[0]}`,
      items,
    ]),
  ]);
  const title = `Remove what, of the ${total(all)} above? This cannot be undone.`;
  const { value } = await ui.dialog([], { kind: "select", title, options: [...choices.keys()] });
  const chosen = choices.get(String(value)) ?? [];
  if (chosen.length === 0) return ui.notify([], "Nothing was removed.", "info");
  const { gone, left } = await removeShown(scope, chosen);
  const lines = [`Removed ${total(gone)}.`, ...(left.length > 0 ? ["Left:", ...left.map(indented)] : [])];
  ui.notify([], lines.join("\n"), left.length > 0 ? "warning" : "info");
}

/** Resolves to the text to show, if there is any. It does not wait for the answer. */
export async function clean(
  { ui, store, own, kept }: Omit<Scope, "branches"> & { ui: SharedUi },
  { cwd, hasUI }: ExtensionContext,
): Promise<string | undefined> {
  const scope = { store, own, kept, branches: branchSide(store, cwd) };
  const { items, spared } = await findClutter(scope, new Set());
  const measured = await Promise.all(items.map((item) => measure(store.fs, item)));
  const groups = KINDS.map(([kind, title]): [string, Measured[]] => [
    title,
    measured.filter((item) => item.kind === kind),
  ]).filter(([, items]) => items.length > 0);
  const lines = groups.flatMap(([title, items]) => [
    `${title}: ${total(items)}`,
    ...items.map((item) => joined([indented(item.label), sizeText([item])])),
  ]);
  const notes = spared.map((note) => oneLine(note, 1000));
  if (groups.length === 0) return [...notes, "There is nothing to clean."].join("\n");
  if (!hasUI) return [...notes, ...lines, "Nothing was removed: this Pi cannot ask."].join("\n");
  ui.notify([], [...notes, ...lines].join("\n"), "info");
  ask(scope, ui, groups).catch((error: unknown) => ui.notify([], `Cannot clean: ${messageOf(error)}`, "warning"));
  return undefined;
}
