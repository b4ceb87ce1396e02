import type { ExtensionUIContext, ModelRegistry } from "@earendil-works/pi-coding-agent";

/** What the root's command line hands down. Tool flags and session directories are not part of it. */
interface CommandLine {
  /** Its `-e` extensions; local paths are absolute. */
  extensions: string[];
  noExtensions: boolean;
  noMcp: boolean;
  /** Its `--skill` paths. */
  skills?: string[];
  noSkills?: boolean;
  noContextFiles?: boolean;
  /** The texts of `--append-system-prompt`, which replace APPEND_SYSTEM.md. */
  appendSystemPrompt?: string[];
  /** The values of extensions' own flags, so that a guard is configured in children as in the root. */
  flags: [string, boolean | string][];
}

/** Providers and keys that exist only in the root's memory. */
export interface Providers {
  configs: [string, NonNullable<ReturnType<ModelRegistry["getRegisteredProviderConfig"]>>][];
  native: NonNullable<ReturnType<ModelRegistry["getRegisteredNativeProvider"]>>[];
  keys: [string, string][];
}

/** Whether it has a function anywhere in it, and so cannot be sent to another process. */
export function containsCode(value: unknown): boolean {
  return typeof value === "function" || (typeof value === "object" && Object.values(value ?? {}).some(containsCode));
}

/** Everything that a child takes over from the root. */
export interface Inheritance {
  agentDir: string;
  commandLine: CommandLine;
  /** Where the root works, and its own `-e` extensions, without those that are added for a child's process. */
  root?: { cwd: string; extensions: string[] };
  /** Our skill's file, unless skills are off. */
  skill?: string;
  providers(): Promise<Providers>;
  /** Absent when the root has no UI; then the child has none either. */
  themes?: Pick<ExtensionUIContext, "theme" | "getAllThemes" | "getTheme">;
}
