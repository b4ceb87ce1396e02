import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { STRICT_FLAG, TOOLSET_FLAG } from "./src/model/settings.ts";
import type { Root } from "./src/root/start.ts";
import { letterCard, toolCard } from "./src/ui/cards.ts";

// Pi lists an extension under the name of the folder that its index.ts is in, so this file is not in src/.

/** Pi may run this for a child too, where it is then filtered out. So it does nothing until a session starts. */
export default function subagentTree(pi: ExtensionAPI): void {
  let root: Root | undefined;
  pi.registerFlag(TOOLSET_FLAG, { type: "string", description: "Subagent tools for this run: minimal or full" });
  pi.registerFlag(STRICT_FLAG, { type: "boolean", description: "Before -p: exit 1 unless every subagent completed" });
  // After a reload or a resume, Pi draws the conversation before it starts the session.
  for (const type of ["subagent-report", "subagent-question"]) pi.registerMessageRenderer(type, letterCard);
  pi.registerToolRenderer((tool, next) => (next()?.renderCall ? next() : (toolCard(tool) ?? next())));
  // An extension that starts before us may ping the bus. Whether we serve the bus is known only at `session_start`.
  const earlyPings: unknown[] = [];
  pi.events.on("subagents:rpc:ping", (ping) => void (root ?? earlyPings.push(ping)));
  pi.on("session_start", async (event, ctx) => {
    const { startRoot } = await import("./src/root/start.ts");
    // Pi 1.4.0 can start one session twice.
    root ??= startRoot(pi, ctx, { ...event, earlyPings });
    await root.ready;
  });
  pi.on("session_shutdown", ({ reason }) => root?.close(reason));
}
