/** Parent files, histories and the lock. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { Given, Then, When } from "@cucumber/cucumber";
import { readParentFiles } from "../../test/support/entries.ts";
import { PI_PACKAGE } from "../../test/support/sandbox.ts";
import { assertIncludes } from "../support/matching.ts";

const inStore = (world, name) => {
  const { fs, agentDir } = world.machine;
  const directory = join(agentDir, "subagents", name);
  return fs.existsSync(directory) ? fs.readdirSync(directory).map((file) => join(directory, file)) : [];
};

Then("the store has {agent} as {word}", function (agent, state) {
  return this.eventually(() => assert.equal(this.record(agent)?.state, state));
});

Then("the stored record of {agent} includes {json}", function (agent, expected) {
  assertIncludes(JSON.parse(this.machine.shown(JSON.stringify(this.record(agent)))), expected);
});

Then("the stored record of {agent} has only {list}", function (agent, keys) {
  assert.deepEqual(Object.keys(this.record(agent)).sort(), keys.sort());
});

Then("the file of {agent} holds the children {json}", function (agent, names) {
  return this.eventually(() => assert.deepEqual(Object.keys(this.parentFile(agent)?.children ?? {}), names));
});

Then("the store holds {int} history/histories", function (count) {
  return this.eventually(() => assert.equal(inStore(this, "histories").length, count));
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

Then("the lock is held", async function () {
  await this.machine.settle();
  assert.notDeepEqual(inStore(this, "locks"), []);
});

Then("the lock is free", function () {
  return this.eventually(() => assert.deepEqual(inStore(this, "locks"), []));
});

const edit = (change) => (fs, path) => fs.writeFileSync(path, change(fs.readFileSync(path, "utf8")));
const editJson = (change) =>
  edit((text) => {
    const file = JSON.parse(text);
    change(file, Object.values(file.children));
    return JSON.stringify(file);
  });

const DAMAGE = {
  deleted: (fs, path) => fs.unlinkSync(path),
  emptied: edit(() => ""),
  "overwritten with junk": edit(() => "not JSON at all\n"),
  "damaged in the middle": edit((text) => text.replace(/\n\{(?=.*"role":"user")/, "\n#")),
  "cut off in its last line": edit((text) => `${text}{"type":"message","id":"tor`),
  "given another session's id": edit((text) => text.replace(/"id":"[^"]*"/, '"id":"other"')),
  "replaced by a symlink": (fs, path) => {
    fs.renameSync(path, `${path}.moved`);
    fs.symlinkSync(`${path}.moved`, path);
  },
  "given another root": editJson((file) => Object.assign(file.root, { sessionId: "other" })),
  "given another owner": editJson((file) => Object.assign(file.owner, { sessionId: "other" })),
  "given another parent": editJson((file) =>
    Object.assign(file, { parent: { sessionId: "other", sessionFile: "/other" } }),
  ),
  "given a later format": editJson((file) => Object.assign(file, { schemaVersion: 2 })),
  "given a child twice": editJson((file, [child]) => Object.assign(file.children, { twin: child })),
  "given its root as a child": editJson((file, [child]) => Object.assign(child, file.root)),
  "given a child with no role": editJson((_file, [child]) => Object.assign(child, { roleSnapshot: null })),
};

const contentOf = (fs, path) => fs.existsSync(path) && fs.readFileSync(path, "utf8");

When(/^the (history|file) of (?:the root|"([^"]*)") is ([a-z' ]+)$/, async function (what, agent, how) {
  await this.machine.settle();
  const path = what === "history" ? this.record(agent).sessionFile : this.parentFile(agent ?? "root").path;
  DAMAGE[how](this.machine.fs, path);
  this.damaged = { path, content: contentOf(this.machine.fs, path) };
});

Then("the error names that file, which is left as it was", async function () {
  const { path, content } = this.damaged;
  assert((await this.result()).text.includes(this.machine.shown(path)));
  assert.equal(contentOf(this.machine.fs, path), content);
});

Then("that file is left as it was", function () {
  assert.equal(contentOf(this.machine.fs, this.damaged.path), this.damaged.content);
});

Given("the disk is full", function () {
  this.machine.refuses = (operation) => operation === "writeFile";
});

Given("the disk refuses to save an agent as {word}", function (state) {
  this.machine.refuses = (operation, _path, content) =>
    operation === "writeFile" && content.includes(`"state":"${state}"`);
});

When("the disk works again", function () {
  this.machine.refuses = () => false;
});

Then("the parent files are laid out as the format says", function () {
  for (const { path, ...file } of readParentFiles(this.machine.fs, this.machine.agentDir)) {
    const key = createHash("sha256").update(`${file.owner.sessionId}\0${file.owner.sessionFile}`).digest("hex");
    assert.equal(basename(path), `${key.slice(0, 32)}.json`);
    assert.deepEqual(Object.keys(file), ["schemaVersion", "root", "owner", "parent", "children"]);
    assert.deepEqual([file.schemaVersion, file.root], [1, this.record("root")]);
    assert.equal(file.parent === null, file.owner.sessionId === file.root.sessionId);
  }
});

Then("no parent file contains {string}", function (text) {
  assert(!JSON.stringify(readParentFiles(this.machine.fs, this.machine.agentDir)).includes(text));
});

Then("the store holds {int} parent file(s), and nothing half-written", function (count) {
  return this.eventually(() => {
    assert.equal(readParentFiles(this.machine.fs, this.machine.agentDir).length, count);
    assert.equal(inStore(this, "sessions").length, count);
  });
});

Then("the snapshot of {agent} has the hash of the file {string}", function (agent, path) {
  const hash = createHash("sha256")
    .update(this.machine.fs.readFileSync(this.machine.actual(path)))
    .digest("hex");
  assert.equal(this.record(agent).roleSnapshot.contentHash, hash);
});

When("the history of {agent} is moved to {string}, and its record follows", function (agent, path) {
  const { fs, actual } = this.machine;
  const { sessionFile } = this.record(agent);
  fs.renameSync(sessionFile, actual(path));
  edit((text) => text.replace(sessionFile, actual(path)))(fs, this.parentFile("root").path);
});

When("the user opens the history of {agent} in a second Pi", async function (agent) {
  this.window = await this.machine.open({ args: [], session: this.record(agent) });
});

Then("Pi lists {int} session(s), and {int} when the private directory is named", async function (usual, named) {
  const { sandbox, agentDir } = this.machine;
  const script = `const { SessionManager } = await import(process.argv[1]);
    const lists = [await SessionManager.listAll(), await SessionManager.list(process.cwd(), process.argv[2])];
    console.log(JSON.stringify(lists.map((list) => list.length)));`;
  const args = [
    "--input-type=module",
    "-e",
    script,
    `${PI_PACKAGE}/dist/bundle/index.js`,
    `${agentDir}/subagents/histories`,
  ];
  assert.deepEqual(JSON.parse(execFileSync(process.execPath, args, { cwd: sandbox.cwd, env: sandbox.env })), [
    usual,
    named,
  ]);
});

Then("pi --continue opens the root's session", async function () {
  assert.deepEqual((await this.machine.open({ args: ["--continue"] })).session, this.window.session);
});
