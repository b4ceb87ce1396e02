/** What a root needs of the machine from its start. The scenarios put fakes in its place. */
import fs from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { UserFiles } from "../delegation/files.ts";
import type { TrustPolicy } from "../delegation/trust.ts";
import type { Clock } from "../tree/ports.ts";
import type { Backend } from "./backend.ts";

export interface System extends UserFiles {
  clock: Clock;
  trustPolicy: TrustPolicy;
  /** Our skill's file, unless skills are off. */
  skill?: string;
  /** What agents run on. It is large, so it is not loaded until they may be needed. */
  loadBackend(pi: ExtensionAPI, ctx: ExtensionContext): Promise<Backend>;
}

const clock: Clock = {
  now: Date.now,
  after(ms, action) {
    if (ms === 0) {
      const turn = setImmediate(action);
      return () => clearImmediate(turn);
    }
    const timer = setTimeout(action, ms);
    return () => clearTimeout(timer);
  },
};

function piTrustPolicy(agentDir: string, override: boolean | undefined): TrustPolicy {
  const saved = new ProjectTrustStore(agentDir);
  const byDefault = (directory: string): boolean | undefined => {
    const policy = SettingsManager.create(directory, agentDir, { projectTrusted: false }).getDefaultProjectTrust();
    return policy === "ask" ? undefined : policy === "always";
  };
  return {
    hasPiResources: hasTrustRequiringProjectResources,
    decided: (directory) => override ?? saved.get(directory) ?? byDefault(directory),
    remember: (directory) => saved.set(directory, true),
  };
}

export function realSystem(): System {
  const agentDir = resolve(getAgentDir());
  const args = parseArgs(process.argv.slice(2));
  const shipped = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
  const skill = args.noSkills ? undefined : shipped("skills/delegating/SKILL.md");
  return {
    fs,
    home: homedir(),
    agentDir,
    builtinRoles: shipped("agents"),
    skill,
    clock,
    trustPolicy: piTrustPolicy(agentDir, args.projectTrustOverride),
    loadBackend: async (pi, ctx) => (await import("./backend.ts")).realBackend(pi, ctx, agentDir, skill, args),
  };
}
