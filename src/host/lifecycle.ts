import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { piUsage } from "../session/usage.ts";
import type { Observer } from "../tree/ports.ts";

/** Marks each task of a direct child in the root's session, outside the model's context. */
export const STARTED = "subagent-started";

/** Tells other extensions about each Execution, and adds its cost to the root's totals. */
export function lifecycle(pi: ExtensionAPI): Observer {
  // An agent that outlasts the shutdown deadline ends after Pi has made `pi` throw.
  const unlessStale = (action: () => void): void => {
    try {
      action();
    } catch {}
  };
  return {
    started: ({ path, role }) =>
      unlessStale(() => {
        if (path.length === 1) pi.appendEntry(STARTED, { name: path[0] });
        pi.events.emit("subagents:started", { name: path.at(-1), path: [...path], role });
      }),
    finished: ({ path, role, model, outcome, usage }) =>
      unlessStale(() => {
        const spent = piUsage(usage);
        const record = {
          kind: "subagent",
          provider: model.provider,
          model: model.id,
          usage: spent,
          note: path.join(" > "),
        };
        // Pi 1.4.0 has no such method.
        if (spent.totalTokens > 0 || usage.cost > 0) pi.appendUsage?.(record);
        pi.events.emit("subagents:finished", {
          name: path.at(-1),
          path: [...path],
          role,
          outcome,
          usage: { ...usage },
        });
      }),
  };
}
