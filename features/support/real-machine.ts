import assert from "node:assert/strict";
import fs from "node:fs";
import { Screen } from "../../test/fakes/ui.ts";
import { Barrier, SHORT_TIMER_MS } from "../../test/support/barrier.ts";
import { eventually } from "../../test/support/eventually.ts";
import { PiProcess, RpcPi } from "../../test/support/pi-process.ts";
import { REPOSITORY, Sandbox } from "../../test/support/sandbox.ts";
import { serveModel } from "../../test/support/server.ts";

/** Longer than any deadline of the product's. It only turns a hang into a failure. */
const PATIENCE_MS = 45_000;

/**
 * The extension in the real Pi CLI. A scenario's `/work` and `/home` lie in a temporary folder, and `/home/package`
 * is this checkout.
 */
export class RealMachine {
  fs = fs;
  windows = [];
  /** Its time cannot be moved, but the barrier waits for short timers. */
  clock = { advance: (ms) => assert(ms <= SHORT_TIMER_MS, "so much time can pass only on the fakes") };

  static async create(model, pauses, { settings, patienceMs = PATIENCE_MS }) {
    const machine = new RealMachine();
    machine.server = await serveModel(model, pauses);
    machine.sandbox = new Sandbox(machine.server.url);
    machine.agentDir = machine.sandbox.agentDir;
    machine.settings = settings;
    machine.eventually = (check) => eventually(check, patienceMs);
    const barrier = new Barrier(machine.sandbox);
    machine.settle = () => barrier.wait();
    fs.symlinkSync(REPOSITORY, machine.actual("/home/package"));
    return machine;
  }

  actual = (text) => text.replace(/(?<![\w.~}-])\/(work|home)\//g, `${this.sandbox.root}/$1/`);
  shown = (text) => text.replaceAll(this.sandbox.root, "");

  offer(models) {
    this.sandbox.changeModels((usual) =>
      models.map((model) => ({ ...usual.find(({ id }) => id === model.id), ...model })),
    );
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

  /** `/reload` belongs to the TUI. Here the probe extension does it. */
  prompt(text) {
    return this.pi.send("prompt", { message: text === "/reload" ? "/probe-reload" : text, streamingBehavior: "steer" });
  }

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

  compact() {
    this.pi.write({ type: "compact" });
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
