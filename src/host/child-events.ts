/** Tells the root's other extensions of children's sessions, under the names that permission extensions listen for. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { SessionEvent } from "../tree/ports.ts";

export type TellOfSession = (event: SessionEvent) => void;

export function childEvents(pi: ExtensionAPI, { hasUI, sessionManager }: ExtensionContext): TellOfSession {
  // Listeners forward a child's questions to this session. Without a UI nobody would answer, and the child would wait.
  const parent = hasUI ? { parentSessionId: sessionManager.getSessionId() } : {};
  return ({ isOpen, sessionId, path }) => {
    const child = { sessionId, name: path.at(-1), path: [...path] };
    if (isOpen) pi.events.emit("subagents:child:session-created", { ...child, ...parent });
    else pi.events.emit("subagents:child:disposed", child);
  };
}
