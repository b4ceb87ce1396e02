import { spawn } from "node:child_process";
import { PI_CLI } from "./sandbox.ts";

/** Pi runs on this Node, unless the sandbox has been given a `pi` of its own. */
export const commandOf = (sandbox) => sandbox.pi ?? [process.execPath, PI_CLI];

function launchAnew(sandbox, args) {
  const [program, ...first] = commandOf(sandbox);
  return spawn(program, [...first, ...args], { cwd: sandbox.cwd, env: sandbox.env });
}

/** The real Pi CLI in a sandbox. */
export class PiProcess {
  stdout = "";
  stderr = "";
  /** `{ code, signal }` once it has ended. */
  exit;
  /** For a process that outlives its Pi: stops listening to it, and counts Pi as having quit. */
  release;

  constructor(sandbox, args, launch = launchAnew) {
    const child = launch(sandbox, args);
    const { promise, resolve, reject } = Promise.withResolvers();
    this.child = child;
    this.exited = promise;
    const forget = () => sandbox.started.delete(String(child.pid));
    const ended = (code, signal) => {
      this.exit = { code, signal };
      resolve(this.exit);
    };
    sandbox.started.add(String(child.pid));
    const listeners = [
      [child, "error", reject],
      [child, "exit", forget],
      [child, "close", ended],
      [child.stdin, "error", () => {}],
      [child.stdout.setEncoding("utf8"), "data", (chunk) => this.read(chunk)],
      [child.stderr.setEncoding("utf8"), "data", (chunk) => (this.stderr += chunk)],
    ];
    for (const [emitter, name, listener] of listeners) emitter.on(name, listener);
    this.release = () => {
      for (const [emitter, name, listener] of listeners) emitter.off(name, listener);
      forget();
      ended(0, null);
      return this.exit;
    };
  }

  read(chunk) {
    this.stdout += chunk;
  }

  kill(signal = "SIGKILL") {
    if (!this.exit) this.child.kill(signal);
    return this.exited;
  }
}

/** Pi in RPC mode. Its own `RpcClient` can neither answer a dialog nor say that Pi has ended. */
export class RpcPi extends PiProcess {
  events = [];
  onEvent = (_event) => {};
  #replies = new Map();
  #count = 0;

  constructor(sandbox, args = [], launch = launchAnew) {
    super(sandbox, ["--mode", "rpc", ...args], launch);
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
