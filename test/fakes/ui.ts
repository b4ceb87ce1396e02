/** What a user has been shown. The fake root draws on it directly; a real one through RPC events. */
export class Screen {
  dialogs = [];
  notices = [];
  statuses = new Map();
  widget = [];
  keyListeners = new Set();

  get openDialogs() {
    return this.dialogs.filter(({ open }) => open);
  }

  /** Resolves to the answer, or to undefined when dismissed. */
  show(fields, signal?) {
    const { promise, resolve } = Promise.withResolvers();
    const dialog = {
      ...fields,
      open: true,
      answer(value) {
        dialog.open = false;
        resolve(value);
      },
    };
    const abort = () => dialog.answer(undefined);
    signal?.addEventListener("abort", abort);
    this.dialogs.push(dialog);
    return promise.finally(() => signal?.removeEventListener("abort", abort));
  }

  type(text) {
    for (const listener of this.keyListeners) listener(text);
  }

  setStatus(key, text) {
    if (text === undefined) this.statuses.delete(key);
    else this.statuses.set(key, text);
  }

  /** As Pi's `ctx.ui`. */
  context() {
    return {
      confirm: async (title, message, { signal }) =>
        (await this.show({ method: "confirm", title, message }, signal)) === true,
      select: (title, options, { signal }) => this.show({ method: "select", title, options }, signal),
      input: (title, placeholder, { signal }) => this.show({ method: "input", title, placeholder }, signal),
      notify: (message) => this.notices.push(message),
      setStatus: (key, text) => this.setStatus(key, text),
      setWidget: (_key, lines = []) => {
        if (Array.isArray(lines)) this.widget = lines;
      },
      getEditorText: () => "the user's draft",
      onTerminalInput: (listener) => {
        this.keyListeners.add(listener);
        return () => this.keyListeners.delete(listener);
      },
      addAutocompleteProvider() {},
      theme: { name: "dark" },
    };
  }
}
