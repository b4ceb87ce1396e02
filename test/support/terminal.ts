import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { commandOf } from "./pi-process.ts";

let count = 0;

/** The real Pi's TUI, in a tmux server of its own. */
export class Terminal {
  constructor(sandbox, args, { columns = 80, rows = 24, command = commandOf(sandbox) } = {}) {
    this.sandbox = sandbox;
    this.socket = join(sandbox.root, `tmux-${++count}`);
    const config = join(sandbox.root, "tmux.conf");
    sandbox.write(
      config,
      "set -g extended-keys on\nset -g status off\nset -g remain-on-exit on\nset -s escape-time 0\n",
    );
    const size = ["-x", String(columns), "-y", String(rows)];
    this.tmux("-f", config, "new-session", "-d", ...size, "-c", sandbox.cwd, ...command, ...args);
    this.pid = Number(this.tmux("display", "-p", "#{pane_pid}"));
  }

  tmux(...args) {
    return execFileSync("tmux", ["-u", "-S", this.socket, ...args], {
      cwd: this.sandbox.root,
      env: this.sandbox.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  capture = (...flags) => this.tmux("capture-pane", "-p", ...flags);
  type = (text) => this.tmux("send-keys", "-l", "--", text);
  press = (...keys) => this.tmux("send-keys", ...keys);
  resize = (columns, rows) => this.tmux("resize-window", "-x", String(columns), "-y", String(rows));

  get running() {
    return this.tmux("display", "-p", "#{pane_dead}").trim() === "0";
  }

  hangUp() {
    this.closed = true;
    this.tmux("kill-server");
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    if (this.running) process.kill(this.pid, "SIGKILL");
    this.tmux("kill-server");
  }
}
