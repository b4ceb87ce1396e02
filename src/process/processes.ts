/** The processes that we start: their environment, keeping track of them, and ending them. */
import { ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { StringDecoder } from "node:string_decoder";
import {
  createLocalBashOperations,
  getAgentDir,
  getShellConfig,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { joined } from "../shared/figures.ts";
import { inert } from "../shared/text.ts";
import type { RunCommand } from "../tree/ports.ts";
import { environmentChanges, withoutGitRedirects } from "./environment.ts";

/** Kills each process and its descendants. Uses only globals, because the watchdog runs a copy of its source. */
export function killGroups(pids: number[]): void {
  for (const pid of pids) {
    // Windows has no process groups. There taskkill finds the descendants, as long as their ancestor still lives.
    if (process.platform === "win32") {
      const taskkill = `${process.env.SystemRoot ?? "C:\\Windows"}\\System32\\taskkill.exe`;
      const { spawnSync } = process.getBuiltinModule("node:child_process");
      spawnSync(taskkill, ["/F", "/T", "/PID", String(pid)], { stdio: "ignore", windowsHide: true, timeout: 5_000 });
    }
    // Not every process leads a group.
    for (const target of [-pid, pid]) {
      try {
        process.kill(target, "SIGKILL");
      } catch {}
    }
  }
}

/**
 * Calls `onChange` with the processes that this one starts and that still run. Pi gives each command a process
 * group of its own, so killing our group would miss them.
 *
 * Bun announces no process on `diagnostics_channel`, so this wraps the method that starts one on either runtime. Call
 * it only in a process that we started, never in the user's Pi.
 */
export function trackProcesses(
  onChange: (pids: number[]) => void,
  except: (started: ChildProcess) => boolean = () => false,
): void {
  const running = new Set<number>();
  const original: unknown = Reflect.get(ChildProcess.prototype, "spawn");
  if (typeof original !== "function") return;
  Object.assign(ChildProcess.prototype, {
    spawn(this: ChildProcess, ...args: unknown[]): unknown {
      const result: unknown = original.apply(this, args);
      const { pid } = this;
      if (pid === undefined || except(this)) return result;
      running.add(pid);
      this.once("exit", () => running.delete(pid) && onChange([...running]));
      onChange([...running]);
      return result;
    },
  });
}

const MAX_SHOWN = 8_000;
const MAX_REPORTED = 4_000;

/** Runs a shell command of the user's own, `worktree_setup` or `verify`, as Pi runs a model's. */
export const runCommand: RunCommand = async ({
  command,
  cwd,
  target,
  worktree,
  timeoutMs,
  timeoutKey,
  signal,
  show,
}) => {
  const settings = SettingsManager.create(target.cwd, getAgentDir(), { projectTrusted: target.trusted });
  const script = joined([settings.getShellCommandPrefix(), command], "\n");
  const decoder = new StringDecoder();
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  let output = "";
  const onData = (data: Buffer): void => {
    output = (output + decoder.write(data)).slice(-MAX_SHOWN);
    show(output);
  };
  const env = {
    ...withoutGitRedirects(process.env),
    ...(worktree && environmentChanges(worktree)),
    GIT_TERMINAL_PROMPT: "0",
  };
  show("");
  const cause = await createLocalBashOperations({ shellPath: settings.getShellPath() })
    .exec(script, cwd, { onData, env, signal: AbortSignal.any([signal, timeout.signal]) })
    .then(
      ({ exitCode }) => (exitCode === 0 ? undefined : `ended with status ${exitCode}`),
      (error: unknown) =>
        timeout.signal.aborted ? `took over ${timeoutMs} ms (${timeoutKey})` : `failed: ${messageOf(error)}`,
    );
  clearTimeout(timer);
  signal.throwIfAborted();
  return cause === undefined ? undefined : { cause, output: inert(output.slice(-MAX_REPORTED)).trim() };
};

const NOTIFY_MS = 10_000;

/**
 * Runs `notify_command`, in the user's home so that a relative path cannot name a project's file. Resolves to how it
 * failed, if it did. Pi's own way to run a command gives it no input.
 */
export async function runNotifyCommand(command: string, input: string): Promise<string | undefined> {
  const settings = SettingsManager.create(homedir(), getAgentDir(), { projectTrusted: false });
  const { shell, args } = getShellConfig(settings.getShellPath());
  const child = spawn(shell, [...args, command], {
    cwd: homedir(),
    stdio: ["pipe", "ignore", "ignore"],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    if (child.pid) killGroups([child.pid]);
  }, NOTIFY_MS);
  child.stdin.on("error", () => {}).end(input);
  const [status] = await once(child, "exit").finally(() => clearTimeout(timer));
  if (isLate) return `took over ${NOTIFY_MS / 1000} s, and was ended`;
  return status === 0 ? undefined : `ended with status ${status}`;
}
