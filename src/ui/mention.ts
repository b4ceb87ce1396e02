/** `@name text` at the main prompt. */
import type {
  AutocompleteProviderFactory,
  ExtensionUIContext,
  InputEvent,
  InputEventResult,
} from "@earendil-works/pi-coding-agent";
import { oneLine } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import type { Controls } from "./controls.ts";
import type { SharedUi } from "./dialogs.ts";
import { activity } from "./rows.ts";

function children(controls: Controls): { name: string; doing: string }[] {
  return controls
    .views()
    .flatMap((view) => (view.path.length === 1 ? { name: view.path.join(), doing: activity(view) } : []));
}

/** Pi's input hook. What does not start with exactly a direct child's name is left to Pi. */
export function mentionHook(controls: Controls, ui: SharedUi, editor: ExtensionUIContext) {
  return async ({ text, source, images }: InputEvent): Promise<InputEventResult | undefined> => {
    if (source === "extension" || !text.startsWith("@") || images?.length) return undefined;
    await controls.refresh().catch(() => undefined);
    const [name] = children(controls)
      .map((child) => child.name)
      .filter((name) => text.startsWith(`@${name}`) && /^\s+\S/.test(text.slice(name.length + 1)))
      .sort((a, b) => b.length - a.length);
    if (name === undefined) return undefined;
    try {
      const sent = await controls.tell([name], text.slice(name.length + 1).trim());
      ui.notify([name], sent.as === "steered" ? "Your steer is queued." : "Your task is under way.", "info");
    } catch (error) {
      ui.notify([], messageOf(error), "warning");
      if (!editor.getEditorText()) editor.setEditorText(text);
    }
    return { action: "handled" };
  };
}

/** Puts names ahead of Pi's own file suggestions. */
export function mentionCompletion(controls: Controls): AutocompleteProviderFactory {
  return (pis) => ({
    triggerCharacters: pis.triggerCharacters,
    applyCompletion: (...args) => pis.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => pis.shouldTriggerFileCompletion?.(...args) ?? true,
    async getSuggestions(lines, row, column, options) {
      const files = await pis.getSuggestions(lines, row, column, options);
      const prefix = row === 0 ? (lines[0] ?? "").slice(0, column) : "";
      if (!/^@\S*$/.test(prefix)) return files;
      const names = children(controls)
        .filter(({ name }) => `@${name}`.startsWith(prefix) && !/\p{Cc}/u.test(name))
        .map(({ name, doing }) => ({
          value: `@${name}`,
          label: `@${oneLine(name)}`,
          description: `subagent: ${doing}`,
        }));
      return names.length > 0 ? { prefix, items: [...names, ...(files?.items ?? [])] } : files;
    },
  });
}
