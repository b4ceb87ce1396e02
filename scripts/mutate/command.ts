import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** Runs a dev dependency's program in the copy, with a mutant on or none. Going over the `limit` in ms is a failure. */
export async function runCommand(copy, [program, ...args], { mutant, limit = 600_000 } = {}) {
  const start = Date.now();
  const child = spawn(process.execPath, [join(copy, "node_modules/.bin", program), ...args], {
    cwd: copy,
    env: { ...process.env, __STRYKER_ACTIVE_MUTANT__: mutant?.id },
    stdio: ["ignore", "pipe", "pipe"],
    // In a group of its own, so that what it starts can be ended with it.
    detached: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-8000);
    });
  const end = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // Nothing was left of it.
    }
  };
  const timer = setTimeout(end, limit);
  process.prependListener("exit", end);
  const [code] = await once(child, "exit");
  clearTimeout(timer);
  process.off("exit", end);
  end();
  return { failed: code !== 0, output, ms: Date.now() - start };
}
