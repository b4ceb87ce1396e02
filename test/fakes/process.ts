import { runDetached } from "../../src/lifetime/detached.ts";
import { SubagentError } from "../../src/model/errors.ts";
import { Queue, unlessAborted } from "../../src/shared/async.ts";
import { AGENT_DIR, BUILTIN_ROLES, diskError, HOME, viewOf } from "./disk.ts";
import { FakeSdk } from "./sdk.ts";
import { fakeWorktrees } from "./worktrees.ts";

/** One Pi process on the fakes. `machine.beforeDisk` may hold up or fail each operation of its store. */
export class FakeProcess {
  dead = false;
  /** What it has printed on its way out. */
  output = "";
  /** What it has written to its terminal. */
  sent = "";
  /** The detached Pis that it has started. */
  started = [];

  constructor(machine, args, themes = {}) {
    const { fs: disk, model, pauses, clock, processes } = machine;
    const pid = processes.push(this) - 1;
    // A killed process touches the disk no more.
    const guard = (target) =>
      new Proxy(target, {
        get: (_, key) => (this.dead && /^(append|rm|writeFileSync)/.test(key) ? () => {} : target[key]),
      });
    const before = async (operation, path, content) => {
      await machine.beforeDisk(operation, path, content, this);
      if (this.dead) throw diskError("EIO");
    };
    const trustFile = `${AGENT_DIR}/trust.json`;
    const saved = () => (disk.existsSync(trustFile) ? JSON.parse(disk.readFileSync(trustFile, "utf8")) : {});
    const trustPolicy = {
      hasPiResources: (directory) => disk.existsSync(`${directory}/.pi/extensions`),
      decided: (directory) => (args.includes("--approve") ? true : saved()[directory]),
      remember: (directory) => disk.writeFileSync(trustFile, JSON.stringify({ ...saved(), [directory]: true })),
    };
    const own = { reach: (name, spec) => pauses.reach(name, spec, this) };
    Object.assign(this, { machine, model, pauses: own, disk: guard(disk) });
    this.sdk = new FakeSdk({ disk: this.disk, model, pauses: own, themes });
    machine.watchProcess?.(this);
    this.backend = {
      pid,
      isAlive: (other) => !processes[other]?.dead,
      ownLocks: new Map(),
      mount: this.sdk.mount,
      worktrees: fakeWorktrees(disk, own),
      // The user can call any model but "gigantic".
      checkModels: async (choice, fallbackModels) => {
        if ([choice?.pattern, ...fallbackModels].includes("gigantic"))
          throw new SubagentError("MODEL_UNAVAILABLE", '"gigantic" matches no model that the user can call.');
      },
      // A command succeeds if a file has its text for a path.
      runCommand: async ({ command, signal }) => {
        await unlessAborted(own.reach("verifying"), signal);
        return disk.existsSync(command) ? undefined : { cause: "ended with status 1", output: "No such file" };
      },
      // It knows one command.
      runNotifyCommand: async (command, input) => disk.appendFileSync(command.replace("cat >> ", ""), input),
      surveyExtensions: async () => [],
      prepare: () => machine.madeReady?.push("a child"),
      outlive: async () => {},
      startDetached: async (orders) => {
        this.started.push(new FakeDetached(machine, args, JSON.parse(JSON.stringify(orders))));
        return processes.length - 1;
      },
    };
    const print = (text) => {
      this.output += `${text}\n`;
    };
    this.system = {
      fs: guard(viewOf(disk, before, machine.reads, (operation) => machine.refusalOf?.(operation))),
      home: HOME,
      agentDir: AGENT_DIR,
      builtinRoles: BUILTIN_ROLES,
      // Only packages that are given by an absolute path.
      installedPackages: (cwd, projectTrusted) =>
        [AGENT_DIR, ...(projectTrusted ? [`${cwd}/.pi`] : [])]
          .map((directory) => `${directory}/settings.json`)
          .flatMap((path) => (disk.existsSync(path) && JSON.parse(disk.readFileSync(path, "utf8")).packages) || []),
      clock,
      trustPolicy,
      lasting: { trees: new Set(), dialogs: new Queue() },
      openingPrompts: [],
      toolFlags: {},
      loginsSaved: async () => {},
      print,
      printAtExit: print,
      write: (text) => {
        this.sent += text;
      },
    };
  }
}

/** A detached Pi. It does nothing until `boot`, as a real one takes a while to start. */
class FakeDetached extends FakeProcess {
  isDetached = true;
  #quit = new AbortController();
  #running;

  constructor(machine, args, orders) {
    super(machine, args);
    this.orders = orders;
  }

  get isBooted() {
    return this.#running !== undefined;
  }

  boot() {
    this.#running ??= runDetached(this.orders, this.system, this.backend, this.#quit.signal).then(() => {
      this.ended = true;
    });
    return this.#running;
  }

  quit() {
    const running = this.boot();
    this.#quit.abort();
    return running;
  }

  kill() {
    this.dead = true;
    void this.quit();
  }
}
