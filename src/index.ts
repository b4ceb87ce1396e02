import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { TOOLSET_FLAG } from "./flag.ts";
import type { Root } from "./host/root.ts";
import { letterCard, toolCard } from "./ui/cards.ts";

/** Pi runs this for every child too, before we can filter it out. So it does nothing until a session starts. */
export default function subagentTree(pi: ExtensionAPI): void {
  let root: Root | undefined;
  pi.registerFlag(TOOLSET_FLAG, { type: "string", description: "Subagent tools for this run: minimal or full" });
  // After a reload or a resume, Pi draws the conversation before it starts the session.
  for (const type of ["subagent-report", "subagent-question"]) pi.registerMessageRenderer(type, letterCard);
  pi.registerToolRenderer((tool, next) => (next()?.renderCall ? next() : (toolCard(tool) ?? next())));
  pi.on("session_start", async ({ previousSessionFile }, ctx) => {
    const { startRoot } = await import("./host/root.ts");
    // Pi 1.4.0 can start one session twice.
    root ??= startRoot(
      pi,
      ctx,
      previousSessionFile !== undefined && previousSessionFile === ctx.sessionManager.getSessionFile(),
    );
    await root.ready;
  });
  pi.on("session_shutdown", () => root?.close());
}
