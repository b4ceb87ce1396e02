/** What a child's process is started with. */
import { fileURLToPath } from "node:url";
import type { EventBus } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { cliScript } from "../pi-compat/cli-script.ts";
import { SubagentError } from "../tree/errors.ts";
import { PLACEHOLDER } from "./protocol.ts";

const LAUNCH_EVENT = "pi-subagents:child-launch:v1";

const Additions = Type.Object({
  env: Type.Record(Type.String({ pattern: "^[^=\\0]+$" }), Type.String({ pattern: "^[^\\0]*$" }), {
    additionalProperties: false,
  }),
  extensions: Type.Array(Type.String({ pattern: "^[^\\0]+$" })),
  error: Type.Optional(Type.Undefined()),
});

/**
 * Lets other extensions add environment variables and extensions to the child's process. What they add may be secret,
 * so our error message repeats none of it.
 */
export function announceLaunch(events: Pick<EventBus, "emit">): Static<typeof Additions> {
  const launch: { env: unknown; extensions: unknown; error?: unknown } = { env: {}, extensions: [] };
  events.emit(LAUNCH_EVENT, launch);
  const cause = launch.error === undefined ? "gave a malformed answer to" : "refused";
  if (Value.Check(Additions, launch)) return { env: { ...launch.env }, extensions: [...launch.extensions] };
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    `An extension ${cause} the event ${LAUNCH_EVENT}, so no process was started. Ask the user to look at that extension.`,
  );
}

/** The arguments for `process.execPath` that start this same Pi, with our bridge and nothing else. */
export function piArguments(): string[] {
  return [
    ...cliScript(),
    ...["--mode", "rpc", "--provider", PLACEHOLDER, "--model", PLACEHOLDER],
    ...["--no-session", "--no-approve", "--no-tools", "--no-extensions", "--no-skills"],
    ...["--no-prompt-templates", "--no-context-files"],
    ...["-e", fileURLToPath(new URL("bridge.ts", import.meta.url))],
  ];
}
