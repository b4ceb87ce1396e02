/** Waits until the real processes of a sandbox have done all that they will do without a new event. Needs Linux. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { eventually } from "./eventually.ts";
import { REPOSITORY } from "./sandbox.ts";

/** A timer up to this long is a step of some work, such as gathering reports. A longer one is a deadline. */
const SHORT_TIMER_MS = 250;
/** Enough for this process to accept a connection, read a request and answer it. */
const OWN_TURNS = 5;
const TIMERS = join(REPOSITORY, "test/fixtures/timers.cjs");

const threadsOf = (pid) => fs.readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`);
const childrenOf = (pid) => fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];

export class Barrier {
  #sandbox;
  #markers;
  #busy = "";

  /** Call before any process starts in the sandbox. */
  constructor(sandbox) {
    assert(fs.existsSync("/proc/self/task"), "The scenarios on the real Pi need Linux's /proc.");
    this.#sandbox = sandbox;
    this.#markers = join(sandbox.root, "short-timers");
    fs.mkdirSync(this.#markers);
    Object.assign(sandbox.env, {
      NODE_OPTIONS: `--require ${JSON.stringify(TIMERS)}`,
      BUN_OPTIONS: `--preload ${TIMERS.replaceAll(" ", "\\ ")}`,
      SHORT_TIMERS_DIR: this.#markers,
      SHORT_TIMER_MS: String(SHORT_TIMER_MS),
    });
  }

  /**
   * A write to a pipe or to loopback wakes its reader at once. So if every thread is asleep in two scans, and none ran
   * in between while this process read its own sockets, then nothing is running and no message is on its way.
   */
  wait() {
    return eventually(async () => {
      // A whole scan is dear, and needless while the thread that was last found running still is.
      if (fs.existsSync(this.#busy)) this.#switches(this.#busy);
      const before = this.#scan();
      for (let turn = 0; turn < OWN_TURNS; turn++) await setImmediate();
      if (this.#scan() !== before) throw new Error("Pi does not come to rest");
    });
  }

  /** Lets time pass for the deadlines of every Pi in the sandbox. */
  skip(ms) {
    fs.writeFileSync(join(this.#markers, "skip"), String(ms));
    for (const { pid, name } of this.#sandbox.occupants()) if (name === "pi") process.kill(Number(pid), "SIGUSR2");
  }

  /** How often each thread has been scheduled. Throws if one has work, or has just ended. */
  #scan() {
    const occupants = this.#sandbox.occupants();
    // A process that is exiting has no folder, and so is no occupant, well before its parent hears of the exit.
    for (const started of this.#sandbox.started)
      assert(
        occupants.some(({ pid }) => pid === started),
        "Pi is still exiting",
      );
    const threads = occupants.flatMap(({ pid, name }) => {
      // A process whose event loop is blocked never runs its timer, so an old marker does not count.
      const marked = fs.statSync(join(this.#markers, pid), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      assert(Date.now() - marked > 4 * SHORT_TIMER_MS, `${name} keeps setting short timers`);
      assert(!fs.existsSync(join(this.#markers, `${pid}.exiting`)), `${name} hangs as it exits`);
      // Its own children may be exiting too.
      return [pid, ...childrenOf(pid)].flatMap(threadsOf);
    });
    return [...new Set(threads)].map((thread) => this.#switches(`${thread}/status`)).join("\n");
  }

  #switches(file) {
    const status = fs.readFileSync(file, "utf8");
    if (/^State:\s+[STZ]/m.test(status)) return `${file} ${status.match(/ctxt_switches:\s+\d+/g)}`;
    this.#busy = file;
    throw new Error(`${/^Name:\s+(.*)/.exec(status)[1]} keeps running`);
  }
}
