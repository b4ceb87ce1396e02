import assert from "node:assert/strict";
import { startRoot } from "../../src/host/root.ts";
import { FakeClock, settle } from "../../test/fakes/clock.ts";
import { AGENT_DIR, BUILTIN_ROLES, createDisk, diskError, HOME, viewOf } from "../../test/fakes/disk.ts";
import { FakePi } from "../../test/fakes/pi.ts";
import { FakeSdk } from "../../test/fakes/sdk.ts";
import { Screen } from "../../test/fakes/ui.ts";

/** The extension on the fake SDK, memfs and a fake clock. */
export class FakeMachine {
  fs = createDisk();
  agentDir = AGENT_DIR;
  clock = new FakeClock();
  windows = [];
  /** Paths whose content was read as settings or roles. */
  reads = [];
  /** Says whether a write to the store fails. */
  refuses = (_operation, _path, _content) => false;
  #sessions = 0;

  constructor(model, pauses) {
    Object.assign(this, { model, pauses });
  }

  get sessions() {
    return this.windows.flatMap(({ sdk }) => sdk.sessions);
  }

  actual = (text) => text;
  shown = (text) => text;
  settle = settle;

  async eventually(check) {
    await settle();
    return check();
  }

  async open({ args, session = this.#newSession() }) {
    const window = new FakeWindow(this, args.includes("--no-session") ? { sessionId: "unsaved" } : session, args);
    this.windows.push(window);
    await settle();
    return window;
  }

  #newSession() {
    const sessionId = `root-session-${++this.#sessions}`;
    const sessionFile = `${AGENT_DIR}/sessions/${sessionId}.jsonl`;
    this.fs.writeFileSync(sessionFile, `${JSON.stringify({ type: "session", id: sessionId })}\n`);
    return { sessionId, sessionFile };
  }

  /** Every scenario ends the same way: once faults stop, a quit leaves nothing behind. */
  async close() {
    this.refuses = () => false;
    await Promise.all(this.windows.map((window) => window.quit()));
    await settle();
    assert.equal(this.clock.timers.size, 0, "a timer was left");
    for (const { pi, sdk, screen } of this.windows.filter(({ dead }) => !dead)) {
      assert.deepEqual(
        sdk.open.map(({ agent }) => agent),
        [],
        "a session was left open",
      );
      assert(
        sdk.sessions.every(({ shutdowns }) => shutdowns === 1),
        "a session missed its one shutdown",
      );
      assert.deepEqual([pi.listeners, screen.openDialogs, screen.widget, [...screen.statuses]], [0, [], [], []]);
    }
    const locks = `${AGENT_DIR}/subagents/locks`;
    if (this.fs.existsSync(locks) && !this.windows.some(({ dead }) => dead))
      assert.deepEqual(this.fs.readdirSync(locks), []);
  }
}

class FakeWindow {
  screen = new Screen();
  dead = false;

  constructor(machine, session, args) {
    const { fs: disk, model, pauses, clock, windows } = machine;
    this.session = session;
    // A killed process touches the disk no more.
    const guard = (target) =>
      new Proxy(target, { get: (_, key) => (this.dead && /^(append|rm)/.test(key) ? () => {} : target[key]) });
    const before = async (operation, path, content) => {
      if (operation === "rename") await pauses.reach("saving");
      if (this.dead) throw diskError("EIO");
      if (machine.refuses(operation, path, content)) throw diskError("ENOSPC");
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
      flags,
    });
    this.sdk = new FakeSdk({ disk: guard(disk), model, pauses, themes: this.pi.ctx.ui });
    this.root = startRoot(this.pi.api, this.pi.ctx, {
      fs: guard(viewOf(disk, before, machine.reads)),
      home: HOME,
      agentDir: AGENT_DIR,
      builtinRoles: BUILTIN_ROLES,
      pid: windows.length,
      isAlive: (pid) => !windows[pid]?.dead,
      clock,
      trustPolicy,
      mount: this.sdk.mount,
    });
  }

  prompt = (text) => this.pi.prompt(text);
  escape = () => this.pi.abort();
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
