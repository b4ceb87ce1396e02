/** The real sessions and processes behind the engine. */
import fs from "node:fs";
import { resolve } from "node:path";
import type { Args } from "@earendil-works/pi-coding-agent";
import { providersOf } from "../session/models.ts";
import { inProcess } from "../session/mount.ts";
import { hasCode } from "../store/paths.ts";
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
  const { mount, warm } = inProcess({
    agentDir,
    commandLine,
    skill,
    themes,
    providers: () => providersOf(modelRegistry),
  });
  return startEngine(front, { ...platform, pid: process.pid, isAlive, mount, warm });
}
