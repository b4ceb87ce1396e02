/**
 * After `dispose()`, Pi makes an extension's `ctx` and `pi` throw on every use. If a child's extension uses them from a
 * timer, nothing catches that error and it ends the user's Pi. So we leave them usable, and replace the calls that
 * would run the child's model or write its history. Pinned by the REL01 scenario in features/abuse.feature.
 */
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { field } from "../shared/json.ts";
import { piHasChanged } from "./rules.ts";

const nothing = (): void => {};

const DISABLED = {
  sendMessage: nothing,
  sendUserMessage: nothing,
  appendEntry: nothing,
  setSessionName: nothing,
  setLabel: nothing,
  setThinkingLevel: nothing,
  setModel: async () => false,
};

/** Returns a warning if Pi has changed. The session is then disposed of in Pi's own way. */
export function disposeGently(session: AgentSession): string[] {
  const { runtime } = session.resourceLoader.getExtensions();
  const expected = [...Object.keys(DISABLED).map((name) => field(runtime, name)), session.extensionRunner.invalidate];
  if (!expected.every((method) => typeof method === "function")) {
    session.dispose();
    return [piHasChanged("how it retires extensions", "one that acts after its subagent has ended may crash Pi")];
  }
  // Pi 1.4.0 has no `appendUsage`, so that one is not expected.
  Object.assign(runtime, DISABLED, { appendUsage: nothing });
  session.compact = () => Promise.reject(new Error("The subagent has ended."));
  session.extensionRunner.invalidate = nothing;
  session.dispose();
  return [];
}
