/**
 * Pi does not say how to start another copy of itself, so we read the `bin` entry of its package. Pinned by every
 * scenario in features/process.feature.
 */
import { existsSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { getPackageDir } from "@earendil-works/pi-coding-agent";
import { SubagentError } from "../model/errors.ts";
import { field } from "../shared/json.ts";
import { piHasChanged } from "./rules.ts";

/** Bun would run a folder's `bunfig.toml` preloads and read its `.env`, trusted or not. Pi's binary does not. */
const RUNTIME_OPTIONS = process.versions.bun ? [`--config=${devNull}`, "--no-env-file"] : [];

/** The arguments that make `process.execPath` run this same Pi. A standalone binary has no script, and needs none. */
export function cliScript(home = getPackageDir()): string[] {
  const manifest = join(home, "package.json");
  const script = existsSync(manifest) && field(field(JSON.parse(readFileSync(manifest, "utf8")), "bin"), "pi");
  if (typeof script === "string") return existsSync(join(home, script)) ? [...RUNTIME_OPTIONS, join(home, script)] : [];
  throw new SubagentError(
    "SUBAGENT_START_FAILED",
    piHasChanged("the layout of its package", "a subagent cannot have a process of its own"),
  );
}

/**
 * In print mode Pi replaces `process.stdout.write` with a write to standard error, and exports no way around that. The
 * stream's own method is still on its prototype. Pinned by the AWAY05 scenarios.
 */
export function writeToStandardOutput(text: string): void {
  const write: (text: string) => boolean = Object.getPrototypeOf(process.stdout).write;
  write.call(process.stdout, text);
}
