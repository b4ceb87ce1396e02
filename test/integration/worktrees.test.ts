/** The worktree port on real Git, where a scenario cannot arrange things: as on Windows, and on what a release stored. */
import { execSync } from "node:child_process";
import fs from "node:fs";
import { devNull, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { GitWorktrees } from "../../src/git/worktrees.ts";

const { signal } = new AbortController();
const summary = { agent: "a", report: "Change the note.", isUnfinished: false };
let folder, root, worktrees, branch;

const sh = (script, cwd = root) => execSync(script, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
const refusal = () => Promise.reject(Object.assign(new Error("operation not permitted"), { code: "EPERM" }));

beforeEach(async () => {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pst-git-")));
  root = join(folder, "app");
  vi.stubEnv("GIT_CONFIG_GLOBAL", devNull);
  sh("git init -q -b main app", folder);
  sh("git config user.name user; git config user.email user@example.invalid; echo node_modules > .gitignore");
  sh("mkdir -p lib node_modules; echo Original | tee note.txt > lib/code.txt; git add -A; git commit -qm First");
  worktrees = new GitWorktrees(join(folder, "agent"), () => false);
  branch = await worktrees.branchFor("a", { sessionId: "a", sessionFile: "/history" }, root);
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});

async function opened() {
  const settings = { base: "working", target: { cwd: root, trusted: true }, timeoutMs: 60_000, isTrusted: true };
  const task = await worktrees.open({ branch, hadBranch: false, settings }, signal);
  await task.prepare(() => {});
  return task;
}

test("LAND06.4: links are copied where only a junction can be made, as on Windows", async () => {
  sh("ln -s ../lib node_modules/own; ln -s ../note.txt node_modules/note");
  const { symlink } = fs.promises;
  vi.spyOn(fs.promises, "symlink").mockImplementation((...args) =>
    args[2] === "junction" ? symlink(...args) : refusal(),
  );
  await opened();
  expect(sh("echo Own > lib/code.txt; cat node_modules/own/code.txt node_modules/note", branch.worktree)).toBe(
    "Own\nOriginal",
  );
});

test("LAND07.7: the work is committed although each rename is refused once, as on Windows", async () => {
  sh("touch node_modules/dep.js");
  const task = await opened();
  sh("echo Changed > note.txt", branch.worktree);
  const [{ rename }, refused] = [fs.promises, new Set()];
  vi.spyOn(fs.promises, "rename").mockImplementation((from, to) =>
    refused.has(from) ? rename(from, to) : refused.add(from) && refusal(),
  );
  expect(await task.close(summary, [], signal)).toMatchObject({ unmerged: branch.name, worktree: undefined });
  expect(sh(`git show ${branch.name}:note.txt`)).toBe("Changed");
});

test("REL07: a branch with a state in the flat form lands in its agent's words, without the user's work", async () => {
  sh(
    `git checkout -qb ${branch.name}; echo Unsaved > lib/code.txt; git commit -qam 'Uncommitted work in the checkout'`,
  );
  const cutFrom = sh("git rev-parse HEAD");
  sh("echo Changed > note.txt; git commit -qa -m 'The prompt' -m 'Change the note.' -m 'Subagent: a'");
  sh("git checkout -q main; echo Later > later.txt; git add -A; git commit -qm Later");
  sh(`git checkout -q ${branch.name}; git merge --no-edit main; git branch backup; git checkout -q main`);
  const state = join(folder, "agent/subagents/branches", basename(branch.name));
  fs.mkdirSync(state, { recursive: true });
  fs.writeFileSync(join(state, "state.json"), JSON.stringify({ branch, cutFrom, hasBase: true }));
  await worktrees.merge({ branch, checkout: root, isUsers: true, timeoutMs: 60_000, summary }, signal);
  expect(sh("git show --format=%s --name-only")).toBe("Change the note\n\nnote.txt");
});
