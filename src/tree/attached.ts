import type { Changes } from "./changes.ts";
import type { Answer, Attachment, Config, Dialog, Mount, TreeEvent } from "./ports.ts";

/** The tree's way to whichever Attachment it has. While it has none, events and dialogs wait here for the next. */
export class Attached {
  readonly #changes: Changes;
  readonly #waiting: TreeEvent[] = [];
  /** A task that starts between two Attachments has the settings and providers of the earlier one. */
  #latest: Attachment;
  #detached = new AbortController();

  constructor(changes: Changes, first: Attachment) {
    this.#changes = changes;
    this.#latest = first;
  }

  get config(): Config {
    return this.#latest.config();
  }

  get hasQueuedSteer(): boolean {
    return this.#isAttached && this.#latest.hasQueuedSteer();
  }

  get #isAttached(): boolean {
    return !this.#detached.signal.aborted;
  }

  readonly mount: Mount = (spec, link, signal) => this.#latest.mount(spec, link, signal);

  attach(attachment: Attachment): void {
    this.detach();
    this.#latest = attachment;
    this.#detached = new AbortController();
    for (const event of this.#waiting.splice(0)) this.announce(event);
    this.#changes.emit();
  }

  detach(): void {
    this.#detached.abort();
  }

  announce(event: TreeEvent): void {
    if (!this.#isAttached) return void this.#waiting.push(event);
    try {
      this.#latest.announce(event);
    } catch {
      // A fault in a window, or in another extension's listener, must not cost an agent its task.
    }
  }

  /** A dialog that its window took with it is shown again in the next. */
  async dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    while (await this.#changes.until(() => this.#isAttached, { signal })) {
      const detached = this.#detached.signal;
      const answer = await this.#latest.dialog(path, dialog, AbortSignal.any([signal, detached]));
      if (!detached.aborted) return answer;
    }
    return {};
  }
}
