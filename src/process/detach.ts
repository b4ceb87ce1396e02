/** Starts a detached Pi. Its orders go over a pipe, so no key reaches a file, a command line or an environment. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Writable } from "node:stream";
import type { EventBus } from "@earendil-works/pi-coding-agent";
import type { Inheritance } from "../child/inheritance.ts";
import type { Identity } from "../model/agent.ts";
import type { Origin } from "../settings/config.ts";
import type { Absence } from "../store/away.ts";
import type { Refusing } from "../tree/pacing.ts";
import {
  type Additions,
  announceLaunch,
  CHANNEL_FD,
  type PortableInheritance,
  piArguments,
  portable,
} from "./protocol.ts";

export const COMMAND = "subagents-detached";

/** All that a detached Pi is sent. */
export interface Briefing {
  orders: Orders;
  inheritance: PortableInheritance;
  /** The root's `--approve` or `--no-approve`. */
  trustOverride?: boolean;
  /** The root's extensions will not be there when a child needs a process, so they are asked now. */
  launch: Additions | { error: string };
}

function launchAnswer(events: Pick<EventBus, "emit">): Briefing["launch"] {
  try {
    return announceLaunch(events);
  } catch {
    return { error: "refused" };
  }
}

/** Resolves to its process id. */
export async function startDetached(
  orders: Orders,
  inheritance: Inheritance,
  events: Pick<EventBus, "emit">,
  trustOverride: boolean | undefined,
): Promise<number> {
  const briefing: Briefing = {
    orders,
    inheritance: await portable(inheritance),
    trustOverride,
    launch: launchAnswer(events),
  };
  // Pi takes its proxy and its HTTP timeout from the settings, a trusted project's included.
  const trust = orders.origin.isTrusted ? "--approve" : "--no-approve";
  const args = [...piArguments(new URL("../lifetime/detached-entry.ts", import.meta.url)), trust, "-p", `/${COMMAND}`];
  const child = spawn(process.execPath, args, {
    cwd: orders.origin.cwd,
    env: { ...process.env, PI_CODING_AGENT_DIR: inheritance.agentDir },
    stdio: ["ignore", "ignore", "ignore", "pipe"],
    detached: true,
    windowsHide: true,
  });
  await once(child, "spawn");
  const pipe = child.stdio[CHANNEL_FD];
  if (!(pipe instanceof Writable) || child.pid === undefined) throw new Error("the system has no room for a process");
  await once(pipe.end(JSON.stringify(briefing)), "finish");
  pipe.destroy();
  child.unref();
  return child.pid;
}

/** What a detached Pi is to do. `version` and `absence.log` must stay as they are in every version. */
export interface Orders {
  version: number;
  root: Identity;
  label: string;
  origin: Origin;
  absence: Absence;
  timeoutMs: number;
  usageLimits: Refusing[];
}
