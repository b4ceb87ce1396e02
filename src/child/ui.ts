/** A child's `ctx.ui`. */
import type { ExtensionUIContext, ExtensionUIDialogOptions } from "@earendil-works/pi-coding-agent";
import { quote } from "../model/errors.ts";
import { asNotice, type Letter } from "../model/mail.ts";
import type { Dialog, Link } from "../tree/session-port.ts";
import type { Inheritance } from "./inheritance.ts";

/**
 * The UI that a child's extensions get. It must be a plain object: Pi copies it with a spread, which drops a class's
 * methods.
 */
export function childUi(
  link: Link,
  themes: NonNullable<Inheritance["themes"]>,
  show: Link["dialog"] = (dialog, signal) => link.dialog(dialog, signal),
): ExtensionUIContext {
  const ask = async (dialog: Dialog, options: ExtensionUIDialogOptions = {}): Promise<string | true | undefined> =>
    (await show({ ...dialog, timeout: options.timeout }, options.signal ?? new AbortController().signal)).value;
  const text = (value: string | true | undefined): string | undefined => (value === true ? undefined : value);
  const nothing = (): undefined => undefined;
  return {
    confirm: async (title, message, options) => (await ask({ kind: "confirm", title, message }, options)) === true,
    select: (title, choices, options) => ask({ kind: "select", title, options: choices }, options).then(text),
    input: (title, placeholder, options) => ask({ kind: "input", title, placeholder }, options).then(text),
    notify: (message, level = "info") => link.notify(String(message), level),
    setStatus: (key, status) => link.setStatus(key, status),

    theme: themes.theme,
    getAllThemes: () => themes.getAllThemes(),
    getTheme: (name) => themes.getTheme(name),
    setTheme: () => ({ success: false, error: "A subagent cannot change the theme." }),

    editor: async () => undefined,
    custom: () => Promise.reject(new Error("A subagent cannot show custom UI.")),
    getEditorText: () => "",
    getToolsExpanded: () => false,
    onTerminalInput: () => nothing,
    addAutocompleteProvider: nothing,
    getEditorComponent: nothing,
    pasteToEditor: nothing,
    setEditorComponent: nothing,
    setEditorText: nothing,
    setFooter: nothing,
    setHeader: nothing,
    setHiddenThinkingLabel: nothing,
    setTitle: nothing,
    setToolsExpanded: nothing,
    setWidget: nothing,
    setWorkingIndicator: nothing,
    setWorkingMessage: nothing,
    setWorkingVisible: nothing,
  };
}

// An extension reads an unanswered dialog as a no, and tells the model that the user refused. A notice corrects that.

const MAX_TITLE = 200;

/** Wraps a link's dialogs, so that each unanswered one adds a notice to the end of the conversation. */
export function tellingOfSilence(show: Link["dialog"], record: (letter: Letter) => Promise<void>): Link["dialog"] {
  return async (dialog, signal) => {
    const answer = await show(dialog, signal);
    if (!answer.timedOut && !answer.unattended) return answer;
    const text = [
      `Nobody answered the question ${quote(String(dialog.title).slice(0, MAX_TITLE))}`,
      answer.timedOut ? "in time." : "because the user has left.",
      "That counted as no, but the user did not refuse.",
      "Do not work around it: do what you can without it, and say in your reply what still needs their answer.",
    ].join(" ");
    await record({ customType: "subagent-unanswered", content: asNotice(text), display: true, details: {} }).catch(
      () => undefined,
    );
    return answer;
  };
}
