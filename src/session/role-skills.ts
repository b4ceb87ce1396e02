/** A role's say over skills: which are offered, and which are put into the prompt whole. */
import * as fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import {
  hasTrustRequiringProjectResources,
  loadSkillsFromDir,
  ProjectTrustStore,
  type Skill,
  stripFrontmatter,
} from "@earendil-works/pi-coding-agent";
import { readSmallFile } from "../delegation/files.ts";
import { projectChain } from "../delegation/project.ts";
import { messageOf } from "../tree/errors.ts";
import type { MountSpec } from "../tree/session-port.ts";
import type { Inheritance } from "./inheritance.ts";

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

  /** Pi trusts a folder that has none of its files without asking, so a refusal has to be looked up. */
  #trustedDirectories(): string[] {
    const { cwd, trusted } = this.#spec;
    const decisions = new ProjectTrustStore(this.#inheritance.agentDir);
    const isTrusted = (directory: string): boolean =>
      decisions.get(directory) ?? (directory === cwd || !hasTrustRequiringProjectResources(directory));
    return trusted ? projectChain(fs, cwd).filter(isTrusted) : [];
  }
}
