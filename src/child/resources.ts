/** What a child loads: extensions, prompt, skills and context files, and the modules reused from an earlier child. */
import * as fs from "node:fs";
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import {
  type AgentSession,
  type CreateAgentSessionServicesOptions,
  createCodemodeExtension,
  createEventBus,
  createMcpExtension,
  createToolSearchExtension,
  type EventBus,
  type ExtensionFactory,
  hasTrustRequiringProjectResources,
  type LoadExtensionsResult,
  loadSkills,
  loadSkillsFromDir,
  ProjectTrustStore,
  type Skill,
  stripFrontmatter,
} from "@earendil-works/pi-coding-agent";
import { messageOf, quote } from "../model/errors.ts";
import { isolates, SUBMIT_RESULT } from "../model/role.ts";
import { TOOLSET_FLAG } from "../model/settings.ts";
import { importAfresh, inlineExtension, restorePaths, sharingWarning } from "../pi-compat/fresh-modules.ts";
import { projectChain, readSmallFile } from "../settings/files.ts";
import type { WorktreePaths } from "../tree/git-port.ts";
import type { MountSpec } from "../tree/session-port.ts";
import { BUILTIN, BUILTINS, type Plan } from "./extensions.ts";
import type { Inheritance } from "./inheritance.ts";

const FACTORIES = {
  codemode: createCodemodeExtension,
  "tool-search": createToolSearchExtension,
  mcp: createMcpExtension,
};

export const introductionOf = ({ path }: MountSpec): string => `You are the subagent ${quote(path.join(" > "))}.`;

