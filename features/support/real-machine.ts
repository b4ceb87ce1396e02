import assert from "node:assert/strict";
import fs from "node:fs";
import { Screen } from "../../test/fakes/ui.ts";
import { eventually } from "../../test/support/eventually.ts";
import { PiProcess, RpcPi } from "../../test/support/pi-process.ts";
import { Sandbox } from "../../test/support/sandbox.ts";
import { serveModel } from "../../test/support/server.ts";

/** The extension in the real Pi CLI. A scenario's `/work` and `/home` lie in a temporary folder. */
export class RealMachine {
  fs = fs;
  windows = [];
  eventually = eventually;

  static async create(model, pauses, settings) {
    const machine = new RealMachine();
    machine.server = await serveModel(model, pauses);
    machine.sandbox = new Sandbox(machine.server.url);
    machine.agentDir = machine.sandbox.agentDir;
    machine.settings = settings;
    return machine;
  }

  actual = (text) => text.replace(/(?<![\w.~}-])\/(work|home)\//g, `${this.sandbox.root}/$1/`);
  shown = (text) => text.replaceAll(this.sandbox.root, "");

  /** Lets each Pi get through what it has been sent. */
  async settle() {
    for (const window of this.windows) if (!window.ended && !window.stalled) await window.isIdle?.();
  }

  async open({ args, session, kind: Kind = RpcWindow }) {
    if (this.cwd) this.sandbox.cwd = this.actual(this.cwd);
    if (this.settings) this.sandbox.merge("subagents/setting.json", this.settings);
    const window = new Kind(this.sandbox, [
      ...args.map(this.actual),
      ...(session ? ["--session", session.sessionFile] : []),
    ]);
    this.windows.push(window);
    await window.ready?.();
    return window;
  }

  async close() {
    try {
      for (const window of this.windows) if (!window.ended) await window.finish();
    } finally {
      await Promise.all(this.windows.map((window) => window.kill()));
      this.server.close();
      // A child's process outlives a killed root by a moment, in which it may still write.
      await eventually(() => assert.deepEqual(this.sandbox.occupants(), [], "a process outlived Pi"));
      this.sandbox.remove();
    }
  }
}

class RpcWindow {
  screen = new Screen();

  constructor(sandbox, args) {
    this.pi = new RpcPi(sandbox, args);
    this.pi.onEvent = (event) => event.type === "extension_ui_request" && this.#draw(event);
  }

  async #draw(event) {
    const { id, method } = event;
    if (method === "notify") this.screen.notices.push(event.message);
    if (method === "setStatus") this.screen.setStatus(event.statusKey, event.statusText);
    if (method === "setWidget") this.screen.widget = event.widgetLines ?? [];
    if (!["confirm", "select", "input"].includes(method)) return;
    const value = await this.screen.show(event);
    const answer = value === undefined ? { cancelled: true } : method === "confirm" ? { confirmed: value } : { value };
    this.pi.write({ type: "extension_ui_response", id, ...answer });
  }

  async ready() {
    const { sessionId, sessionFile } = await this.pi.send("get_state");
    this.session = { sessionId, sessionFile };
  }

  prompt = (message) => this.pi.send("prompt", { message, streamingBehavior: "steer" });

  async escape() {
    await this.pi.send("clear_queue");
    await this.pi.send("abort");
  }

  async isIdle() {
    const { isStreaming, isCompacting } = await this.pi.send("get_state");
    return !isStreaming && !isCompacting;
  }

  async use(modelId, level) {
    await this.pi.send("set_model", { provider: "scripted", modelId });
    await this.pi.send("set_thinking_level", { level });
  }

  async quit() {
    assert.deepEqual(await this.pi.quit(), { code: 0, signal: null }, this.pi.stderr);
    this.ended = true;
  }

  /** Every scenario ends the same way: Pi is still alive, saw no error of ours, and quits cleanly. */
  async finish() {
    await this.quit();
    assert.deepEqual(
      this.pi.events.filter(({ type }) => type === "extension_error"),
      [],
    );
  }

  kill() {
    this.ended = true;
    return this.pi.kill();
  }
}

/** `pi -p` or `--mode json`. */
export class HeadlessWindow {
  ended = true;

  constructor(sandbox, args) {
    const sessionFile = `${sandbox.home}/headless.jsonl`;
    this.session = { sessionFile };
    this.pi = new PiProcess(sandbox, ["--session", sessionFile, ...args]);
    this.pi.child.stdin.end();
  }

  kill = () => this.pi.kill();
}
