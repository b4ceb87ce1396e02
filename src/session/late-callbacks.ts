/**
 * A workaround. `dispose()` makes an extension's `ctx` and `pi` throw, and from a timer that throw ends Pi itself. So a
 * child's are left usable, without the calls that would run its model or write its history. REL01 pins this.
 */
import type { AgentSession } from "@earendil-works/pi-coding-agent";

export function disposeGently(session: AgentSession): void {
  const nothing = (): void => {};
  Object.assign(session.resourceLoader.getExtensions().runtime, {
    sendMessage: nothing,
    sendUserMessage: nothing,
    appendEntry: nothing,
    appendUsage: nothing,
    setSessionName: nothing,
    setLabel: nothing,
    setThinkingLevel: nothing,
    setModel: async () => false,
  });
  session.compact = () => Promise.reject(new Error("The subagent has ended."));
  session.extensionRunner.invalidate = nothing;
  session.dispose();
}
