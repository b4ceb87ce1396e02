/**
 * Pi waits for a hook for ever, and has no way to limit one. It looks the hooks up in `Extension.handlers` at each
 * event, so we give it a view of that map which wraps them as they are read. The extension's own `pi.on` still works on
 * the real map, so it can add and remove hooks at any time. Pinned by the REL03.1, EXT02.3 and EXT02.4
 * scenarios.
 */
import type { Extension } from "@earendil-works/pi-coding-agent";
import { piHasChanged } from "./rules.ts";

type Hooks = NonNullable<ReturnType<Extension["handlers"]["get"]>>;
export type Hook = Hooks[number];

/** Returns what Pi is to call in place of the hook. */
type Wrapper = (hook: Hook, event: string, extension: Extension) => Hook;

function isHookList(hooks: unknown): boolean {
  return Array.isArray(hooks) && hooks.every((hook) => typeof hook === "function");
}

function withWrappedHooks(extension: Extension, wrap: Wrapper): Extension {
  const get = (event: string): Hooks | undefined =>
    extension.handlers.get(event)?.map((hook) => wrap(hook, event, extension));
  const handlers = new Proxy(extension.handlers, {
    get(map, key) {
      const member: unknown = key === "get" ? get : Reflect.get(map, key);
      return typeof member === "function" ? member.bind(map) : member;
    },
  });
  return new Proxy(extension, { get: (real, key) => (key === "handlers" ? handlers : Reflect.get(real, key)) });
}

/** Call before a session is made from these extensions. Returns a warning, and wraps nothing, if Pi has changed. */
export function wrapHooks(extensions: Extension[], wrap: Wrapper): string[] {
  const isAsKnown = ({ handlers }: Extension): boolean =>
    handlers instanceof Map && [...handlers.values()].every(isHookList);
  if (Object.isFrozen(extensions) || extensions.some(Object.isFrozen) || !extensions.every(isAsKnown))
    return [piHasChanged("how it keeps extensions' hooks", "a hook that hangs will hang its subagent")];
  for (const [at, extension] of extensions.entries()) extensions[at] = withWrappedHooks(extension, wrap);
  return [];
}
