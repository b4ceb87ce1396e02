/** Which extensions, prompt and context files a child loads. */
import {
  type CreateAgentSessionServicesOptions,
  createCodemodeExtension,
  createMcpExtension,
  createToolSearchExtension,
  type ExtensionFactory,
  type LoadExtensionsResult,
  loadSkills,
  type Skill,
} from "@earendil-works/pi-coding-agent";
import { TOOLSET_FLAG } from "../flag.ts";
import { inlineExtension, restorePaths } from "../pi-compat/extension-files.ts";
import { sharingWarning } from "../pi-compat/fresh-modules.ts";
import { quote } from "../tree/errors.ts";
import type { MountSpec } from "../tree/session-port.ts";
import { BUILTIN } from "./extension-names.ts";
import { BUILTINS, type Plan } from "./extension-plan.ts";
import { childBus } from "./identity.ts";
import type { Inheritance } from "./inheritance.ts";
import { pointingInto } from "./relocation.ts";
import type { RoleSkills } from "./role-skills.ts";
import type { Modules } from "./spare-modules.ts";

const FACTORIES = {
  codemode: createCodemodeExtension,
  "tool-search": createToolSearchExtension,
  mcp: createMcpExtension,
};

function runtimeNote({ path, role, worktree }: MountSpec): string {
  return [
    `You are the subagent ${quote(path.join(" > "))} (role: ${role.id}), working for a parent agent.`,
    "Your last reply is reported to it automatically, so make that reply complete.",
    "If you are blocked, end with your question.",
    ...(worktree ? [worktree.briefing] : []),
  ].join(" ");
}

/** The plan leaves out this copy of our package, but another copy may be installed too. */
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
  { agentDir, commandLine, skill }: Inheritance,
  plan: Plan,
  skills: RoleSkills,
  modules: Modules,
  link: ExtensionFactory,
): CreateAgentSessionServicesOptions["resourceLoaderOptions"] {
  const { role } = spec;
  const replaces = role.systemPromptMode === "replace" && role.prompt !== "";
  const ourSkill = skill && spec.tools.some(({ name }) => name === "subagent") ? [skill] : [];
  const relocation = spec.worktree && pointingInto(spec.worktree, spec.cwd);
  const relocated = (found: Skill[]): Skill[] => relocation?.skills(found) ?? found;
  // Pi puts the skills of a `-e` package first, so that they win a clash of names. Those given as paths it puts last.
  const withPlanned = (found: Skill[]): Skill[] => {
    const first = loadSkills({ cwd: spec.cwd, agentDir, skillPaths: plan.skills, includeDefaults: false }).skills;
    return [...first, ...found.filter(({ name }) => !first.some((it) => it.name === name))];
  };
  const files = sharingWarning ? [] : plan.paths.filter((path) => !path.startsWith(BUILTIN));
  return {
    eventBus: childBus(spec),
    additionalExtensionPaths: [...plan.paths.filter((path) => !files.includes(path)), ...plan.sources],
    noExtensions: true,
    packageCommandOutput: "capture",
    extensionFactories: [
      ...BUILTINS.map((name) => ({ name, factory: FACTORIES[name](), builtin: true, replaceable: true })),
      ...files.map((file) => inlineExtension(file, modules.load)),
      { name: "subagent-link", factory: link, hidden: true },
    ],
    extensionsOverride(loaded) {
      for (const [flag, value] of commandLine.flags) loaded.runtime.flagValues.set(flag, value);
      return withoutOurselves(restorePaths(loaded, plan.paths));
    },
    additionalSkillPaths: [...(commandLine.skills ?? []), ...ourSkill],
    additionalPromptTemplatePaths: plan.prompts,
    noSkills: commandLine.noSkills,
    agentsFilesOverride: ({ agentsFiles }) => ({
      agentsFiles: agentsFiles.map((file) => ({ ...file, path: relocation?.path(file.path) ?? file.path })),
    }),
    skillsOverride: (base) => ({ ...base, skills: relocated(skills.offered(withPlanned(base.skills))) }),
    noThemes: true,
    noContextFiles: commandLine.noContextFiles || role.contextFiles === false,
    systemPromptOverride: (base) => (replaces ? role.prompt : base),
    appendSystemPromptOverride: (base) => [
      ...(commandLine.appendSystemPrompt ?? base),
      runtimeNote(spec),
      ...(replaces || !role.prompt ? [] : [role.prompt]),
      ...skills.texts(relocated),
    ],
  };
}
