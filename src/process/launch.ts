/** What a child's process is started with. */
import { existsSync } from "node:fs";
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

export type Additions = Static<typeof Additions>;

/**
 * Lets other extensions add environment variables and extensions to the child's process. What they add may be secret,
 * so our error message repeats none of it.
 */
export function announceLaunch(events: Pick<EventBus, "emit">): Additions {
  const launch: { env: unknown; extensions: unknown; error?: unknown } = { env: {}, extensions: [] };
  events.emit(LAUNCH_EVENT, launch);
  const cause = launch.error === undefined ? "gave a malformed answer to" : "refused";
  if (Value.Check(Additions, launch)) return { env: { ...launch.env }, extensions: [...launch.extensions] };
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    `An extension ${cause} the event ${LAUNCH_EVENT}, so no process was started. Ask the user to look at that extension.`,
  );
}

/** The arguments for `process.execPath` that start this same Pi, with one extension of ours and nothing else. */
export function piArguments(extension: URL): string[] {
  const path = fileURLToPath(extension);
  if (!existsSync(path)) throw new Error(`${path} is gone, so pi-subagent-tree was moved or removed`);
  return [
    ...cliScript(),
    ...["--provider", PLACEHOLDER, "--model", PLACEHOLDER],
    ...["--no-session", "--no-tools", "--no-extensions", "--no-skills"],
    ...["--no-prompt-templates", "--no-context-files"],
    ...["-e", path],
  ];
}
