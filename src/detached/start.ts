/** Starts a detached Pi. Its orders go over a pipe, so no key reaches a file, a command line or an environment. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Writable } from "node:stream";
import type { EventBus } from "@earendil-works/pi-coding-agent";
import { type Additions, announceLaunch, piArguments } from "../process/launch.ts";
import { CHANNEL_FD, type PortableInheritance, portable } from "../process/protocol.ts";
import type { Inheritance } from "../session/inheritance.ts";
import type { Orders } from "./orders.ts";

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
  const args = [...piArguments(new URL("entry.ts", import.meta.url)), trust, "-p", `/${COMMAND}`];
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
