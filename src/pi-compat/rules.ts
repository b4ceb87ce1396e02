/**
 * Rules that Pi follows and does not export, so we keep copies. Pinned by test/integration/pi-compat.test.ts, unless a
 * comment names scenarios.
 */
import fs from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import {
  type ExtensionAPI,
  getAgentDir,
  SettingsManager,
  type ToolInfo,
  VERSION,
} from "@earendil-works/pi-coding-agent";

export const FILE_WRITERS = ["edit", "write"];
export const SHELLS = ["bash", "powershell"];
export const BUILTIN_TOOLS = ["read", "grep", "find", "ls", ...FILE_WRITERS, ...SHELLS];

/** What Pi switches on when `defaultTools` is not set. */
export const USUAL_TOOLS = ["read", "bash", "edit", "write"];

/** The tools that a session starts with. Whether an extension's tool is `defaultActive` cannot be seen from here. */
export function startingTools(pi: ExtensionAPI): string[] {
  const { defaultTools } = pi.getSettings();
  const builtins = (defaultTools && SettingsManager.inMemory({ defaultTools }).getDefaultTools()) ?? USUAL_TOOLS;
  const startsOn = ({ name, exposure }: ToolInfo): boolean =>
    BUILTIN_TOOLS.includes(name) ? builtins.includes(name) : exposure === "direct" || exposure === "model-only";
  return pi
    .getAllTools()
    .filter(startsOn)
    .map(({ name }) => name);
}

export function switchedOffIn(pi: ExtensionAPI): string[] {
  const active = pi.getActiveTools();
  return startingTools(pi).filter((name) => !active.includes(name));
}

/** An entry of a tool list is the exact name, with `*` for any run of characters. */
export function matchesTool(entry: string, tool: string): boolean {
  const [first = "", ...rest] = entry.split("*");
  const last = rest.pop();
  if (last === undefined) return entry === tool;
  if (!tool.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = tool.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return tool.length - last.length >= at && tool.endsWith(last);
}

/** Pi writes a hyphen or a dot in an MCP tool's name as `_`. Pinned by the SET03 scenarios. */
export const mcpToolName = (name: string): string => name.replace(/[.-]/g, "_");

/** Pi names a call that another tool makes `<that call's id>/<n>`. Pinned by the codemode scenarios of END02. */
export const outerCallOf = (callId: string): string | undefined => /^(.+?)(?:\/\d+)+$/.exec(callId)?.[1];

/** Whether Pi takes an extension's source for something other than a path. A Windows drive is no scheme. */
export const hasScheme = (source: string): boolean => /^[a-z]{3,}:/.test(source);

/** Whether Pi must fetch it. */
export const isRemote = (source: string): boolean => /^(npm|git|github|https?|ssh):/.test(source.trim());

/** `--append-system-prompt` is text, a file, or a pipe that Pi has emptied and that could block. Pinned by LIM02. */
export function promptText(value: string): string {
  if (!fs.existsSync(value)) return value;
  try {
    return fs.statSync(value).isFile() ? fs.readFileSync(value, "utf8").replace(/^\uFEFF/, "") : "";
  } catch {
    return value;
  }
}

/** What a `SettingsList` shows for a search that finds nothing. It takes no other text. */
export const NO_MATCHING_SETTINGS = "No matching settings";

/** What a message's component sends the terminal, to mark a prompt. */
export const PROMPT_MARKS = ["A", "B", "C"].map((mark) => `\x1b]133;${mark}\x07`);

/** Where Pi has `fd`, which completing `@` needs: in its own `bin`, or else on the PATH. Pinned by IN04.2. */
export function fdPath(): string | undefined {
  const folders = [join(getAgentDir(), "bin"), ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)];
  return folders.flatMap((folder) => ["fd", "fdfind", "fd.exe"].map((name) => join(folder, name))).find(fs.existsSync);
}

// The message that the files in this folder give when Pi has changed an internal that they depend on.

const NEWEST_TESTED = "1.11.0";

/** `what` follows "has changed", and `consequence` follows "so". */
export function piHasChanged(what: string, consequence: string): string {
  return `Pi ${VERSION} has changed ${what}, so ${consequence}. Update pi-subagent-tree, or use Pi ${NEWEST_TESTED}.`;
}
