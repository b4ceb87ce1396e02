import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import { keepArgumentsOptional } from "../tools/optional.ts";
import type { Link, MountSpec } from "../tree/session-port.ts";
import { sendUnderParentPrefix } from "./fork-prefix.ts";
import { carryMail } from "./mail-carrier.ts";
import { nameRunningAfterCompaction } from "./running-note.ts";
import { leaveOutStaleThinking } from "./signed-thinking.ts";
import { fileChangedBy, toolUse } from "./tool-use.ts";

/** The hidden extension that ties a child's session to its link. */
export function linkExtension(link: Link, spec: MountSpec, takeTurn: () => Promise<void>): ExtensionFactory {
  return (pi) => {
    // When many children get a reply at once, each waits for its own turn of the event loop, so the root stays usable.
    pi.on("after_provider_response", takeTurn);
    pi.on("tool_call", async () =>
      (await link.mayUseTools()) ? undefined : { block: true, reason: "A cost cap has been reached, so no tool runs." },
    );
    // Only a call that has run has this event, whether its model made it or a script.
    pi.on("tool_result", async ({ toolName, input, content, isError }) => {
      const call = { tool: toolName, args: input, content, isError };
      link.toolEnded(toolUse(call, await fileChangedBy(call, spec)));
    });
    carryMail(pi, link);
    nameRunningAfterCompaction(pi, () => link.runningChildren());
    leaveOutStaleThinking(pi, sendUnderParentPrefix(pi));
    keepArgumentsOptional(pi);
  };
}
