/** Which extensions, prompt and context files a child loads. */
import {
  type CreateAgentSessionServicesOptions,
  createCodemodeExtension,
  createMcpExtension,
  createToolSearchExtension,
  type ExtensionFactory,
  type LoadExtensionsResult,
} from "@earendil-works/pi-coding-agent";
import { TOOLSET_FLAG } from "../flag.ts";
import { quote } from "../tree/errors.ts";
import type { MountSpec } from "../tree/ports.ts";
import type { Inheritance } from "./inheritance.ts";
import { pointingInto } from "./relocation.ts";

function runtimeNote({ path, role, worktree }: MountSpec): string {
  return [
    `You are the subagent ${quote(path.join(" > "))} (role: ${role.id}), working for a parent agent.`,
    "Your last reply is reported to it automatically, so make that reply complete.",
    "If you are blocked, end with your question.",
    ...(worktree ? [worktree.briefing] : []),
  ].join(" ");
}

function withoutOurselves(loaded: LoadExtensionsResult): LoadExtensionsResult {
  const own = new Set(loaded.extensions.filter(({ flags }) => flags.has(TOOLSET_FLAG)).map(({ path }) => path));
  return {
    ...loaded,
    extensions: loaded.extensions.filter(({ path }) => !own.has(path)),
    errors: loaded.errors.filter(({ path }) => !own.has(path)),
  };
}

export function resourceOptions(
  spec: MountSpec,
  { commandLine, skill }: Inheritance,
  link: ExtensionFactory,
): CreateAgentSessionServicesOptions["resourceLoaderOptions"] {
  const { role } = spec;
  const replaces = role.systemPromptMode === "replace" && role.prompt !== "";
  const builtin = { builtin: true, replaceable: true };
  return {
    additionalExtensionPaths: [...commandLine.extensions, ...(role.extensions ?? [])],
    noExtensions: commandLine.noExtensions || role.extensions !== undefined,
    disabledBuiltinExtensions: commandLine.noMcp ? ["mcp"] : [],
    extensionFactories: [
      { name: "codemode", factory: createCodemodeExtension(), ...builtin },
      { name: "tool-search", factory: createToolSearchExtension(), ...builtin },
      { name: "mcp", factory: createMcpExtension(), ...builtin },
      { name: "subagent-link", factory: link, hidden: true },
    ],
    extensionsOverride(loaded) {
      for (const [flag, value] of commandLine.flags) loaded.runtime.flagValues.set(flag, value);
      return withoutOurselves(loaded);
    },
    additionalSkillPaths: skill && spec.tools.some(({ name }) => name === "subagent") ? [skill] : [],
    ...(spec.worktree && pointingInto(spec.worktree, spec.cwd)),
    noThemes: true,
    noContextFiles: role.contextFiles === false,
    systemPromptOverride: (base) => (replaces ? role.prompt : base),
    appendSystemPromptOverride: (base) => [
      ...base,
      runtimeNote(spec),
      ...(replaces || !role.prompt ? [] : [role.prompt]),
    ],
  };
}
