import { startRoot } from "../../src/host/root.ts";
import { AGENT_DIR, BUILTIN_ROLES, diskError, HOME, viewOf } from "./disk.ts";
import { FakePi } from "./pi.ts";
import { FakeSdk } from "./sdk.ts";
import { Screen } from "./ui.ts";
import { fakeWorktrees } from "./worktrees.ts";

/** One Pi with the extension, on the fakes. `machine.beforeDisk` may hold up or fail each operation of its store. */
export class FakeWindow {
  screen = new Screen();
  dead = false;
  #system;

  constructor(machine, session, args) {
    const { fs: disk, model, pauses, clock, windows } = machine;
    this.session = session;
    // A killed process touches the disk no more.
    const guard = (target) =>
      new Proxy(target, { get: (_, key) => (this.dead && /^(append|rm)/.test(key) ? () => {} : target[key]) });
    const before = async (operation, path, content) => {
      await machine.beforeDisk(operation, path, content);
      if (this.dead) throw diskError("EIO");
    };
    const trustFile = `${AGENT_DIR}/trust.json`;
    const saved = () => (disk.existsSync(trustFile) ? JSON.parse(disk.readFileSync(trustFile, "utf8")) : {});
    const trustPolicy = {
      hasPiResources: (directory) => disk.existsSync(`${directory}/.pi/extensions`),
      decided: (directory) => (args.includes("--approve") ? true : saved()[directory]),
      remember: (directory) => disk.writeFileSync(trustFile, JSON.stringify({ ...saved(), [directory]: true })),
    };
    const flags = { "subagents-toolset": args.find((_, at) => args[at - 1] === "--subagents-toolset") };
    this.pi = new FakePi({
      disk: guard(disk),
      model,
      screen: this.screen,
      session,
      cwd: machine.cwd ?? "/work/app",
      mode: machine.mode,
      flags,
    });
    this.sdk = new FakeSdk({ disk: guard(disk), model, pauses, themes: this.pi.ctx.ui });
    machine.watch?.(this);
    const fs = guard(viewOf(disk, before, machine.reads, (operation) => machine.refusalOf?.(operation)));
    const isAlive = (pid) => !windows[pid]?.dead;
    const process = { pid: windows.length, isAlive, ownLocks: new Map() };
    const backend = { ...process, mount: this.sdk.mount, worktrees: fakeWorktrees(disk, pauses), warm: async () => {} };
    const files = { fs, home: HOME, agentDir: AGENT_DIR, builtinRoles: BUILTIN_ROLES };
    this.#system = { ...files, clock, trustPolicy, loadBackend: async () => this.#loading(backend) };
    this.#start();
  }

  #start() {
    this.root = startRoot(this.pi.api, this.pi.ctx, false, this.#system);
  }

  /** Keeps the Attachment at hand for the steps that play its window, without loading it any sooner. */
  #loading(backend) {
    queueMicrotask(async () => {
      this.attachment = await this.root.attachment();
    });
    return backend;
  }

  /** As `/reload`: a new life of the extension, in the same process and conversation. */
  async #reload() {
    await this.root.close();
    this.pi.tools.clear();
    this.#start();
  }

  prompt = (text) => (text === "/reload" ? void this.#reload() : this.pi.prompt(text));
  escape = () => this.pi.escape();
  compact = () => this.pi.compact();
  isIdle = () => this.pi.ctx.isIdle();

  use(id, thinking) {
    this.pi.facts = { model: { provider: "scripted", id }, thinking };
  }

  async quit() {
    await this.pi.abort();
    await this.root.close();
    this.ended = true;
  }

  kill() {
    this.dead = true;
    void this.quit();
  }
}
