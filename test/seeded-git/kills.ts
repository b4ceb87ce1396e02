/** Kills one instance of the product at a chosen write. After that, each of its writes and commands fails unmade. */
import { AsyncLocalStorage } from "node:async_hooks";
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";

/** A kill at a command that only reads leaves the same disk as a kill at the next write. */
const GIT_WRITES = ["add", "commit", "commit-tree", "merge", "reset", "update-ref", "worktree", "--delete"];
const FILE_WRITES = [
  "appendFile",
  "copyFile",
  "cp",
  "mkdir",
  "rename",
  "rm",
  "rmdir",
  "symlink",
  "unlink",
  "writeFile",
];

const current = new AsyncLocalStorage();

/**
 * Git holds its locks while it runs a filter or this hook, so each is a place to kill it in mid-command. The script
 * counts down the lines of a file, and then kills its process group.
 */
function trap(folder, calls) {
  const script = join(folder, "reference-transaction");
  const countdown = `echo >> ${folder}/calls; test $(wc -l < ${folder}/calls) -ge ${calls} && kill -9 0`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(script, `#!/bin/sh\n${countdown}\ntest $1 = filter && exec cat\nexit 0\n`, { mode: 0o755 });
  fs.writeFileSync(join(folder, "calls"), "");
  fs.writeFileSync(join(folder, "attributes"), "* filter=trap\n");
  const filters = ["clean", "smudge"].map((way) => `filter.trap.${way}=${script} filter`);
  return [`core.hooksPath=${folder}`, `core.attributesFile=${folder}/attributes`, ...filters].flatMap((it) => [
    "-c",
    it,
  ]);
}

/** One run of Pi. */
export class Life {
  /** `{ writes, inside }`: the kill comes after so many writes and, unless `inside` is 0, that far into the next. */
  plan;
  /** Where it was killed. */
  end;
  isDead = false;
  #pending = new Set();

  constructor(folder) {
    this.folder = folder;
  }

  run(work) {
    return current.run(this, work);
  }

  /** Waits for what was under way, such as a Git that outlives its Pi. */
  async rest() {
    while (this.#pending.size > 0) await Promise.allSettled(this.#pending);
  }

  track(promise) {
    const forget = () => this.#pending.delete(promise);
    this.#pending.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  /** Throws if the step must not begin. Returns how far into it the kill comes, or 0. */
  step(name, counts) {
    if (this.isDead) throw new Error("killed");
    if (!counts || !this.plan || this.plan.writes-- > 0) return 0;
    Object.assign(this, { isDead: true, end: name });
    if (this.plan.inside === 0) throw new Error("killed");
    return this.plan.inside;
  }
}

/** Removes some of what is in a folder, as a recursive removal does that is cut short. */
function removeSome(folder, choice) {
  const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder).sort() : [];
  for (const [at, name] of names.entries())
    if ((at + choice) % 3 === 0) fs.rmSync(join(folder, name), { recursive: true });
}

export function interceptWrites() {
  for (const name of FILE_WRITES) {
    const write = fs.promises[name];
    fs.promises[name] = async (path, ...rest) => {
      const life = current.getStore();
      if (!life) return write(path, ...rest);
      // The trash is emptied in the background, where counting would make a seed's replay differ.
      const isIdle = String(path).includes("/trash/") || name === "mkdir" || (name === "rm" && !fs.existsSync(path));
      const inside = life.step(name, !isIdle);
      if (inside && name === "rm") removeSome(path, inside);
      if (inside) throw new Error("killed");
      return life.track(write(path, ...rest));
    };
  }
  const { spawn } = childProcess;
  childProcess.spawn = (program, args, options) => {
    const life = current.getStore();
    if (!life) return spawn(program, args, options);
    const write = program === "git" ? args.find((arg) => GIT_WRITES.includes(arg)) : "set-up";
    const inside = life.step(write === "set-up" ? write : `git ${write?.replace("--delete", "branch")}`, !!write);
    const at = args.lastIndexOf("-c") + 2;
    const isTrapped = inside > 0 && program === "git";
    const child = spawn(program, isTrapped ? args.toSpliced(at, 0, ...trap(life.folder, inside)) : args, options);
    child.on("exit", (_status, signal) => isTrapped && signal && Object.assign(life, { end: `inside ${life.end}` }));
    life.track(new Promise((done) => child.on("close", done)));
    return child;
  };
  syncBuiltinESMExports();
}
