/** Judges from Git and the disk alone that no work is lost, none is invented, and the checkout is left alone. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { filesIn, lines, namesIn, read, sh, tokensBelow, tokensIn } from "./repository.ts";

const idsIn = (text) => text.match(/\b(?!0{40})[0-9a-f]{40}\b/g) ?? [];
const addedBy = (patch) => tokensIn(patch.replace(/^[^+].*/gm, ""));
const isChilds = (token) => token.startsWith("child:");
const ALL_OF = "git log -p -m --text --no-renames --format=%H";

/** What a worktree has that its HEAD has not. */
const dirtIn = (worktree) => lines(worktree, "git status --porcelain -uall --no-renames").map((line) => line.slice(3));

export class Oracle {
  /** The commits, stash entries and tokens that must still be there, each with where it came from. */
  owed = new Map();
  /** The commits and tokens that the user's HEAD has had at any time. */
  #usersOnce = new Set();
  /** The agent that wrote each child's token. An agent's `mayLand` has those of others that it took up, and what it deleted. */
  #authors = new Map();

  constructor(root, agentDir) {
    this.root = root;
    this.ours = join(agentDir, "subagents");
  }

  #history(range, input?) {
    const { text } = sh(this.root, `${ALL_OF} ${range}`, input);
    return [...(text.match(/^[0-9a-f]{40}$/gm) ?? []), ...tokensIn(text)];
  }

  /** No reflog counts but the stash and that of a worktree still there. Nor does the trash, or what expires. */
  #missing() {
    const entries = namesIn(join(this.root, ".git/worktrees")).map((name) => `worktrees/${name}`);
    const inEntries = ["logs/HEAD", "rebase-merge/autostash", "MERGE_AUTOSTASH"];
    const files = ["logs/refs/stash", ...entries.flatMap((entry) => inEntries.map((file) => join(entry, file)))];
    const roots = files.flatMap((file) => idsIn(read(join(this.root, ".git", file))));
    const found = new Set([
      ...this.#history("--ignore-missing --all --stdin", `${roots.join("\n")}\n`.trimStart()),
      ...tokensBelow(this.ours, ["trash", "parked", ".git"]),
    ]);
    return [...this.owed.keys()].filter((item) => !found.has(item));
  }

  checkNothingLost() {
    const lost = this.#missing().map((item) => `${item} (${this.owed.get(item)})`);
    assert(lost.length === 0, `lost: ${lost.join(", ")}`);
  }

  /** The stash is not in it, since children reach that. */
  checkout() {
    const inGit = sh(this.root, "git rev-parse HEAD; git ls-files --stage").text;
    return JSON.stringify([read(join(this.root, ".git/HEAD")), inGit, filesIn(this.root)]);
  }

  stash() {
    return read(join(this.root, ".git/logs/refs/stash")).match(/(?<=^\w{40} )\w{40}/gm) ?? [];
  }

  tipOf({ name }) {
    return sh(this.root, `git rev-parse -q --verify refs/heads/${name}`).text;
  }

  /** What the user's own command removes is theirs to remove. `drops` is a range of commits that they give up. */
  userActs(act, drops, agents) {
    const [stash, dropped] = [this.stash(), drops ? this.#history(drops) : []];
    const owner = agents.find(({ branch }) => branch.name === sh(this.root, "git branch --show-current").text);
    const tip = owner && this.tipOf(owner.branch);
    const isDone = act();
    // What the user commits on an agent's branch is part of its work.
    const patch = owner ? sh(this.root, `git diff --no-renames ${tip} ${owner.branch.name}`).text : "";
    for (const item of [...addedBy(patch), ...(patch.match(/(?<=^--- a\/).*/gm) ?? [])]) owner.mayLand.add(item);
    const now = this.stash();
    for (const entry of now) if (!stash.includes(entry)) this.owed.set(entry, "the user's stash entry");
    for (const entry of stash) if (!now.includes(entry)) dropped.push(...this.#history(`${entry} ^${entry}^`));
    for (const item of [...(isDone ? dropped : []), ...this.#missing()]) this.owed.delete(item);
    this.noteHistory();
  }

  noteHistory() {
    for (const item of this.#history("HEAD")) this.#usersOnce.add(item);
  }

  /** A child may overwrite what it has not committed. What it `shelves` in a stash is still its work. */
  childActs(agent, act, { commits, shelves, adopts }) {
    const { worktree } = agent.branch;
    const head = () => sh(worktree, "git rev-parse -q --verify HEAD").text;
    const [had, before] = [tokensBelow(worktree), commits && head()];
    act();
    const files = new Map(filesIn(worktree));
    const has = [...files.values()].flatMap(tokensIn);
    if (!shelves) for (const token of had) if (!has.includes(token)) this.owed.delete(token);
    for (const token of has)
      if (isChilds(token) && !had.includes(token)) this.owed.set(token, `a file of ${agent.name}`);
    for (const token of has) if (isChilds(token) && !this.#authors.has(token)) this.#authors.set(token, agent);
    const made = commits && head();
    // A rebase may also just move it to a commit of the user's, or replay only our base.
    if (made && made !== before && !this.#usersOnce.has(made)) {
      const tokens = addedBy(sh(worktree, "git show --format= HEAD").text);
      if (tokens.some(isChilds)) this.owed.set(made, `a commit of ${agent.name}`);
      if (adopts) for (const token of tokens) agent.mayLand.add(token);
    }
    agent.dirt = dirtIn(worktree);
    for (const path of agent.dirt) {
      if (!files.has(path)) agent.mayLand.add(path);
      for (const token of tokensIn(files.get(path) ?? "")) agent.mayLand.add(token);
    }
    // What a merge has put aside comes back when it is committed.
    agent.dirt.push(...lines(worktree, "git diff --name-only MERGE_AUTOSTASH^ MERGE_AUTOSTASH --"));
  }

  /** A task begins with the commit's files, and with no change but those that its child left there. */
  checkWhole(agent) {
    const { worktree } = agent.branch;
    const isCopy = (path) => /^(node_modules|built|\.env)\b/.test(path);
    const strange = dirtIn(worktree).filter((path) => !agent.dirt.includes(path) && !isCopy(path));
    assert(strange.length === 0, `invented: a task began with changes in ${strange}`);
  }

  /** For the commits that the product added to a branch. It may take out a copy or a link that the child committed. */
  checkCommitted(agent, from, to) {
    if (!from || !to || from === to) return;
    for (const line of lines(this.root, `git diff --name-status --no-renames ${from} ${to}`)) {
      const [status, path] = line.split("\t");
      const isBarred = /^(node_modules|built|\.env|out-link)\b/.test(path);
      // One that the user no longer ignores, or that came with another agent's work, is a file like any other.
      assert(isBarred && status !== "M" ? status === "D" : agent.dirt.includes(path), `invented: committed ${line}`);
    }
    this.owed.set(to, `the commit made for ${agent.name}`);
  }

  /** `had` are the tokens that the user had on disk and had not committed. `tip` was that of the agent's branch. */
  checkLanded(agent, from, had, hadWorktree, tip) {
    const has = tokensBelow(this.root);
    for (const token of had) assert(has.includes(token), `lost: the merge overwrote the user's ${token}`);
    if (sh(this.root, "git rev-parse HEAD").text === from) return;
    const patch = sh(this.root, `git diff --find-renames ${from} HEAD`).text;
    assert.equal(sh(this.root, "git log -1 --format=%P").text, from, "the work did not land as one commit");
    assert.equal(patch, agent.shown?.patch.trimEnd(), "the commit is not the diff that was shown");
    const before = tokensIn(sh(this.root, `git grep -h : ${from}`).text);
    for (const token of addedBy(patch).filter((token) => !before.includes(token)))
      assert(
        this.#authors.get(token) === agent || (agent.mayLand.has(token) && !token.startsWith("copy")),
        `invented: ${token} landed`,
      );
    for (const path of lines(this.root, `git diff --name-only --no-renames --diff-filter=D ${from} HEAD`))
      assert(agent.mayLand.has(path), `invented: the merge deleted ${path}`);
    // What the user has once had is theirs to remove.
    const isOwed = (token) => this.#authors.get(token) === agent && !this.#usersOnce.has(token) && !has.includes(token);
    const missing = hadWorktree ? [] : tokensIn(sh(this.root, `git grep -h : ${tip} -- ':!.env'`).text).filter(isOwed);
    assert(missing.length === 0, `lost: ${missing} did not land`);
  }

  uncommitted() {
    const committed = tokensIn(sh(this.root, "git grep -h : HEAD").text);
    return tokensBelow(this.root).filter((token) => !committed.includes(token));
  }

  /** Really destroys whatever only a reflog holds. The stash is a reflog too, and stays. */
  collectGarbage() {
    const logs = lines(this.root, "git for-each-ref --format='%(refname)'").filter((ref) => ref !== "refs/stash");
    const expire = `git reflog expire --expire=now --expire-unreachable=now HEAD ${logs.join(" ")}`;
    assert(sh(this.root, `${expire}; git gc -q --prune=now`).ok, "git gc failed");
    this.checkNothingLost();
  }
}
