/** The only extension of a detached Pi. That Pi runs one command, and exits when the command returns. */
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { backendFor } from "../machine/backend.ts";
import { realSystem } from "../machine/system.ts";
import { type Briefing, COMMAND } from "../process/detach.ts";
import { trackProcesses } from "../process/processes.ts";
import { CHANNEL_FD, inheritanceFrom, PLACEHOLDER, registerPlaceholder } from "../process/protocol.ts";
import { runDetached } from "./detached.ts";

/** Reads lists of process ids until its input ends, and then kills those of the last list, each with its group. */
const CLEAN_UP = 'while read -r line; do pids=$line; done; for pid in $pids; do kill -9 "-$pid" "$pid"; done';

/** Starts a shell that outlives this process and kills its agents' commands, which would otherwise run on unseen. */
function killCommandsAtDeath(): void {
  if (process.platform === "win32") return;
  const shell = spawn("/bin/sh", ["-c", CLEAN_UP], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  shell.on("error", () => {}).unref();
  shell.stdin.on("error", () => {});
  // Leave out children's own Pi processes: each notices our death, and must live to kill its own commands.
  trackProcesses(
    (pids) => shell.stdin.write(`${pids.join(" ")}\n`),
    ({ spawnargs }) => spawnargs.includes(PLACEHOLDER),
  );
}

export default function detached(pi: ExtensionAPI): void {
  const quit = new AbortController();
  let running: Promise<void> | undefined;
  registerPlaceholder(pi);
  pi.registerCommand(COMMAND, {
    handler(_args, { ui }) {
      const { orders, inheritance, trustOverride, launch }: Briefing = JSON.parse(readFileSync(CHANNEL_FD, "utf8"));
      const events = { emit: (_channel: string, asked: unknown): void => void Object.assign(asked ?? {}, launch) };
      const backend = backendFor(inheritanceFrom(inheritance, ui), events, trustOverride);
      killCommandsAtDeath();
      running = runDetached(orders, realSystem({ projectTrustOverride: trustOverride }), backend, quit.signal);
      return running;
    },
  });
  pi.on("session_shutdown", () => {
    quit.abort();
    return running;
  });
}
