import { fork } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Failure } from "../exec.js";

/** One worker process, which is started again after a mutant has hung it or crashed it. */
export class WorkerHandle {
  #child;

  constructor(copy, kind) {
    Object.assign(this, { copy, kind });
    process.prependListener("exit", () => this.stop());
  }

  stop() {
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }

  #reply(limit) {
    const child = this.#child;
    return new Promise((resolve) => {
      const settle = (reply) => {
        clearTimeout(timer);
        child.off("message", settle).off("exit", crashed);
        if (reply.dead) this.stop();
        resolve(reply);
      };
      const crashed = () => settle({ failure: "a crash", dead: true });
      const timer = setTimeout(settle, limit, { failure: "a hang", dead: true });
      child.on("message", settle).on("exit", crashed);
    });
  }

  async #start() {
    this.#child = fork(join(this.copy, "scripts/mutate/worker.ts"), [this.kind], {
      cwd: this.copy,
      execArgv: ["--no-warnings", "--max-old-space-size=1024", "--max-semi-space-size=64"],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    const errors = text(this.#child.stderr);
    if ((await this.#reply(120_000)).dead) throw new Failure(`The tests do not load:\n${await errors}`);
  }

  async ask(request, limit) {
    if (!this.#child?.connected) await this.#start();
    this.#child.send(request);
    return this.#reply(limit);
  }
}
