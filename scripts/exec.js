import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = resolve(fileURLToPath(new URL("..", import.meta.url)));

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Ends the task without a stack trace. */
export class Failure extends Error {
  constructor(message, status = 1) {
    super(message);
    this.status = status;
  }
}

/** Runs a program to its end, and fails the task if it fails. An `env` value of undefined unsets the variable. */
export async function exec(program, args = [], { cwd = ROOT, env, stdio = "inherit" } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio });
  // Outliving the child lets it clean up before the shell's prompt comes back.
  let stopped;
  const forward = (signal) => {
    stopped = signal;
    child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  try {
    const [code, killed] = await once(child, "exit").catch((error) => {
      throw new Failure(`Could not run ${program}: ${error.message}`);
    });
    const signal = killed ?? stopped;
    if (signal || code) throw new Failure("", signal ? 128 + constants.signals[signal] : code);
  } finally {
    for (const signal of SIGNALS) process.off(signal, forward);
  }
}
