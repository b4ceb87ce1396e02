/** The user's own files: settings, roles, extensions, directories and trust. */
import assert from "node:assert/strict";
import { dirname, join, relative } from "node:path";
import { Given, Then } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";

const AGENT_DIR = "/home/user/.pi/agent";

Given("the file {string}:", function (path, content) {
  this.write(path, content);
});

Given("the file {string} holds {string}", function (path, content) {
  this.write(path, content.replaceAll("\\n", "\n"));
});

Given("the directory {string}", function (path) {
  this.machine.fs.mkdirSync(this.machine.actual(path), { recursive: true });
});

Given("{string} is a symlink to {string}", function (path, target) {
  const { fs, actual } = this.machine;
  fs.mkdirSync(dirname(actual(path)), { recursive: true });
  fs.symlinkSync(actual(target), actual(path));
});

Given("{string} is deleted", function (path) {
  this.machine.fs.rmSync(this.machine.actual(path), { recursive: true });
});

Given("the user's subagent settings are {json}", function (settings) {
  this.write(`${AGENT_DIR}/subagents/setting.json`, JSON.stringify(settings));
});

Given("Pi's settings include {json}", function (settings) {
  this.mergeJson(`${AGENT_DIR}/settings.json`, settings);
});

Given("the user has the role {string} with {string}", function (id, keys) {
  this.write(
    `${AGENT_DIR}/agents/${id}.md`,
    `---\n${keys.replaceAll("\\n", "\n").replaceAll("\\t", "\t")}\n---\nYou are the ${id}.`,
  );
});

Given("the user has the extension {string}:", function (name, source) {
  this.write(`${AGENT_DIR}/extensions/${name}`, source);
});

Given(/^the user has (trusted|refused to trust) "([^"]*)"$/, function (decision, directory) {
  this.mergeJson(`${AGENT_DIR}/trust.json`, { [directory]: decision === "trusted" });
});

Given("the project {string} has the subagent settings {json}", function (project, settings) {
  this.write(`${project}/.pi/subagents/setting.json`, JSON.stringify(settings));
});

Given("the trusted project {string} allows {string}", function (project, directory) {
  this.machine.fs.mkdirSync(this.machine.actual(directory), { recursive: true });
  this.mergeJson(`${project}/.pi/subagents/setting.json`, { external_directory: [directory] });
  this.mergeJson(`${AGENT_DIR}/trust.json`, { [project]: true });
});

Then("{string} exists", function (path) {
  return this.eventually(() => assert(this.machine.fs.existsSync(this.machine.actual(path))));
});

Then("{string} does not exist", async function (path) {
  await this.machine.settle();
  assert(!this.machine.fs.existsSync(this.machine.actual(path)));
});

function filesUnder(fs, directory) {
  return fs.readdirSync(directory).flatMap((name) => {
    const path = join(directory, name);
    return fs.lstatSync(path).isDirectory() ? filesUnder(fs, path) : path;
  });
}

Then("the only files under {string} are {json}", function (directory, expected) {
  const root = this.machine.actual(directory);
  assert.deepEqual(
    filesUnder(this.machine.fs, root)
      .map((path) => relative(root, path))
      .sort(),
    expected.sort(),
  );
});

Then("no file under {string} contains {string}", function (directory, text) {
  const { fs, actual } = this.machine;
  const files = filesUnder(fs, actual(directory));
  assert(files.length > 0);
  assert.deepEqual(
    files.filter((path) => fs.readFileSync(path, "utf8").includes(text)),
    [],
  );
});

Then("nothing under {string} has been read", function (directory) {
  assert(this.machine.reads.length > 0);
  assert.deepEqual(
    this.machine.reads.filter((path) => path.startsWith(directory)),
    [],
  );
});

Then("{string} has the mode {word}", function (path, mode) {
  assert.equal((this.machine.fs.statSync(this.machine.actual(path)).mode & 0o777).toString(8), mode);
});

Given("{string} is given the mode {word}", function (path, mode) {
  this.machine.fs.chmodSync(this.machine.actual(path), Number.parseInt(mode, 8));
});

Given("the scripted provider offers only {list}", function (ids) {
  this.machine.sandbox.changeModels((models) => models.filter(({ id }) => ids.includes(id)));
});

Given("the project {string} has the role {string} with {string}", function (project, id, keys) {
  this.write(
    `${project}/.pi/agents/${id}.md`,
    `---\n${keys.replaceAll("\\n", "\n")}\n---\nYou are the project's ${id}.`,
  );
});

Given("the project {string} has an extension that leaves the mark {string}", function (project, mark) {
  const source = `import fs from "node:fs"; fs.appendFileSync(${JSON.stringify(mark)}, "ran"); export default () => {};`;
  this.write(`${project}/.pi/extensions/mark.ts`, source);
});

Given("the project {string} has the MCP server {string} with {word} exposure", function (project, name, exposure) {
  const server = { command: process.execPath, args: [join(REPOSITORY, "test/fixtures/mcp-server.js")], exposure };
  this.write(`${project}/.pi/mcp.json`, Buffer.from(JSON.stringify({ mcpServers: { [name]: server } })));
});

Given("Pi's environment sets {word} to {string}", function (name, value) {
  this.machine.sandbox.env[name] = this.machine.actual(value);
});
