/** The real sessions and processes that agents run on. */
import fs from "node:fs";
import { resolve } from "node:path";
import type { Args, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { providersOf } from "../session/models.ts";
import { inProcess } from "../session/mount.ts";
import { hasCode } from "../shared/fs.ts";
import type { LockHost } from "../store/lock.ts";
import type { Mount, Worktrees } from "../tree/ports.ts";
import { isolates } from "../tree/role.ts";

export interface Backend extends Omit<LockHost, "fs"> {
  mount: Mount;
  worktrees: Worktrees;
  /** Gets ready for the next child. Never rejects. */
  warm(): Promise<void>;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

/** Under Pi's loader, a second import of a module that is still loading gets it half made. */
function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}

declare global {
  /** A reload evaluates our modules anew, so what must outlive one is kept here. */
  var piSubagentTreeLocks: Backend["ownLocks"] | undefined;
}

export function realBackend(
  pi: ExtensionAPI,
  { modelRegistry, hasUI, ui }: ExtensionContext,
  agentDir: string,
  skill: string | undefined,
  args: Args,
): Backend {
  const commandLine = {
    extensions: (args.extensions ?? []).map((source) => (fs.existsSync(source) ? resolve(source) : source)),
    noExtensions: args.noExtensions === true,
    noMcp: args.noMcp === true,
    flags: [...args.unknownFlags],
  };
  const themes = hasUI ? ui : undefined;
  const inheritance = { agentDir, commandLine, skill, themes, providers: () => providersOf(modelRegistry) };
  const local = inProcess(inheritance);

  // Most sessions use no isolation, and never load its code.
  const apart = once(async () => (await import("../process/mount.ts")).inOwnProcess(inheritance, pi.events));
  const git = once(async () => (await import("../worktree/worktrees.ts")).gitWorktrees(agentDir));
  const mount: Mount = async (spec, link, signal) =>
    (isolates(spec.role, "process") ? await apart() : local.mount)(spec, link, signal);
  const worktrees: Worktrees = {
    open: async (agent, signal) => (await git()).open(agent, signal),
    survey: async (branches, orInto) => (await git()).survey(branches, orInto),
  };
  globalThis.piSubagentTreeLocks ??= new Map();
  return { pid: process.pid, isAlive, ownLocks: globalThis.piSubagentTreeLocks, mount, worktrees, warm: local.warm };
}