/** It has nothing of this one agent, so that siblings share a provider's prompt cache. */
function runtimeNote({ role, worktree, outputSchema }: MountSpec): string {
  return [
    `You are a subagent (role: ${role.id}), working for a parent agent.`,
    outputSchema
      ? `End by calling ${SUBMIT_RESULT}, with no reply in words: that result is all that your parent gets.`
      : "Your last reply is reported to it automatically, so make that reply complete.",
    outputSchema ? "If you are blocked, say so in the result." : "If you are blocked, end with your question.",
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

/** The extensions that we import ourselves. Pi loads the rest. */
export const filesOf = ({ paths }: Plan): string[] =>
  sharingWarning ? [] : paths.filter((path) => !path.startsWith(BUILTIN));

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
  // Pi puts a `-e` package's skills first, so they win a clash of names. We pass them as paths, which it puts last.
  const withPlanned = (found: Skill[]): Skill[] => {
    const first = loadSkills({ cwd: spec.cwd, agentDir, skillPaths: plan.skills, includeDefaults: false }).skills;
    return [...first, ...found.filter(({ name }) => !first.some((it) => it.name === name))];
  };
  const files = filesOf(plan);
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

// Which skills a role is offered, and which are put into its prompt whole.

export class RoleSkills {
  /** For the report. */
  notes: string[] = [];
  readonly #spec: MountSpec;
  readonly #inheritance: Inheritance;
  #pis: Skill[] = [];

  constructor(spec: MountSpec, inheritance: Inheritance) {
    this.#spec = spec;
    this.#inheritance = inheritance;
  }

  /** Pi's loader hands over its skills before it asks for the prompt. */
  offered(found: Skill[]): Skill[] {
    this.#pis = found;
    return this.#spec.role.inheritSkills === false ? [] : found;
  }

  /** `relocated` gives a skill as a child in a worktree should see it. */
  texts(relocated: (skills: Skill[]) => Skill[]): string[] {
    const missing: string[] = [];
    this.notes = [];
    const texts = [...new Set(this.#spec.role.skills)].flatMap((name) => {
      try {
        const skill = this.#find(name);
        if (!skill) missing.push(name);
        if (!skill) return [];
        const { baseDir } = relocated([skill])[0] ?? skill;
        const text = stripFrontmatter(readSmallFile(fs, skill.filePath)).trim();
        return `Follow the skill "${skill.name}". Its files are in ${baseDir}.\n\n${text}`;
      } catch (error) {
        this.notes.push(`It ran without the skill ${name}: ${messageOf(error)}.`);
        return [];
      }
    });
    if (missing.length > 0) this.notes.push(`Its role names skills that were not found: ${missing.join(", ")}.`);
    return texts;
  }

  #find(typed: string): Skill | undefined {
    // Claude Code puts a plugin's name before those of its skills.
    const name = typed.replace(/^[\w-]+:/, "");
    const ofPi = this.#pis.find((skill) => skill.name.toLowerCase() === name.toLowerCase());
    if (ofPi || this.#inheritance.commandLine.noSkills || /^\.|[/\\]|^$/.test(name)) return ofPi;
    const folders = [homedir(), ...this.#trustedDirectories()].flatMap((directory) =>
      [name, name.toLowerCase()].map((folder) => join(directory, ".claude", "skills", folder)),
    );
    const dir = folders.find((folder) => fs.existsSync(join(folder, "SKILL.md")));
    if (!dir) return undefined;
    const { skills, diagnostics } = loadSkillsFromDir({ dir, source: "path" });
    if (!skills[0]) throw new Error(`${dir}: ${diagnostics[0]?.message.split("\n")[0] ?? "it cannot be read"}`);
    return skills[0];
  }

  /** Pi trusts a folder with no Pi resources without asking, so look up whether the user has refused it. */
  #trustedDirectories(): string[] {
    const { cwd, trusted } = this.#spec;
    const decisions = new ProjectTrustStore(this.#inheritance.agentDir);
    const isTrusted = (directory: string): boolean =>
      decisions.get(directory) ?? (directory === cwd || !hasTrustRequiringProjectResources(directory));
    return trusted ? projectChain(fs, cwd).filter(isTrusted) : [];
  }
}

// A child in a worktree loads its resources from the original checkout, so that guard extensions still apply. The paths
// in its prompt are changed to the worktree's, or the model would go and work in the original.

/**
 * Returns a warning for the report if an extension has replaced bash, edit or write. Such a tool may be built on
 * `process.cwd()`, which is the user's checkout and not the worktree.
 */
export function strayTools({ worktree, role }: MountSpec, session: AgentSession): string[] {
  if (!worktree || isolates(role, "process")) return [];
  const replaced = session
    .getAllTools()
    .filter(({ name, sourceInfo }) => ["bash", "edit", "write"].includes(name) && sourceInfo.source !== "builtin");
  if (replaced.length === 0) return [];
  const risk = "which may have worked in the original checkout. Check that; isolation: both prevents it.";
  return [`An extension replaces its ${replaced.map(({ name }) => name).join(" and ")}, ${risk}`];
}

interface Relocation {
  path(path: string): string;
  skills(found: Skill[]): Skill[];
}

function pointingInto({ root, cwd, skills }: WorktreePaths, target: string): Relocation {
  /** The same file in the worktree, or undefined for a path outside the repository. */
  const counterpart = (path: string): string | undefined => {
    const moved = join(cwd, relative(target, path));
    return moved.startsWith(root + sep) ? moved : undefined;
  };
  const committed = new Set(skills.map((path) => join(root, path)));
  const relocated = (skill: Skill): Skill[] => {
    const filePath = counterpart(skill.filePath);
    if (filePath && (committed.has(filePath) || existsSync(filePath)))
      return [{ ...skill, filePath, baseDir: dirname(filePath) }];
    return filePath && skill.sourceInfo.scope === "project" ? [] : [skill];
  };
  return { path: (path) => counterpart(path) ?? path, skills: (found) => found.flatMap(relocated) };
}

const IDENTIFY_EVENT = "subagents:child:identify";

/**
 * The `pi.events` of a child's extensions. It fills in the object that is emitted as `IDENTIFY_EVENT`. The listener is
 * there before any extension loads, so even a factory can ask.
 */
export function childBus({ path, role }: Pick<MountSpec, "path"> & { role: { id: string } }): EventBus {
  const bus = createEventBus();
  bus.on(IDENTIFY_EVENT, (asked) => {
    if (typeof asked !== "object" || asked === null || !Object.isExtensible(asked)) return;
    Object.assign(asked, { isChild: true, name: path.at(-1), path: [...path], role: role.id });
  });
  return bus;
}

// Importing extensions is most of a child's start-up time. So after a clean shutdown, the next child with the same role
// and directory reuses the modules, as Pi does after `/new`. Two live children never share them.

const MAX_SPARES = 8;

/** One child's modules. */
export interface Modules {
  /** Resolves to the file's default export. */
  load(file: string): Promise<unknown>;
  /** Call once its extensions have shut down. */
  passOn(): void;
}

/** By file, its default export and the time of the file that this came from. */
export type Imports = Map<string, { changedAt: number; factory: unknown }>;

export async function importInto(imports: Imports, file: string): Promise<unknown> {
  const changedAt = statSync(file).mtimeMs;
  if (imports.get(file)?.changedAt !== changedAt) imports.set(file, { changedAt, factory: await importAfresh(file) });
  return imports.get(file)?.factory;
}

export class SpareModules {
  /** The oldest first. */
  #spares: { role: string; cwd: string; imports: Imports }[] = [];

  countIn(cwd: string): number {
    return this.#spares.filter((spare) => spare.cwd === cwd).length;
  }

  /** `unused` serve if no spare fits. */
  take(spec: MountSpec, unused: Imports): Modules {
    const [role, cwd] = [spec.role.id, spec.worktree?.cwd ?? spec.cwd];
    const taken = this.#spares.findLast((it) => it.role === role && it.cwd === cwd) ?? { role, cwd, imports: unused };
    this.#spares = this.#spares.filter((spare) => spare !== taken);
    return {
      load: (file) => importInto(taken.imports, file),
      passOn: () => {
        this.#spares = [...this.#spares.filter((spare) => spare !== taken), taken].slice(-MAX_SPARES);
      },
    };
  }
}
