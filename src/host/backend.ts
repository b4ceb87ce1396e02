/** The real sessions and processes behind the engine. */
import fs from "node:fs";
import { resolve } from "node:path";
import type { Args } from "@earendil-works/pi-coding-agent";
import { providersOf } from "../session/models.ts";
import { inProcess } from "../session/mount.ts";
import { hasCode } from "../store/paths.ts";
import { isolates } from "../tree/mandate.ts";
import type { Mount, Worktrees } from "../tree/ports.ts";
import { type Engine, type Front, startEngine } from "./engine.ts";
import type { Platform } from "./platform.ts";

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return !hasCode(error, "ESRCH");
  }
}

export function startRealEngine(front: Front, platform: Platform, args: Args): Engine {
  const { agentDir, skill } = platform;
  const { modelRegistry, hasUI, ui } = front.ctx;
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
  const mount: Mount = async (spec, link, signal) => {
    if (!isolates(spec.role, "process")) return local.mount(spec, link, signal);
    const { inOwnProcess } = await import("../process/mount.ts");
    return inOwnProcess(inheritance, front.pi.events)(spec, link, signal);
  };
  let loaded: Promise<Worktrees> | undefined;
  const load = (): Promise<Worktrees> => {
    loaded ??= import("../worktree/worktrees.ts").then(({ gitWorktrees }) => gitWorktrees(agentDir));
    return loaded;
  };
  const worktrees: Worktrees = {
    open: async (agent, signal) => (await load()).open(agent, signal),
    survey: async (branches) => (await load()).survey(branches),
  };
  return startEngine(front, { ...platform, pid: process.pid, isAlive, mount, worktrees, warm: local.warm });
}
