/** The user has read what an extension says when it starts in the root, and need not read it again for each task. */
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Hook } from "../pi-compat/hook-lists.ts";
import { field } from "../shared/text.ts";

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
