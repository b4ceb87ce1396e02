import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { RpcPi } from "./pi-process.ts";
import { PI_CLI, REPOSITORY } from "./sandbox.ts";

/** The process that the last scenario left, and the options that Node was started with. */
let spare;

function launch({ env, cwd }, args) {
  const isFit = spare?.child.connected && spare.options === env.NODE_OPTIONS;
  const child = isFit
    ? spare.child
    : spawn(process.execPath, [join(REPOSITORY, "test/fixtures/reused-pi.js"), PI_CLI], {
        cwd,
        env,
        stdio: ["pipe", "pipe", "pipe", "ipc"],
      });
  if (isFit) spare = undefined;
  child.send({ args, env, cwd });
  return child;
}

/** Pi in RPC mode, in a process that an earlier scenario may have used. A kill or a quit really ends the process. */
export class ReusedPi extends RpcPi {
  #options;

  constructor(sandbox, args) {
    super(sandbox, args, launch);
    this.#options = sandbox.env.NODE_OPTIONS;
  }

  /** Quits Pi, and leaves its process to the next scenario if that is safe. */
  async finish() {
    const { child } = this;
    child.send("finish");
    await Promise.race([once(child, "message"), this.exited]);
    if (this.exit) return this.exit;
    await endSpare();
    spare = { child, options: this.#options };
    return this.release();
  }
}

export async function endSpare() {
  const child = spare?.child;
  spare = undefined;
  if (child?.kill("SIGKILL")) await once(child, "exit");
}
