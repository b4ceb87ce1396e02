/** What a root needs of the machine from its start, which scenarios fake, and the state that outlives a reload. */
import fs from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import {
  type Args,
  DefaultPackageManager,
  type ExtensionAPI,
  type ExtensionContext,
  getAgentDir,
  hasTrustRequiringProjectResources,
  ProjectTrustStore,
  parseArgs,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { STRICT_FLAG } from "../model/settings.ts";
import type { ToolFlags } from "../model/tool-limits.ts";
import { loginsSaved } from "../pi-compat/logins.ts";
import { writeToStandardOutput } from "../pi-compat/own-process.ts";
import type { UserFiles } from "../settings/files.ts";
import type { TrustPolicy } from "../settings/trust.ts";
import { type Clock, Queue } from "../shared/async.ts";
import type { Backend } from "./backend.ts";

declare global {
  var piSubagentTree: Lasting | undefined;
}

export interface System extends UserFiles {
  clock: Clock;
  trustPolicy: TrustPolicy;
  /** Our skill's file, unless skills are off. */
  skill?: string;
  lasting: Lasting;
  toolFlags: ToolFlags;
  /** The prompts and files of Pi's command line, which Pi sends as soon as the session has started. */
  openingPrompts: string[];
  /** What the command line has for `--subagents-strict`. Pi's own `getFlag` would hide a value. */
  strict?: boolean | string;
  /** Resolves once Pi can exit without losing a login that is being refreshed. */
  loginsSaved(): Promise<void>;
  /** Makes Pi's exit status 1. */
  failAtExit(): void;
  /** These write to the terminal that Pi is leaving. They never throw, though it may have closed. */
  print(text: string): void;
  printAtExit(text: string): void;
  /** Writes to standard output, even in print mode. */
  write(text: string): void;
  /** Kitty takes notifications in a form of its own. */
  isKitty: boolean;
  /** What agents run on. It is large, so it is not loaded until they may be needed. */
  loadBackend(pi: ExtensionAPI, ctx: ExtensionContext): Promise<Backend>;
}

/** Imported all at once, the rest of the package would stall the root for 100 ms. */
const PARTS: (() => Promise<unknown>)[] = [
  () => import("../child/mount.ts"),
  () => import("../tree/supervisor.ts"),
  () => import("../ui/command.ts"),
];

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

/** An error on `process.stderr` would make Pi exit at once, before the agents are saved. */
function print(text: string): void {
  try {
    fs.writeSync(2, `${text}\n`);
  } catch {
    // The terminal has closed.
  }
}

/** A detached Pi gives the root's `--approve` or `--no-approve`, in place of its own. */
export function realSystem(root?: Pick<Args, "projectTrustOverride">): System {
  const agentDir = resolve(getAgentDir());
  const args = parseArgs(process.argv.slice(2));
  const { tools, excludeTools, noBuiltinTools, noTools } = args;
  globalThis.piSubagentTree ??= { trees: new Set(), dialogs: new Queue() };
  const shipped = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
  const skill = args.noSkills ? undefined : shipped("skills/delegating/SKILL.md");
  return {
    fs,
    home: homedir(),
    agentDir,
    builtinRoles: shipped("agents"),
    installedPackages(cwd, projectTrusted) {
      const settingsManager = SettingsManager.create(cwd, agentDir, { projectTrusted });
      const packages = new DefaultPackageManager({ cwd, agentDir, settingsManager }).listConfiguredPackages();
      return packages.flatMap(({ installedPath }) => installedPath ?? []);
    },
    skill,
    clock,
    trustPolicy: piTrustPolicy(agentDir, (root ?? args).projectTrustOverride),
    lasting: globalThis.piSubagentTree,
    toolFlags: { tools, excludeTools, noBuiltinTools, noTools },
    openingPrompts: [...args.fileArgs, ...args.messages],
    strict: args.unknownFlags.get(STRICT_FLAG),
    loginsSaved: () => loginsSaved(agentDir),
    failAtExit() {
      process.exitCode = 1;
    },
    print,
    printAtExit: (text) => void process.once("exit", () => print(text)),
    write: writeToStandardOutput,
    isKitty: Boolean(process.env.KITTY_WINDOW_ID),
    async loadBackend(pi, ctx) {
      for (const part of PARTS) await part().then(() => nextTurn());
      return (await import("./backend.ts")).realBackend(pi, ctx, agentDir, skill, args);
    },
  };
}

// What outlives a reload and a change of session, both of which evaluate our modules anew.

/**
 * After an update, new code meets a tree that old code runs, or a detached Pi meets an old root's orders. Raise this
 * with any change to `SessionTree`, to the Supervisor's public members, to its ports or to the data they pass.
 */
export const TREE_VERSION = 11;

/** A tree of any version. This much never changes, so that new code can always end an old tree. */
export interface KeptTree {
  readonly version: number;
  /** Takes it out of `Lasting.trees`. */
  claim(): void;
  /** Resolves to the number of agents that were stopped. */
  stop(): Promise<number>;
}

interface Lasting {
  /** The parked trees, which wait for the next extension instance. */
  trees: Set<KeptTree>;
  /** A dialog can stay open from one instance to the next, and still only one may show. */
  dialogs: Queue;
}
