/** Parent files, histories and the lock. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { Given, Then, When } from "@cucumber/cucumber";
import { readParentFiles } from "../../test/support/entries.ts";
import { PI_PACKAGE } from "../../test/support/sandbox.ts";
import { assertIncludes } from "../support/matching.ts";
import { filesUnder } from "./files.ts";

export function inStore({ machine: { fs, agentDir } }, name) {
  const directory = join(agentDir, "subagents", name);
  return fs.existsSync(directory) ? fs.readdirSync(directory).map((file) => join(directory, file)) : [];
}

Then("the store has {agent} as {word}", function (agent, state) {
  assert.equal(this.record(agent)?.state, state);
});

Then("the file of {agent} holds the children {names}", function (agent, names) {
  const { children } = this.parentFile(agent) ?? assert.fail(`${agent} has no whole file`);
  assert.deepEqual(Object.keys(children), names);
});

/** A draft that was left behind counts too. */
Then(/^the store holds (\d+) (history|histories|parent files?)$/, function (count, what) {
  assert.equal(inStore(this, what.startsWith("histor") ? "histories" : "sessions").length, count);
});

Then("the history of {agent} is a valid private session in {string}", function (agent, cwd) {
  const { sessionId, sessionFile } = this.record(agent);
  const { fs } = this.machine;
  const [header] = fs
    .readFileSync(sessionFile, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  assertIncludes(header, { type: "session", id: sessionId, cwd: this.machine.actual(cwd) });
  assert.deepEqual(
    [fs.statSync(sessionFile).mode & 0o777, fs.statSync(this.parentFile("root").path).mode & 0o777],
    [0o600, 0o600],
  );
  assert(inStore(this, "histories").includes(sessionFile));
});

Then("the parent files are laid out as the format says", function () {
  const files = readParentFiles(this.machine.fs, this.machine.agentDir);
  assert(files.length > 0);
  for (const { path, ...file } of files) {
    const key = createHash("sha256").update(`${file.owner.sessionId}\0${file.owner.sessionFile}`).digest("hex");
    assert.equal(basename(path), `${key.slice(0, 32)}.json`);
    assert.deepEqual(Object.keys(file), ["schemaVersion", "root", "owner", "parent", "children"]);
    assert.deepEqual([file.schemaVersion, file.root], [1, this.record("root")]);
    assert.equal(file.parent === null, file.owner.sessionId === file.root.sessionId);
  }
});

Then(/^the lock is (held|free)$/, function (state) {
  assert.equal(inStore(this, "locks").length > 0, state === "held");
});

Given("the window stalls until its lock is stale", async function () {
  const { fs } = this.machine;
  // A fake window needs no stopping: its scenario is over long before it would refresh the lock.
  if (this.parameters.real) this.window.pi.child.kill("SIGSTOP");
  for (const path of inStore(this, "locks")) {
    // A holder knows its lock by a stamp that is rounded up to the second. The next lock must get a later one.
    if (this.parameters.real) await this.eventually(() => assert(Date.now() > fs.statSync(path).mtimeMs));
    fs.utimesSync(path, 0, 0);
  }
});

function storeFiles(world) {
  const { fs, agentDir } = world.machine;
  const contents = filesUnder(fs, `${agentDir}/subagents`).map((path) => `${path}: ${fs.readFileSync(path, "utf8")}`);
  return [...inStore(world, "locks"), ...contents];
}

When("the store's files are noted", function () {
  this.storeFiles = storeFiles(this);
});

Then("the store's files are as they were", function () {
  assert.deepEqual(storeFiles(this), this.storeFiles);
});

Then("Pi lists {int} session(s), and {int} when the private directory is named", function (usual, named) {
  const { sandbox, agentDir } = this.machine;
  const script = `const { SessionManager } = await import(process.argv[1]);
    const lists = [SessionManager.listAll(), SessionManager.list(process.cwd(), process.argv[2])];
    console.log(JSON.stringify((await Promise.all(lists)).map((list) => list.length)));`;
  const args = [`${PI_PACKAGE}/dist/bundle/index.js`, `${agentDir}/subagents/histories`];
  const options = { cwd: sandbox.cwd, env: sandbox.env };
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script, ...args], options);
  assert.deepEqual(JSON.parse(output), [usual, named]);
});
