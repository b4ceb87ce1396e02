import assert from "node:assert/strict";
import { FakeClock, settle } from "../../test/fakes/clock.ts";
import { AGENT_DIR, createDisk, diskError } from "../../test/fakes/disk.ts";
import { FakeWindow } from "../../test/fakes/window.ts";
import { readEntries } from "../../test/support/entries.ts";

/** The extension on the fake SDK, memfs and a fake clock. */
export class FakeMachine {
  fs = createDisk();
  agentDir = AGENT_DIR;
  clock = new FakeClock();
  windows = [];
  processes = [];
  /** Paths whose content was read. */
  reads = [];
  /** Says whether an operation on the store fails, or with which code. */
  refuses = (_operation, _path, _content) => false;
  /** What other extensions have heard on `pi.events`. */
  heard = [];
  /** The loading of the code that agents need, and each child that was prepared. */
  madeReady = [];
  #sessions = 0;

  constructor(model, pauses) {
    Object.assign(this, { model, pauses });
  }

  get sessions() {
    return this.processes.flatMap(({ sdk }) => sdk.sessions);
  }

  actual = (text) => text;
  shown = (text) => text;
  settle = settle;

  async beforeDisk(operation, path, content) {
    if (operation === "rename") await this.pauses.reach("saving");
    const read = operation === "readFile" && this.sessions.find(({ spec }) => spec.history.sessionFile === path);
    if (read && this.pauses.isPaused(`reading ${read.agent}`)) await this.pauses.reach(`reading ${read.agent}`);
    if (operation === "writeFile" && path.includes("/sessions/") && this.pauses.isPaused("writing")) {
      // What a reader or a crash would find in the middle of this write.
      this.fs.writeFileSync(path, content.slice(0, content.length / 2));
      await this.pauses.reach("writing");
      if (!this.windows.some(({ dead }) => dead)) this.fs.unlinkSync(path);
    }
    const error = this.refusalOf(operation, path, content);
    if (error) throw error;
  }

  refusalOf(operation, path?, content?) {
    const refusal = this.refuses(operation, path, content);
    return refusal && diskError(refusal === true ? "ENOSPC" : refusal);
  }

  /** Nothing takes time here, so what is not true at rest never will be. */
  eventually = async (check) => check();

  /** The fakes have one context window for all models. */
  offer([{ contextWindow }]) {
    this.contextWindow = contextWindow;
  }

  /** Those that are at work. */
  get detached() {
    return this.processes.filter(({ isDetached, ended, dead }) => isDetached && !ended && !dead);
  }

  update(window) {
    window.isUpdated = true;
  }

  watchRoot({ pi, sdk }) {
    if (this.contextWindow) for (const side of [pi, sdk]) side.contextWindow = this.contextWindow;
    for (const name of ["subagents:started", "subagents:finished"])
      pi.events.on(name, (data) => {
        this.heard.push([name, data]);
        this.pauses.throwIfFailing("a listener");
      });
  }

  async open({ args, session = this.newSession(args) }) {
    const window = new FakeWindow(this, args.includes("--no-session") ? { sessionId: "unsaved" } : session, args);
    this.windows.push(window);
    return window;
  }

  newSession(args = []) {
    const named = args.find((_, at) => args[at - 1] === "--session");
    if (named) return { sessionId: readEntries(this.fs, named)[0].id, sessionFile: named };
    const sessionId = `root-session-${++this.#sessions}`;
    const sessionFile = `${AGENT_DIR}/sessions/${sessionId}.jsonl`;
    this.fs.writeFileSync(sessionFile, `${JSON.stringify({ type: "session", id: sessionId, cwd: "/work/app" })}\n`);
    return { sessionId, sessionFile };
  }

  /** Every scenario ends the same way: once faults stop, a quit leaves nothing behind. */
  async close() {
    this.refuses = () => false;
    await Promise.all(this.windows.map((window) => window.quit()));
    await Promise.all(this.detached.map((detached) => detached.quit()));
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
    if (this.fs.existsSync(locks) && !this.processes.some(({ dead }) => dead))
      assert.deepEqual(this.fs.readdirSync(locks), []);
  }
}
