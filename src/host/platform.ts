/** The real machine behind a root. The features put fakes in its place. */
import fs from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { Machine } from "../delegation/files.ts";
import type { TrustPolicy } from "../delegation/trust.ts";
import { providersOf } from "../session/models.ts";
import { inProcess } from "../session/mount.ts";
import { hasCode } from "../store/paths.ts";
import type { StoreHost } from "../store/store.ts";
import type { Clock, Mount } from "../tree/ports.ts";

export interface Platform extends Machine, StoreHost {
  clock: Clock;
  trustPolicy: TrustPolicy;
  mount: Mount;
  skill?: string;
}

const clock: Clock = {
  now: Date.now,
  after(ms, action) {
    const timer = setTimeout(action, ms);
    return () => clearTimeout(timer);
  },
};

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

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

export function realPlatform(ctx: ExtensionContext): Platform {
  const agentDir = resolve(getAgentDir());
  const args = parseArgs(process.argv.slice(2));
  const commandLine = {
    extensions: (args.extensions ?? []).map((source) => (fs.existsSync(source) ? resolve(source) : source)),
    noExtensions: args.noExtensions === true,
    noMcp: args.noMcp === true,
    flags: [...args.unknownFlags],
  };
  const { modelRegistry } = ctx;
  const skill = args.noSkills ? undefined : fileURLToPath(new URL("../../skills/delegating/SKILL.md", import.meta.url));
  const themes = ctx.hasUI ? ctx.ui : undefined;
  return {
    fs,
    home: homedir(),
    agentDir,
    builtinRoles: fileURLToPath(new URL("../../agents", import.meta.url)),
    pid: process.pid,
    isAlive,
    clock,
    trustPolicy: piTrustPolicy(agentDir, args.projectTrustOverride),
    skill,
    mount: inProcess({ agentDir, commandLine, skill, themes, providers: () => providersOf(modelRegistry) }),
  };
}
