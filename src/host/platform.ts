/** The real machine behind a root. The features put fakes in its place. */
import fs from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { UserFiles } from "../delegation/files.ts";
import type { TrustPolicy } from "../delegation/trust.ts";
import type { Clock } from "../tree/ports.ts";
import type { Engine, Front } from "./engine.ts";

export interface Platform extends UserFiles {
  clock: Clock;
  trustPolicy: TrustPolicy;
  /** Our skill's file, unless skills are off. */
  skill?: string;
  startEngine(front: Front): Promise<Engine>;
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

export function realPlatform(): Platform {
  const agentDir = resolve(getAgentDir());
  const args = parseArgs(process.argv.slice(2));
  const shipped = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
  const platform: Platform = {
    fs,
    home: homedir(),
    agentDir,
    builtinRoles: shipped("agents"),
    skill: args.noSkills ? undefined : shipped("skills/delegating/SKILL.md"),
    clock,
    trustPolicy: piTrustPolicy(agentDir, args.projectTrustOverride),
    startEngine: async (front) => (await import("./backend.ts")).startRealEngine(front, platform, args),
  };
  return platform;
}
