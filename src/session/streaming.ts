import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { textOf } from "../shared/text.ts";
import type { Link } from "../tree/session-port.ts";

const EVERY_MS = 50;
const MAX_CHARACTERS = 20_000;

/** Sends the link the latest part of the reply and of each running tool's output, at most once every `EVERY_MS`. */
export function reportStreams(session: AgentSession, link: Link): void {
  let reply: AssistantMessage | undefined;
  const outputs = new Map<string, string>();
  let timer: NodeJS.Timeout | undefined;
  const now = (): void => {
    clearTimeout(timer);
    timer = undefined;
    const parts = reply?.content ?? [];
    const thinking = parts.map((part) => (part.type === "thinking" ? part.thinking : "")).join("");
    const draft = { text: textOf(parts).slice(-MAX_CHARACTERS), thinking: thinking.slice(-MAX_CHARACTERS) };
    link.progress({ draft, outputs: Object.fromEntries(outputs) });
  };
  const soon = (): void => {
    timer ??= setTimeout(now, EVERY_MS);
  };

  session.subscribe((event) => {
    switch (event.type) {
      case "message_update":
        if (event.message.role === "assistant") reply = event.message;
        return soon();
      case "tool_execution_update":
        outputs.set(event.toolCallId, textOf(event.partialResult?.content ?? []).slice(-MAX_CHARACTERS));
        return soon();
      // Send the finished reply once more, so that the root has it if this process dies. Then clear it, because from
      // now on it is read from the history.
      case "message_end":
        if (reply) now();
        if (event.message.role === "assistant") reply = undefined;
        if (event.message.role === "toolResult") outputs.delete(event.message.toolCallId);
        return now();
      case "queue_update":
        return link.progress({ steers: [...event.steering] });
    }
  });
}
