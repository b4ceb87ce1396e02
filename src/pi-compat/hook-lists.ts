/**
 * Pi waits for a hook for ever, and has no way to limit one. To put a deadline on each hook, we replace the functions
 * in the lists that Pi calls them from. Pinned by the REL03.1 scenarios in features/abuse.feature and
 * features/pi-compat.feature.
 */
import type { Extension } from "@earendil-works/pi-coding-agent";
import { piHasChanged } from "./version.ts";

function isHookList(hooks: unknown): boolean {
  return Array.isArray(hooks) && !Object.isFrozen(hooks) && hooks.every((hook) => typeof hook === "function");
}

/**
 * Call this just before the event: it misses a hook that is registered later, and an extension cannot unsubscribe a
 * hook once it is wrapped. Returns a warning, and wraps nothing, if Pi has changed.
 */
export function wrapHooks(
  extensions: Extension[],
  event: string,
  around: (hook: () => Promise<unknown>) => Promise<unknown>,
): string[] {
  if (!extensions.every(({ handlers }) => handlers instanceof Map && [...handlers.values()].every(isHookList))) {
    return [piHasChanged("how it keeps extensions' hooks", "a hook that hangs will hang its subagent")];
  }
  for (const { handlers } of extensions) {
    const hooks = handlers.get(event) ?? [];
    for (const [at, hook] of hooks.entries()) hooks[at] = (...args) => around(async () => hook(...args));
  }
  return [];
}
