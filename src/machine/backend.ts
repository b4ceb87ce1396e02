/** The real sessions and processes that agents run on. */
import fs from "node:fs";
import { resolve } from "node:path";
import type { Args, EventBus, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { RolePackages, type Wanted } from "../child/extensions.ts";
import { HookDeadlines } from "../child/hooks.ts";
import type { Inheritance } from "../child/inheritance.ts";
import type { Surveyed } from "../child/loader.ts";
import { providersOf } from "../child/models.ts";
import { inProcess } from "../child/mount.ts";
import { isolates } from "../model/role.ts";
import { hasScheme, isRemote, promptText } from "../pi-compat/rules.ts";
import type { Orders } from "../process/detach.ts";
import { runCommand, runNotifyCommand } from "../process/processes.ts";
import { once } from "../shared/async.ts";
import { hasCode } from "../shared/fs.ts";
import type { LockHost } from "../store/lock.ts";
import { storePath } from "../store/paths.ts";
import type { Worktrees } from "../tree/git-port.ts";
import type { RunCommand } from "../tree/ports.ts";
import type { CheckModels, Mount } from "../tree/session-port.ts";

export interface Backend extends Omit<LockHost, "fs"> {
  mount: Mount;
  checkModels: CheckModels;
  runCommand: RunCommand;
  runNotifyCommand: typeof runNotifyCommand;
  worktrees: Worktrees;
  /** Gets ready for one more child in this process, until the signal is aborted. */
  prepare(wanted: Wanted, signal: AbortSignal): void;
  /** The extensions that a child would load, and those that would be kept out. */
  surveyExtensions(wanted: Wanted): Promise<Surveyed[]>;
  /** Call before a tree outlives this extension instance. Never rejects. */
  outlive(): Promise<void>;
  /** Resolves to the process id. */
  startDetached(orders: Orders): Promise<number>;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

declare global {
  /** A reload evaluates our modules anew, so what must outlive one is kept here. */
  var piSubagentTreeLocks: Backend["ownLocks"] | undefined;
}

export function realBackend(
  pi: ExtensionAPI,
  { cwd, modelRegistry, hasUI, ui }: ExtensionContext,
  agentDir: string,
  skill: string | undefined,
  args: Args,
): Backend {
  const commandLine = commandLineOf(args);
  const root = { cwd: fs.realpathSync(cwd), extensions: commandLine.extensions };
  const themes = hasUI ? ui : undefined;
  const inheritance = { agentDir, commandLine, root, skill, themes, providers: () => providersOf(modelRegistry) };
  const backend = backendFor(inheritance, pi.events, args.projectTrustOverride);
  const packages = new RolePackages(agentDir, root.extensions);
  const mount: Mount = async (spec, link, signal) => {
    const sources = spec.role.extensions ?? [];
    if (sources.some(isRemote)) await new HookDeadlines(signal).loading(() => packages.fetchOnce(sources));
    return backend.mount(spec, link, signal);
  };
  return { ...backend, mount };
}

/** Most sessions use no isolation, and need not load its code. */
function lazyWorktrees(agentDir: string): Worktrees {
  const git = once(async () => new (await import("../git/worktrees.ts")).GitWorktrees(agentDir, isAlive));
  const wasEverUsed = (): boolean => fs.existsSync(storePath(agentDir, "worktrees"));
  return {
    branchFor: async (...args) => (await git()).branchFor(...args),
    open: async (...args) => (await git()).open(...args),
    survey: async (...args) => (await git()).survey(...args),
    findAll: async (...args) => (wasEverUsed() ? (await git()).findAll(...args) : []),
    diff: async (...args) => (await git()).diff(...args),
    merge: async (...args) => (await git()).merge(...args),
    discard: async (...args) => (await git()).discard(...args),
  };
}

export function backendFor(
  inheritance: Inheritance,
  events: Pick<EventBus, "emit">,
  trustOverride: boolean | undefined,
): Backend {
  const local = inProcess(inheritance);
  let apart: Promise<Mount> | undefined;
  globalThis.piSubagentTreeLocks ??= new Map();
  return {
    pid: process.pid,
    isAlive,
    ownLocks: globalThis.piSubagentTreeLocks,
    worktrees: lazyWorktrees(inheritance.agentDir),
    runCommand,
    runNotifyCommand,
    checkModels: local.checkModels,
    prepare: local.prepare,
    surveyExtensions: local.survey,
    async mount(spec, link, signal) {
      if (!isolates(spec.role, "process")) return local.mount(spec, link, signal);
      apart ??= import("../process/mount.ts").then(({ inOwnProcess }) => inOwnProcess(inheritance, events));
      return (await apart)(spec, link, signal);
    },
    // Finish the import now: after an update, the rest of it would be the new code.
    outlive: async () => void (await Promise.allSettled([apart])),
    startDetached: async (orders) =>
      (await import("../process/detach.ts")).startDetached(orders, inheritance, events, trustOverride),
  };
}

// The flags of the root that carry over to children, made independent of the directory that a child works in.

function commandLineOf(args: Args): Inheritance["commandLine"] {
  const absolute = (source: string): string => (hasScheme(source) || source.startsWith("~") ? source : resolve(source));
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
