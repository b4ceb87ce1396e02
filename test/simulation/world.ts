/** One machine with one root session, in which every disk operation and port call can be parked. */
import { dirname } from "node:path";
import { FakeClock } from "../fakes/clock.ts";
import { AGENT_DIR, createDisk, diskError } from "../fakes/disk.ts";
import { FakeWindow } from "../fakes/window.ts";
import { ScriptedModel } from "../support/model.ts";
import { Log } from "./log.ts";

export const SESSION = { sessionId: "root", sessionFile: `${AGENT_DIR}/sessions/root.jsonl` };
/** Where a window goes when it switches. Nobody writes to its model. */
export const OTHER_SESSION = { sessionId: "other", sessionFile: `${AGENT_DIR}/sessions/other.jsonl` };
const LOCKS = `${AGENT_DIR}/subagents/locks`;
export const UNTRUSTED = "/work/stranger";

export class World {
  disk = createDisk();
  clock = new FakeClock();
  windows = [];
  /** The windows and the detached Pis, by process id. */
  processes = [];
  reads = [];
  /** `{ window, name, path, resolve, reject }` for each operation that waits for the seed. */
  parked = [];
  /** Once calm, nothing is parked and nothing fails. */
  calm = false;
  /** The store refuses every write. */
  isFull = false;
  #operations = 0;
  #texts = 0;

  constructor({ settings, parkEvery, userContinues, fansOut, trouble }) {
    Object.assign(this, { parkEvery, userContinues, fansOut, trouble });
    this.log = new Log(this);
    const allowing = (...external_directory) => JSON.stringify({ external_directory });
    const files = {
      [SESSION.sessionFile]: `${JSON.stringify({ type: "session", id: "root" })}\n`,
      [OTHER_SESSION.sessionFile]: `${JSON.stringify({ type: "session", id: "other" })}\n`,
      [`${AGENT_DIR}/trust.json`]: JSON.stringify({ "/work/app": true, "/work/lib": true, [UNTRUSTED]: false }),
      [`${AGENT_DIR}/agents/lead.md`]: "---\nallowSubagents: true\n---\n",
      [`${AGENT_DIR}/agents/hasty.md`]: "---\nallowSubagents: true\nmaxTurns: 3\ntimeoutMs: 5000\n---\n",
      "/work/app/.pi/subagents/setting.json": allowing("/work/lib", UNTRUSTED),
      "/work/lib/.pi/subagents/setting.json": allowing("/work/app"),
      [`${UNTRUSTED}/.pi/subagents/setting.json`]: allowing(),
    };
    for (const [path, content] of Object.entries(files)) {
      this.disk.mkdirSync(dirname(path), { recursive: true });
      this.disk.writeFileSync(path, content);
    }
    this.configure(settings);
  }

  configure(settings) {
    this.settings = settings;
    this.isMisconfigured = false;
    this.disk.mkdirSync(`${AGENT_DIR}/subagents`, { recursive: true });
    this.disk.writeFileSync(`${AGENT_DIR}/subagents/setting.json`, JSON.stringify({ ...settings, toolset: "full" }));
  }

  /** A typo in the one key, so that a reader that fell back on the defaults would lift every limit. */
  misconfigure() {
    this.isMisconfigured = true;
    this.disk.writeFileSync(`${AGENT_DIR}/subagents/setting.json`, '{"max_live_agent": 1}');
  }

  /** The windows that the user can still turn to. */
  get open() {
    return this.windows.filter(({ dead, quitting }) => !dead && !quitting);
  }

  /** The detached Pis that have not ended. */
  get detached() {
    return this.processes.filter(({ isDetached, dead, ended }) => isDetached && !dead && !ended);
  }

  /** The process that the lock's owner file names. */
  get holder() {
    const file = this.disk.existsSync(LOCKS) && this.disk.readdirSync(LOCKS).find((name) => name.endsWith(".owner"));
    if (!file) return undefined;
    return this.processes[Number.parseInt(this.disk.readFileSync(`${LOCKS}/${file}`, "utf8"), 10)];
  }

  /** Sets the time by which proper-lockfile judges whether the lock is stale. */
  dateLock(time) {
    if (this.disk.existsSync(LOCKS))
      for (const name of this.disk.readdirSync(LOCKS)) this.disk.utimesSync(`${LOCKS}/${name}`, time, time);
  }

  uniqueText() {
    return `Text ${++this.#texts}`;
  }

  openWindow() {
    const { disk: fs, clock, processes, reads } = this;
    const machine = {
      fs,
      clock,
      processes,
      reads,
      model: new ScriptedModel(),
      bootsDetachedItself: true,
      pauses: { reach: async (name, _spec, process) => name.includes(" ") || this.#park(process, name) },
      beforeDisk: async (operation, path, _content, process) => {
        await this.#park(process, operation, path);
        if (this.isFull && !this.calm && /^(write|append)File$/.test(operation)) throw this.#refusal(operation, path);
        this.log.diskOperation(process, operation, path);
      },
      watchProcess: (process) => this.log.watchProcess(process),
      watchRoot: (window) => this.log.watchRoot(window, window.session === SESSION),
    };
    const window = new FakeWindow(machine, SESSION, []);
    window.isMisconfigured = this.isMisconfigured;
    this.windows.push(window);
    return window;
  }

  /** Lets a parked operation go on, or fail. */
  release(operation, fault = false) {
    this.parked.splice(this.parked.indexOf(operation), 1);
    if (fault) operation.reject(this.#refusal(operation.name, operation.path));
    else operation.resolve();
  }

  #refusal(name, path = "") {
    const { spending } = this.log;
    spending.mayBeUnread ||= /^(lstat|readFile)$/.test(name) && path.includes("/histories/");
    spending.mayBeUnwritten ||= /\/(checkpoints|histories|locks)\//.test(path);
    return diskError("ENOSPC");
  }

  #park(window, name, path?) {
    const due = name === "work" || name === "reloading" || window.stalled || ++this.#operations % this.parkEvery === 0;
    if (this.calm || window.dead || !due) return undefined;
    return new Promise((resolve, reject) => this.parked.push({ window, name, path, resolve, reject }));
  }
}
