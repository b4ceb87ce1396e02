/** One seed: two agents and a user in one repository, with kills. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Git } from "../../src/git/git.ts";
import { noteStash } from "../../src/git/rescue.ts";
import { GitWorktrees } from "../../src/git/worktrees.ts";
import { Life } from "./kills.ts";
import { CHILD, USER } from "./moves.ts";
import { Oracle } from "./oracle.ts";
import { createRepository, lines, namesIn, SETUP, sh, TRACKED } from "./repository.ts";

const STEPS = 50;
const FILES = [...TRACKED, "new-1.txt", "lib/new-2.txt"];
const LIMITS = { signal: new AbortController().signal, timeoutMs: 60_000 };
const summary = { agent: "agent", report: "Done.", isUnfinished: false };
/** About as many as each call makes. */
const WRITES = { open: 10, prepare: 17, close: 16, merge: 14, discard: 7, diff: 3 };
/** The only refusals that the moves give cause for. Any other means that an agent is stuck. */
const REFUSALS =
  /checked out at|used by worktree at|no longer exists|holds unsaved work|Switch to the branch|builds on/;

function generator(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export class Round {
  steps = [];
  #folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pst-git-")));
  #root = join(this.#folder, "app");
  #agentDir = join(this.#folder, "agent");
  #oracle = new Oracle(this.#root, this.#agentDir);
  #agents = [];
  #tokens = 10;
  #random;
  #count;
  #hasKills;
  #life;
  #product;
  #settings;

  constructor(seed, count, hasKills) {
    this.#hasKills = hasKills;
    this.#random = generator(seed);
    this.#count = count;
  }

  async play(keep) {
    try {
      await this.#begin();
      for (let step = 0; step < STEPS; step++) await this.#step();
      await this.#end();
    } finally {
      this.#life.isDead = true;
      await this.#life.rest();
      if (keep) this.steps.push(`The files are in ${this.#folder}`);
      else fs.rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  #below = (limit) => Math.floor(this.#random() * limit);

  #pick(moves) {
    let left = this.#random() * Object.values(moves).reduce((sum, { weight }) => sum + weight, 0);
    return Object.entries(moves).find(([, { weight }]) => {
      left -= weight;
      return left < 0;
    });
  }

  #restart() {
    this.#life = new Life(join(this.#folder, "trap"));
    this.#product = new GitWorktrees(this.#agentDir, () => false);
    for (const agent of this.#agents) agent.task = undefined;
  }

  async #begin() {
    this.#restart();
    createRepository(this.#root);
    this.#oracle.noteHistory();
    const [base, setup] = [this.#below(2) ? "head" : "working", this.#below(3) ? undefined : SETUP];
    const target = { cwd: this.#root, trusted: true };
    this.#settings = { base, setup, target, timeoutMs: LIMITS.timeoutMs, isTrusted: true };
    // The set-up's shell comes from Pi's settings, which must not be the developer's.
    process.env.PI_CODING_AGENT_DIR = this.#agentDir;
    const isStacked = this.#below(3) === 0;
    this.steps.push(`The base is ${base}, with ${setup ? "a" : "no"} set-up${isStacked ? ", and b builds on a" : ""}`);
    for (const name of ["a", "b"]) {
      const branch = await this.#product.branchFor(name, { sessionId: name, sessionFile: "/history" }, this.#root);
      this.#agents.push({
        name,
        branch,
        dirt: [],
        mayLand: new Set(),
        buildsOn: isStacked ? this.#agents[0] : undefined,
      });
    }
  }

  async #step() {
    const agent = this.#agents[this.#below(3) === 0 ? 1 : 0];
    const working = { child: 12, close: 5, user: 4, diff: 0.5, kill: 0.7 };
    const idle = { open: 10, user: 8, merge: this.#oracle.tipOf(agent.branch) ? 12 : 0.5, discard: 1, gc: 0.5 };
    const choices = Object.entries(agent.task ? working : idle).map(([name, weight]) => [name, { weight }]);
    const [what] = this.#pick(Object.fromEntries(choices));
    // Git refuses while a killed Git's lock is there. By the last collection, the product must have cleared it.
    if (what === "gc" && sh(this.#root, "find .git -name '*.lock'").text) return;
    if (what === "child") await this.#child(agent);
    else if (what === "user") this.#user(agent, this.#pick(USER)[1]);
    else if (what === "open") await this.#open(agent);
    else if (what === "close") await this.#close(agent);
    else if (what === "gc") this.#collectGarbage();
    else if (what === "kill") await this.#afterKill("mid-task");
    else await this.#land(agent, what);
  }

  #filledIn(agent, who) {
    const N = this.#tokens++;
    const { name: BRANCH, worktree: WORKTREE } = agent.branch;
    const values = {
      N,
      TOKEN: `${who}:${N}`,
      FILE: FILES[this.#below(FILES.length)],
      ROOT: this.#root,
      BRANCH,
      WORKTREE,
      OTHER: this.#agents.find((other) => other !== agent)?.branch.name,
    };
    return (text) => text?.replace(/\$([A-Z]+)/g, (_, name) => values[name]);
  }

  #shell(who, cwd, script) {
    const { ok } = sh(cwd, script);
    this.steps.push(`${who}: ${script}${ok ? "" : "   # failed"}`);
    this.#count("moves");
    return ok;
  }

  async #child(agent) {
    const [, move] = this.#pick(CHILD);
    const { root, gitDir } = agent.task.paths;
    const script = this.#filledIn(agent, "child")(move.run);
    const before = this.#oracle.checkout();
    // The child's session does this before such a command.
    if (script.includes("stash")) await noteStash(new Git(LIMITS), root, gitDir);
    const { dirt } = agent;
    this.#oracle.childActs(agent, () => this.#shell(agent.name, root, script), move);
    assert.equal(this.#oracle.checkout(), before, "a child changed the user's checkout");
    if (!move.isLast) return;
    agent.dirt = dirt;
    await this.#close(agent);
  }

  #user(agent, { run, drops, isIdle }) {
    const fill = this.#filledIn(agent, "user");
    if (!isIdle || !agent.task)
      this.#oracle.userActs(() => this.#shell("user", this.#root, fill(run)), fill(drops), this.#agents);
  }

  #collectGarbage() {
    // Git itself would prune the changes that an unfinished rebase or merge has put aside.
    if (sh(this.#root, "find .git/worktrees -iname '*autostash'").text) return;
    this.steps.push("user: git gc");
    this.#count("collections");
    this.#oracle.collectGarbage();
  }

  /** Resolves to the call's result, or to nothing if it was refused or killed. */
  async #call(agent, name, call, mayKill = true) {
    const [life, oracle] = [this.#life, this.#oracle];
    const plan = { writes: this.#below(WRITES[name]), inside: this.#below(2) * (1 + this.#below(3)) };
    life.plan = this.#below(4) === 0 && mayKill && this.#hasKills ? plan : undefined;
    const [before, stash, tip] = [oracle.checkout(), oracle.stash(), oracle.tipOf(agent.branch)];
    const wasRebasing = sh(agent.branch.worktree, "test -d $(git rev-parse --git-path rebase-merge)").ok;
    const landing = name === "merge" && [
      sh(this.#root, "git rev-parse HEAD").text,
      oracle.uncommitted(),
      fs.existsSync(agent.branch.worktree),
    ];
    const { result, error } = await life.run(call).then(
      (result) => ({ result }),
      (error) => ({ error }),
    );
    life.plan = undefined;
    await life.rest();
    const said = error?.message ?? result?.message ?? result?.notes?.join(" ") ?? (name === "discard" ? result : "");
    this.steps.push(`${name} ${agent.name}${life.isDead ? "" : `   # ${said.replaceAll("\n", " ")}`}`);
    this.#count(life.isDead || error || result?.is === "conflict" ? "other calls" : name);
    assert(life.isDead || !error || REFUSALS.test(said), `stuck: ${said}`);
    assert.deepEqual(oracle.stash().slice(0, stash.length), stash, "the stash was changed");
    if (landing && (life.isDead || result?.is === "merged")) {
      if (sh(this.#root, "git rev-parse HEAD").text !== landing[0]) this.#count("landed commits");
      if (life.end !== "inside git merge") oracle.checkLanded(agent, ...landing, tip);
      oracle.noteHistory();
    } else assert.equal(oracle.checkout(), before, "the user's checkout changed without a merge");
    // Finishing a rebase for a child moves its branch by all that the rebase did.
    if (name !== "open" && name !== "prepare" && !wasRebasing)
      oracle.checkCommitted(agent, tip, oracle.tipOf(agent.branch));
    if (life.isDead) await this.#afterKill(life.end);
    oracle.checkNothingLost();
    return life.isDead || error ? undefined : (result ?? true);
  }

  async #afterKill(where) {
    this.#life.isDead = true;
    await this.#life.rest();
    const locks = lines(this.#root, "find .git -name '*.lock' -o -name packed-refs.new");
    this.steps.push(`KILLED: ${where}${locks.length > 0 ? `, leaving ${locks}` : ""}`);
    this.#count(`kill: ${where}`);
    if (locks.length > 0 && where.startsWith("inside")) this.#count("kills that left a lock");
    // Nobody but the user can know that a lock of the whole repository or of their checkout is stale.
    for (const lock of locks.filter((path) => !/worktrees|subagents/.test(path))) fs.rmSync(join(this.#root, lock));
    if (where === "inside git merge") this.#shell("user", this.#root, "git reset -q --hard; git clean -qfd");
    this.#restart();
  }

  async #open(agent) {
    const { branch } = agent;
    const buildsOn = agent.buildsOn && { name: agent.buildsOn.name, branch: agent.buildsOn.branch };
    const request = { branch, buildsOn, hadBranch: !!this.#oracle.tipOf(branch), settings: this.#settings };
    const task = await this.#call(agent, "open", () => this.#product.open(request, LIMITS.signal));
    if (!task) return;
    if (!(await this.#call(agent, "prepare", () => task.prepare(() => {})))) return;
    agent.task = task;
    this.#oracle.checkWhole(agent);
  }

  async #close(agent, mayKill?) {
    const { task } = agent;
    const siblings = this.#agents.filter((other) => other !== agent);
    agent.task = undefined;
    await this.#call(agent, "close", () => task.close(summary, siblings, LIMITS.signal), mayKill);
  }

  async #land(agent, what, mayKill?) {
    const request = {
      branch: agent.branch,
      checkout: this.#root,
      timeoutMs: LIMITS.timeoutMs,
      summary,
      isStray: false,
      isUsers: true,
    };
    // The user reads the diff first.
    agent.shown =
      what === "merge" ? await this.#product.diff(request, LIMITS.signal).catch(() => undefined) : undefined;
    return this.#call(agent, what, () => this.#product[what](request, LIMITS.signal), mayKill);
  }

  /** Whatever has happened, a discard clears all away, and even then nothing is lost. */
  async #end() {
    this.#user(this.#agents[0], { run: "git checkout -qf main" });
    if (this.#below(2)) await this.#afterKill("mid-task");
    for (const agent of this.#agents) {
      if (agent.task) await this.#close(agent, false);
      if (this.#below(3) === 0) this.#user(agent, USER["delete the worktree"]);
      // As in another session, which knows only what it finds.
      const found = (await this.#product.findAll([this.#root])).find(({ name }) => name === agent.branch.name);
      assert(found || !(this.#oracle.tipOf(agent.branch) || fs.existsSync(agent.branch.worktree)), "lost: not listed");
      await this.#land({ ...agent, branch: found ?? agent.branch }, "discard", false);
    }
    const left = [
      ...lines(this.#root, "git branch --list 'subagents/*'"),
      ...[join(this.#root, ".git"), join(this.#agentDir, "subagents")].flatMap((it) => namesIn(join(it, "worktrees"))),
    ];
    assert.deepEqual(left, [], `stuck: ${left} outlasted a discard`);
    this.#collectGarbage();
  }
}
