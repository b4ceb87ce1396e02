import { startRoot } from "../../src/root/start.ts";
import { FakePi } from "./pi.ts";
import { FakeProcess } from "./process.ts";
import { Screen } from "./ui.ts";

/** One Pi with the extension, on the fakes. Between two lives of the extension it waits at the pause "reloading". */
export class FakeWindow extends FakeProcess {
  /** The next life of the extension is one that cannot adopt this one's trees. */
  isUpdated = false;
  #flags;

  constructor(machine, session, args) {
    const screen = new Screen();
    super(machine, args, screen.context());
    this.screen = screen;
    this.#flags = { "subagents-toolset": args.find((_, at) => args[at - 1] === "--subagents-toolset") };
    this.system.loadBackend = async () => {
      machine.madeReady?.push("the code");
      return this.#loading();
    };
    this.#open(session);
    this.#start({ reason: "startup" });
  }

  #open(session) {
    const { disk, model, screen, machine } = this;
    const { cwd = "/work/app", mode } = machine;
    this.session = session;
    this.pi = new FakePi({ disk, model, screen, session, cwd, mode, flags: this.#flags });
    this.pi.ctx.shutdown = () => void this.quit();
    machine.watchRoot?.(this);
  }

  #start(event) {
    const { pi, system } = this;
    if (this.isUpdated) for (const tree of system.lasting.trees) tree.version--;
    this.attachment = undefined;
    this.root = startRoot(pi.api, pi.ctx, event, system);
    return this.root.ready.then(() => pi.emit("resources_discover"));
  }

  /** Keeps the Attachment at hand for the steps that play its window, without loading it any sooner. */
  #loading() {
    queueMicrotask(async () => {
      this.attachment = await this.root.attachment();
    });
    return this.backend;
  }

  /** As `/reload`: a new life of the extension, in the same process and conversation. */
  async reload() {
    await this.root.close("reload");
    await this.pauses.reach("reloading");
    this.pi.tools.clear();
    await this.#start({ reason: "reload" });
  }

  /** As `/new` or `/resume`. */
  async switchTo(session) {
    if ((await this.pi.emit("session_before_switch")).cancel) return;
    await this.pi.abort();
    await this.root.close("resume");
    await this.pauses.reach("reloading");
    this.#open(session);
    await this.#start({ reason: "resume" });
  }

  prompt = (text) => (text === "/reload" ? void this.reload() : this.pi.prompt(text));
  goBackTo = (entryId) => this.pi.goBackTo(entryId);
  escape = () => this.pi.escape();
  compact = () => this.pi.compact();
  isIdle = () => this.pi.ctx.isIdle();

  use(id, thinking) {
    this.pi.facts = { model: { provider: "scripted", id }, thinking };
  }

  async quit() {
    await this.pi.abort();
    await this.root.close("quit");
    this.ended = true;
    if (!this.machine.bootsDetachedItself) for (const detached of this.started) void detached.boot();
  }

  kill() {
    this.dead = true;
    void this.quit();
  }
}
