/** What we put around the start and shutdown hooks of a child's extensions. */

import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Hook } from "../pi-compat/hook-lists.ts";
import { unlessAborted } from "../shared/async.ts";
import { field } from "../shared/json.ts";
import type { Link } from "../tree/session-port.ts";

export const START_EVENTS = ["session_start", "resources_discover"];

const START_DEADLINE_MS = 30_000;
const SHUTDOWN_DEADLINE_MS = 5_000;

/**
 * Puts a deadline on each start and shutdown hook. When one is missed, Pi reports an error that names the extension,
 * and goes on to the next hook.
 */
export class HookDeadlines {
  readonly #opening: AbortSignal;
  #dialogs = 0;

  constructor(opening: AbortSignal) {
    this.#opening = opening;
  }

  /**
   * Wraps the link's dialogs so that no deadline expires while one is open: a hook that waits for the user is not
   * hanging.
   */
  watch(link: Link): Link["dialog"] {
    return (dialog, signal) => {
      this.#dialogs++;
      return link.dialog(dialog, signal).finally(() => this.#dialogs--);
    };
  }

  /** Adds the deadline to a start or shutdown hook. Any other hook is returned as it is. */
  limited(hook: Hook, event: string): Hook {
    if (START_EVENTS.includes(event))
      return (...args) => this.within(START_DEADLINE_MS, "it", async () => hook(...args), this.#opening);
    if (event !== "session_shutdown") return hook;
    return (...args) => this.within(SHUTDOWN_DEADLINE_MS, "it", async () => hook(...args));
  }

  /** One deadline covers the loading of all extensions, because Pi does not say which one it is waiting for. */
  loading<T>(load: () => Promise<T>): Promise<T> {
    return this.within(START_DEADLINE_MS, "Loading the extensions", load, this.#opening);
  }

  async within<T>(ms: number, what: string, work: () => Promise<T>, cancelled?: AbortSignal): Promise<T> {
    cancelled?.throwIfAborted();
    const late = new AbortController();
    const timer = setTimeout(() => {
      if (this.#dialogs > 0) timer.refresh();
      else late.abort(new Error(`${what} did not finish within ${ms / 1000} s`));
    }, ms);
    try {
      return await unlessAborted(work(), cancelled ? AbortSignal.any([late.signal, cancelled]) : late.signal);
    } finally {
      clearTimeout(timer);
    }
  }
}

// Mutes start-up notices that the user has already seen in the root, and would see again for each task.

export class StartNotices {
  #isStarting = true;

  /** Call at the model's first reply. Until then, work that a start hook left running still counts as starting. */
  end(): void {
    this.#isStarting = false;
  }

  /** Gives a start hook a `ctx` that shows only errors while the child starts. */
  muted(hook: Hook): Hook {
    return (event, ctx) => {
      const ui = field(ctx, "ui");
      const show = field(ui, "notify");
      if (!ctx || typeof ctx !== "object" || typeof ui !== "object" || typeof show !== "function")
        return hook(event, ctx);
      const notify: ExtensionUIContext["notify"] = (message, level) => {
        if (!this.#isStarting || level === "error") show(message, level);
      };
      const quiet = { ...ui, notify };
      return hook(event, new Proxy(ctx, { get: (real, key) => (key === "ui" ? quiet : Reflect.get(real, key)) }));
    };
  }
}
