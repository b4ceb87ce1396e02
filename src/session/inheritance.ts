import type { ExtensionUIContext, ModelRegistry } from "@earendil-works/pi-coding-agent";

/** What the root's command line hands down. Tool flags and session directories are not part of it. */
interface CommandLine {
  /** Its `-e` extensions; local paths are absolute. */
  extensions: string[];
  noExtensions: boolean;
  noMcp: boolean;
  /** The values of extensions' own flags, so that a guard is configured in children as in the root. */
  flags: [string, boolean | string][];
}

/** Providers and keys that exist only in the root's memory. */
export interface Providers {
  configs: [string, NonNullable<ReturnType<ModelRegistry["getRegisteredProviderConfig"]>>][];
  native: NonNullable<ReturnType<ModelRegistry["getRegisteredNativeProvider"]>>[];
  keys: [string, string][];
}

/** Everything that a child takes over from the root. */
export interface Inheritance {
  agentDir: string;
  commandLine: CommandLine;
  /** Our skill's file, unless skills are off. */
  skill?: string;
  providers(): Promise<Providers>;
  /** Absent when the root has no UI; then the child has none either. */
  themes?: Pick<ExtensionUIContext, "theme" | "getAllThemes" | "getTheme">;
}
