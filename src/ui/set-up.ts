/** What the commands that change the user's settings and roles share. */

import type { SubagentError } from "../model/errors.ts";
import type { DelegationContext } from "../roles/delegation.ts";
import type { UserFiles } from "../settings/files.ts";
import type { Settings } from "../settings/settings.ts";
import type { Terminal } from "./terminal.ts";

interface SetUp {
  readonly mandate: DelegationContext | SubagentError;
  readonly settings: Settings;
  /** The `.pi` folder of a project, by default the root's. Asks for trust if need be, and rejects without it. */
  folderFor(project?: string): Promise<string>;
  reread(): void;
}

export interface SetUpHost {
  config: SetUp;
  files: UserFiles;
  /** Absent outside the TUI. */
  terminal: Terminal | undefined;
}

/** The folder that a command means, which is the user's unless its first word is `project`, and its other words. */
export async function scopeOf({ config, files }: SetUpHost, typed: string): Promise<[folder: string, rest: string]> {
  const [isProject, rest = ""] = /^project(?:\s+(.*))?$/s.exec(typed) ?? [];
  return isProject ? [await config.folderFor(), rest] : [files.agentDir, typed];
}

export function contextOf({ mandate }: SetUp): DelegationContext {
  if (mandate instanceof Error) throw mandate;
  return mandate;
}
