/**
 * Pi does not say how to start another copy of itself, so we read the `bin` entry of its package. Pinned by every
 * scenario in features/process.feature.
 */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getPackageDir } from "@earendil-works/pi-coding-agent";
import { field } from "../shared/text.ts";
import { SubagentError } from "../tree/errors.ts";
import { piHasChanged } from "./version.ts";

/** The arguments that make `process.execPath` run this same Pi. A standalone binary has no script, and needs none. */
export function cliScript(home = getPackageDir()): string[] {
  const manifest = join(home, "package.json");
  const script = existsSync(manifest) && field(field(JSON.parse(readFileSync(manifest, "utf8")), "bin"), "pi");
  if (typeof script === "string") return [join(home, script)].filter(existsSync);
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    piHasChanged("the layout of its package", "a subagent cannot have a process of its own"),
  );
}
