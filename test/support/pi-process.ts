import { spawn } from "node:child_process";
import { once } from "node:events";
import { PI_CLI } from "./sandbox.ts";

/** Pi runs on this Node, unless the sandbox has been given a `pi` of its own. */
export const commandOf = (sandbox) => sandbox.pi ?? [process.execPath, PI_CLI];

/** The real Pi CLI in a sandbox. */
export class PiProcess {
  stdout = "";
  stderr = "";
  /** `{ code, signal }` once it has ended. */
  exit;

  constructor(sandbox, args) {
    const [program, ...first] = commandOf(sandbox);
    this.child = spawn(program, [...first, ...args], { cwd: sandbox.cwd, env: sandbox.env });
    sandbox.started.add(String(this.child.pid));
    this.child.on("exit", () => sandbox.started.delete(String(this.child.pid)));
    this.child.stdin.on("error", () => {});
    this.child.stdout.setEncoding("utf8").on("data", (chunk) => this.read(chunk));
    this.child.stderr.setEncoding("utf8").on("data", (chunk) => {
      this.stderr += chunk;
    });
    this.exited = once(this.child, "close").then(([code, signal]) => {
      this.exit = { code, signal };
      return this.exit;
    });
  }

  read(chunk) {
    this.stdout += chunk;
  }

  kill(signal = "SIGKILL") {
    this.child.kill(signal);
    return this.exited;
  }
}

/** Pi in RPC mode. Its own `RpcClient` can neither answer a dialog nor say that Pi has ended. */
export class RpcPi extends PiProcess {
  events = [];
  onEvent = (_event) => {};
  #replies = new Map();
  #count = 0;

  constructor(sandbox, args = []) {
    super(sandbox, ["--mode", "rpc", ...args]);
  }

  read(chunk) {
    const lines = (this.stdout + chunk).split("\n");
    this.stdout = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.type === "response") this.#replies.get(event.id)?.(event);
      else this.events.push(event);
      this.onEvent(event);
    }
  }

  write(message) {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** Sends a command, and resolves to the data of its response. */
  async send(type, fields = {}) {
    const id = `command-${++this.#count}`;
    const reply = new Promise((resolve) => this.#replies.set(id, resolve));
    this.write({ id, type, ...fields });
    const response = await Promise.race([reply, this.exited.then(() => ({ error: `Pi ended: ${this.stderr}` }))]);
    this.#replies.delete(id);
    if (!response.success) throw new Error(`${type}: ${response.error}`);
    return response.data;
  }

  quit() {
    this.child.stdin.end();
    return this.exited;
  }
}
