import type { ExtensionContext, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { type Clock, type Queue, sleep, unlessAborted } from "../shared/async.ts";
import { inert, oneLine, pathLabel } from "../shared/text.ts";
import type { Answer, Dialog, NoticeLevel } from "../tree/session-port.ts";

function labelled(path: string[], text: string): string {
  return `${path.length > 0 ? `[subagent: ${pathLabel(path)}] ` : ""}${inert(String(text))}`;
}

/** Keeps a dialog from taking keys that were meant for something else. */
export interface Keyboard {
  /** How long a dialog must wait before calling this again. 0 means that it may open. */
  busyForMs(): number;
  /** Makes room for a dialog. Returns the function that undoes that. */
  clear(): () => void;
}

/** The root's UI as agents reach it: one dialog at a time, first come first served. */
export class SharedUi {
  keyboard: Keyboard | undefined;
  readonly #ui: ExtensionUIContext;
  readonly #hasUI: boolean;
  readonly #clock: Clock;
  readonly #timeoutMs: () => number;
  readonly #closed = new AbortController();
  readonly #queue: Queue;
  /** Pi's terminal drops a dialog when it replaces the extension. An RPC client keeps it, and can still answer. */
  readonly #dropsDialogs: boolean;
  readonly #statusKeys = new Set<string>();

  constructor({ ui, hasUI, mode }: ExtensionContext, clock: Clock, queue: Queue, timeoutMs: () => number) {
    this.#ui = ui;
    this.#hasUI = hasUI;
    this.#dropsDialogs = mode === "tui";
    this.#clock = clock;
    this.#queue = queue;
    this.#timeoutMs = timeoutMs;
  }

  /** Without a signal of its own, a dialog lasts only as long as this window. */
  dialog(path: string[], dialog: Dialog, cancelled = this.#closed.signal): Promise<Answer> {
    const answer = this.#queue.run(() => this.#show(path, dialog, cancelled));
    return unlessAborted(answer, cancelled).catch(() => ({ withdrawn: this.#closed.signal.aborted }));
  }

  notify(path: string[], message: string, level: NoticeLevel): void {
    if (this.#closed.signal.aborted) return;
    if (this.#hasUI) this.#ui.notify(labelled(path, message), level);
    else console.error(labelled(path, message));
  }

  setStatus(path: string[], key: string, text: string | undefined): void {
    if (this.#closed.signal.aborted) return;
    const own = `subagent:${JSON.stringify([...path, key])}`;
    if (text === undefined) this.#statusKeys.delete(own);
    else this.#statusKeys.add(own);
    this.#ui.setStatus(own, text && labelled(path, oneLine(String(text))));
  }

  /** A captured `ctx.ui` keeps working in the next session, so it is switched off here. */
  close(): void {
    for (const key of this.#statusKeys) this.#ui.setStatus(key, undefined);
    this.keyboard = undefined;
    this.#closed.abort();
  }

  async #show(path: string[], dialog: Dialog, cancelled: AbortSignal): Promise<Answer> {
    const orClosed = AbortSignal.any([cancelled, this.#closed.signal]);
    for (let ms = this.keyboard?.busyForMs(); ms; ms = this.keyboard?.busyForMs())
      await sleep(this.#clock, ms, orClosed);
    orClosed.throwIfAborted();
    const restore = this.keyboard?.clear();
    const timeout = Math.min(this.#timeoutMs(), dialog.timeout || Number.POSITIVE_INFINITY);
    const expiry = new AbortController();
    const cancelTimer = this.#clock.after(timeout, () => expiry.abort());
    const signal = AbortSignal.any([this.#dropsDialogs ? orClosed : cancelled, expiry.signal]);
    try {
      return { value: await unlessAborted(this.#put(labelled(path, dialog.title), dialog, signal), signal) };
    } catch (error) {
      if (!expiry.signal.aborted) throw error;
      this.notify(path, `No answer in ${timeout / 1000} s counted as no: ${oneLine(dialog.title, 80)}`, "warning");
      return { timedOut: true };
    } finally {
      cancelTimer();
      restore?.();
    }
  }

  async #put(title: string, dialog: Dialog, signal: AbortSignal): Promise<Answer["value"]> {
    if (dialog.kind === "confirm")
      return (await this.#ui.confirm(title, inert(dialog.message ?? ""), { signal })) || undefined;
    if (dialog.kind === "input")
      return this.#ui.input(title, dialog.placeholder && inert(dialog.placeholder), { signal });
    const shown = dialog.options.map(inert);
    const choice = await this.#ui.select(title, shown, { signal });
    return choice === undefined ? undefined : dialog.options[shown.indexOf(choice)];
  }
}
