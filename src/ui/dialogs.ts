import type { ExtensionContext, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { Queue, unlessAborted } from "../shared/async.ts";
import { inert, oneLine, pathLabel } from "../shared/text.ts";
import { sleep } from "../tree/changes.ts";
import type { Answer, Clock, Dialog, NoticeLevel } from "../tree/ports.ts";

function labelled(path: string[], text: string): string {
  return `${path.length > 0 ? `[subagent: ${pathLabel(path)}] ` : ""}${inert(String(text))}`;
}

/** Keeps a dialog from taking keys that were meant for something else. */
export interface Keyboard {
  /** How long a dialog must wait before it asks again. 0 means that it may open. */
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
  readonly #queue = new Queue();

  constructor({ ui, hasUI }: ExtensionContext, clock: Clock, timeoutMs: () => number) {
    this.#ui = ui;
    this.#hasUI = hasUI;
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
  }

  dialog(path: string[], dialog: Dialog, cancelled?: AbortSignal): Promise<Answer> {
    const signal = AbortSignal.any([this.#closed.signal, ...(cancelled ? [cancelled] : [])]);
    const answer = this.#queue.run(() => this.#show(path, dialog, signal));
    return unlessAborted(answer, signal).catch(() => ({}));
  }

  notify(path: string[], message: string, level: NoticeLevel): void {
    if (this.#closed.signal.aborted) return;
    if (this.#hasUI) this.#ui.notify(labelled(path, message), level);
    else console.error(labelled(path, message));
  }

  setStatus(path: string[], key: string, text: string | undefined): void {
    if (this.#closed.signal.aborted) return;
    this.#ui.setStatus(`subagent:${JSON.stringify([...path, key])}`, text && labelled(path, oneLine(String(text))));
  }

  /** A captured `ctx.ui` keeps working in the next session, so it is switched off here. */
  close(): void {
    this.#closed.abort();
  }

  async #show(path: string[], dialog: Dialog, cancelled: AbortSignal): Promise<Answer> {
    for (let ms = this.keyboard?.busyForMs(); ms; ms = this.keyboard?.busyForMs())
      await sleep(this.#clock, ms, cancelled);
    cancelled.throwIfAborted();
    const restore = this.keyboard?.clear();
    const timeout = Math.min(this.#timeoutMs(), dialog.timeout || Number.POSITIVE_INFINITY);
    const expiry = new AbortController();
    const cancelTimer = this.#clock.after(timeout, () => expiry.abort());
    const signal = AbortSignal.any([cancelled, expiry.signal]);
    try {
      // A dialog that is open during a reload never resolves.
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
