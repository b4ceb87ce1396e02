/** A tree outlives the windows that show it. `Lifetime` is how far it is from closing, `Attached` its window. */
import { type ModelRef, nameOf } from "../model/agent.ts";
import { oneLine, pathLabel } from "../shared/text.ts";
import type { Changes } from "./changes.ts";
import type { Attachment, Config, TreeEvent, Viewer } from "./ports.ts";
import type { Answer, CheckModels, Dialog, Mount, NoticeLevel } from "./session-port.ts";

/** `holding` is the time before a hand-over to another process, in which running commands may finish. */
const STAGES = {
  open: { takesCommands: true, startsTurns: true },
  holding: { takesCommands: true, startsTurns: false },
  closing: { takesCommands: false, startsTurns: false },
};

/** How far a tree is from its end. The stages only ever follow one another in the order above. */
export class Lifetime {
  readonly #changes: Changes;
  readonly #closing = new AbortController();
  #stage: keyof typeof STAGES = "open";

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  get takesCommands(): boolean {
    return STAGES[this.#stage].takesCommands;
  }

  get startsTurns(): boolean {
    return STAGES[this.#stage].startsTurns;
  }

  /** Aborted at `closing`. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  enter(stage: "holding" | "closing"): void {
    if (this.#stage !== "closing") this.#stage = stage;
    if (stage === "closing") this.#closing.abort();
    this.#changes.emit();
  }
}

/** Events that the tree's own session must get, since they change its record or reach its other extensions. */
const FOR_OWN_SESSION: TreeEvent["is"][] = ["started", "finished", "recovered", "lock-lost"];

/** The tree's way to whichever window shows it. While there is none, events, dialogs and mounts wait for the next. */
export class Attached {
  readonly #changes: Changes;
  readonly #unseen: TreeEvent[] = [];
  /** Events that only another session's window has seen. */
  readonly #forOwnSession: TreeEvent[] = [];
  /** Pi clears the status line when it replaces an extension, so each new window is given these again. */
  readonly #statuses = new Map<string, TreeEvent>();
  readonly #startNotices = new Set<string>();
  /** Whether a task has ended, other than by the user's own hand, since the user was last told that all is done. */
  hasNews = false;
  #openDialogs = 0;
  #config: Config;
  #own: Attachment | undefined;
  #viewer: Viewer | undefined;
  /** The root's model when its session last showed. */
  #lastModel: ModelRef | undefined;

  constructor(changes: Changes, config: Config) {
    this.#changes = changes;
    this.#config = config;
  }

  /** The config of the latest Attachment in the tree's own session. */
  get config(): Config {
    return this.#config;
  }

  /** Undefined while its own session is not showing. */
  get own(): Attachment | undefined {
    return this.#own;
  }

  /** The name of a model, unless it is known to be the root's. */
  unlessRoots(model: ModelRef | undefined): string | undefined {
    const roots = this.#own?.model() ?? this.#lastModel;
    return model && nameOf(model) !== (roots && nameOf(roots)) ? nameOf(model) : undefined;
  }

  readonly mount: Mount = async (spec, link, signal) => {
    while (!this.#viewer) {
      await this.#changes.until(() => this.#viewer !== undefined, { signal });
      signal.throwIfAborted();
    }
    return this.#viewer.mount(spec, link, signal);
  };

  /** With no window there are no providers to check against. The mount then finds any fault. */
  readonly checkModels: CheckModels = async (choice, fallbackModels, afresh) =>
    choice?.pattern || fallbackModels.length > 0
      ? this.#viewer?.checkModels(choice, fallbackModels, afresh)
      : undefined;

  /** Replaces the earlier Attachment, and replays the events that were missed in between. */
  attach(attachment: Attachment): void {
    this.#config = attachment.config;
    this.#show(attachment, attachment, this.#forOwnSession.splice(0));
  }

  /** Lets another session's window show the tree. Its mail, and the events that its own session needs, still wait. */
  lend(viewer: Viewer): void {
    this.#show(viewer, undefined, []);
  }

  /** The agents work on. Their mail, events and dialogs wait for the next window. */
  detach(): void {
    this.#lastModel = this.#own?.model() ?? this.#lastModel;
    this.#own = undefined;
    this.#viewer = undefined;
    this.#changes.emit();
  }

  get isAtRest(): boolean {
    return this.#viewer?.isAtRest() === true;
  }

  announce(event: TreeEvent): void {
    // Safe to drop: the next `spent` or `finished` event carries the running total.
    if (event.is === "spent" && !this.#own) return;
    if (event.is === "status") {
      const key = JSON.stringify([event.path, event.key]);
      if (event.text === undefined) this.#statuses.delete(key);
      else this.#statuses.set(key, event);
    } else if (!this.#viewer) this.#unseen.push(event);
    else if (!this.#own && FOR_OWN_SESSION.includes(event.is)) this.#forOwnSession.push(event);
    try {
      this.#viewer?.announce(event);
    } catch {
      // A fault in a window, or in another extension's listener, must not cost an agent its task.
    }
  }

  notify(path: string[], message: string, level: NoticeLevel): void {
    this.announce({ is: "notice", path, message, level });
  }

  /** True only the first time that a child's extension says this while it starts. */
  isNewAtStart(notice: string): boolean {
    const isNew = !this.#startNotices.has(notice);
    this.#startNotices.add(notice);
    return isNew;
  }

  /** If the window closes while the dialog is open, the next window shows it again. */
  async dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    const summary = `${pathLabel(path) || "An agent"} needs you: ${oneLine(String(dialog.title))}`;
    if (this.#openDialogs++ === 0) this.announce({ is: "alert", event: "needs_you", summary, path });
    try {
      while (await this.#changes.until(() => this.#viewer !== undefined, { signal })) {
        const answer = await this.#viewer?.dialog(path, dialog, signal);
        if (answer && !answer.withdrawn) return answer;
      }
      return {};
    } finally {
      this.#openDialogs--;
    }
  }

  #show(viewer: Viewer, own: Attachment | undefined, earlier: TreeEvent[]): void {
    this.#viewer = viewer;
    this.#own = own;
    for (const event of [...earlier, ...this.#unseen.splice(0), ...this.#statuses.values()]) this.announce(event);
    this.#changes.emit();
  }
}
