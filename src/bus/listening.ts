/** The bus protocol's channels and envelopes. Every start of Pi loads this, so the work is in `agents.ts`. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { field } from "../shared/json.ts";

const VERSION = 2;
/** The extension that owns the protocol, and its forks, set this global as they load, before any session starts. */
const OWNERS_MARK = Symbol.for("pi-subagents:manager");

export type Method = "spawn" | "stop" | "consume";

/** Ask before registering our own `/agents`. The mark alone may be a child's, or be left from before a reload. */
export function isOwnerLoaded(pi: ExtensionAPI): boolean {
  return OWNERS_MARK in globalThis && pi.getCommands().some(({ name }) => /^agents(:\d+)?$/.test(name));
}

/** Answers `earlyPings` and all that follows. Returns the functions that remove the handlers. */
export function listenOnBus(
  pi: ExtensionAPI,
  earlyPings: unknown[],
  serve: (method: Method, request: unknown) => Promise<object | undefined>,
): (() => void)[] {
  let hasSpawned = false;
  const answer = async (method: Method | "ping", request: unknown): Promise<void> => {
    const given = field(request, "requestId");
    const id = typeof given === "string" || typeof given === "number" ? given : undefined;
    const reply = (envelope: object): void => pi.events.emit(`subagents:rpc:${method}:reply:${id}`, envelope);
    try {
      if (id === undefined) throw new Error(`A request is an object with a "requestId", which is a string.`);
      hasSpawned ||= method === "spawn";
      const data = method === "ping" ? { version: VERSION } : await serve(method, request);
      reply({ success: true, ...(data && { data }) });
    } catch (error) {
      const code = field(error, "code");
      reply({ success: false, error: code ? `${code}: ${messageOf(error)}` : messageOf(error) });
    }
  };
  // Sending the reply fails only after a reload, which has replaced the client too.
  const take = (method: Method | "ping") => (request: unknown) => void answer(method, request).catch(() => undefined);
  const ready = (): void => pi.events.emit("subagents:ready", {});
  const methods = ["ping", "spawn", "stop", "consume"] as const;
  const removals = [
    ...methods.map((method) => pi.events.on(`subagents:rpc:${method}`, take(method))),
    // Announce again for clients whose `session_start` came after ours, unless that might repeat a spawn.
    pi.on("resources_discover", () => void (hasSpawned || ready())),
  ];
  earlyPings.forEach(take("ping"));
  ready();
  return removals;
}
