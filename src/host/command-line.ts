/** The flags of the root that carry over to children, made independent of the directory that a child works in. */
import fs from "node:fs";
import { resolve } from "node:path";
import type { Args } from "@earendil-works/pi-coding-agent";
import type { Inheritance } from "../session/inheritance.ts";

/** Pi itself reads `~` and whatever has a scheme. */
const absolute = (source: string): string => (/^(~|[a-z]{3,}:)/.test(source) ? source : resolve(source));

/** As in Pi, the value is text unless it names a file. A pipe has been emptied by Pi, and reading it could block. */
function promptText(value: string): string {
  if (!fs.existsSync(value)) return value;
  try {
    return fs.statSync(value).isFile() ? fs.readFileSync(value, "utf8").replace(/^\uFEFF/, "") : "";
  } catch {
    return value;
  }
}

export function commandLineOf(args: Args): Inheritance["commandLine"] {
  return {
    extensions: (args.extensions ?? []).map(absolute),
    noExtensions: args.noExtensions === true,
    noMcp: args.noMcp === true,
    skills: args.skills?.map(absolute),
    noSkills: args.noSkills,
    noContextFiles: args.noContextFiles,
    appendSystemPrompt: args.appendSystemPrompt?.map(promptText).filter(Boolean),
    flags: [...args.unknownFlags],
  };
}
