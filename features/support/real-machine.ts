import assert from "node:assert/strict";
import fs from "node:fs";
import { Screen } from "../../test/fakes/ui.ts";
import { Barrier } from "../../test/support/barrier.ts";
import { eventually } from "../../test/support/eventually.ts";
import { PiProcess, RpcPi } from "../../test/support/pi-process.ts";
import { ReusedPi } from "../../test/support/reused-pi.ts";
import { REPOSITORY, Sandbox } from "../../test/support/sandbox.ts";
import { serveModel } from "../../test/support/server.ts";
import { faultsOf } from "../../test/support/wire/faults.ts";

/**
 * The extension in the real Pi CLI. A scenario's `/work` and `/home` lie in a temporary folder, and `/home/package`
 * is this checkout.
 */
export class RealMachine {
  fs = fs;
  windows = [];

  static async create(model, pauses, { settings, patienceMs, reusesPi }) {
    const machine = new RealMachine();
    machine.model = model;
    machine.server = await serveModel(model, pauses);
    machine.sandbox = new Sandbox(machine.server.url);
    machine.agentDir = machine.sandbox.agentDir;
    machine.settings = settings;
    machine.reusesPi = reusesPi;
    machine.eventually = (check) => eventually(check, patienceMs);
    const barrier = new Barrier(machine.sandbox);
    machine.settle = () => barrier.wait();
    machine.clock = { advance: (ms) => barrier.skip(ms) };
    fs.symlinkSync(REPOSITORY, machine.actual("/home/package"));
    return machine;
  }

  actual = (text) => text.replace(/(?<![\w.~}-])\/(work|home)\//g, `${this.sandbox.root}/$1/`);
  shown = (text) => text.replaceAll(this.sandbox.root, "");

  get detached() {
    return this.sandbox.detached().map((pid) => ({ kill: (signal = "SIGKILL") => process.kill(pid, signal) }));
  }

  /** Installs a copy of this package with the next version number. Its path is fixed, for Pi's cache of compiled code. */
  update() {
    const copy = `${REPOSITORY}/node_modules/.cache/pi-tmp/update`;
    for (const part of ["package.json", "index.ts", "src", "agents", "skills"])
      fs.cpSync(`${REPOSITORY}/${part}`, `${copy}/${part}`, { recursive: true });
    const file = `${copy}/src/machine/system.ts`;
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("TREE_VERSION = ", "TREE_VERSION = 1 + "));
    this.sandbox.merge("settings.json", { packages: [copy] });
  }

  offer(models) {
    this.sandbox.changeModels((usual) =>
      models.map((model) => ({ ...usual.find(({ id }) => id === model.id), ...model })),
    );
  }

  speak(api) {
    this.sandbox.speak(api);
    this.model.signsThinking = true;
  }

  async open({ args, session, kind: Kind = RpcWindow }) {
    if (this.cwd) this.sandbox.cwd = this.actual(this.cwd);
    if (this.settings) this.sandbox.merge("subagents/setting.json", this.settings);
    const resumed = session ? ["--session", session.sessionFile] : [];
    const window = new Kind(this.sandbox, [...args.map(this.actual), ...resumed], this.reusesPi);
    this.windows.push(window);
    await window.ready?.();
    return window;
  }

  /** `tags` are those of the scenario. */
  async close(tags) {
    try {
      for (const window of this.windows) if (!window.ended) await window.finish();
    } finally {
      await Promise.all(this.windows.map((window) => window.kill()));
      for (const detached of this.detached) detached.kill("SIGTERM");
      this.server.close();
      // A child's process outlives a killed root by a moment, in which it may still write.
      await eventually(() => assert.deepEqual(this.sandbox.occupants(), [], "a process outlived Pi"));
      this.sandbox.remove();
    }
    const faults = faultsOf(this.model.requests, tags);
    if (faults.length > 0) assert.fail(`A provider would refuse a request, or miss its cache.\n${faults.join("\n")}`);
  }
}

class RpcWindow {
  screen = new Screen();

  constructor(sandbox, args, reusesPi) {
    this.pi = reusesPi && !sandbox.pi ? new ReusedPi(sandbox, args) : new RpcPi(sandbox, args);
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

  get output() {
    return this.pi.stdout + this.pi.stderr;
  }

  reload() {
    return this.prompt("/reload");
  }

  goBackTo(entryId) {
    return this.prompt(`/probe-tree ${entryId}`);
  }

  async switchTo(session) {
    await (session
      ? this.pi.send("switch_session", { sessionPath: session.sessionFile })
      : this.pi.send("new_session"));
    await this.ready();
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

  async quit(exit = this.pi.quit()) {
    assert.deepEqual(await exit, { code: 0, signal: null }, this.pi.stderr);
    this.ended = true;
  }

  /** Every scenario ends the same way: Pi is still alive, saw no error of ours, and quits cleanly. EISDIR is a step's doing. */
  async finish() {
    await this.quit(this.pi.finish?.());
    assert.deepEqual(
      this.pi.events.filter(({ type, error }) => type === "extension_error" && !error.startsWith("EISDIR")),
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
    const resumed = args.includes("--session");
    const sessionFile = resumed ? args.at(-1) : `${sandbox.home}/headless.jsonl`;
    this.session = { sessionFile };
    this.pi = new PiProcess(sandbox, resumed ? args : ["--session", sessionFile, ...args]);
    this.pi.child.stdin.end();
  }

  get output() {
    return this.pi.stdout + this.pi.stderr;
  }

  kill = () => this.pi.kill();
}
