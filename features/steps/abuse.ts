/** Set-ups for hostile conditions. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import nodeFs from "node:fs";
import { join } from "node:path";
import { Given, Then, When } from "@cucumber/cucumber";
import { eventually } from "../../test/support/eventually.ts";
import { REPOSITORY } from "../../test/support/sandbox.ts";

const AGENT_DIR = "/home/user/.pi/agent";

Then("the call returns, however long that takes", { timeout: 120_000 }, function () {
  return eventually(() => assert(this.resultOf(this.calls.at(-1))), 100_000);
});

Given("the window stalls until its lock is stale", async function () {
  this.window.pi.child.kill("SIGSTOP");
  this.window.stalled = true;
  const locks = join(this.machine.agentDir, "subagents/locks");
  for (const path of nodeFs.readdirSync(locks).map((name) => join(locks, name))) {
    // A holder knows its lock by a stamp that is rounded up to the second. The next lock must get a later one.
    await eventually(() => assert(Date.now() > nodeFs.statSync(path).mtimeMs));
    nodeFs.utimesSync(path, 0, 0);
  }
});

When("the first window wakes", function () {
  const [window] = this.machine.windows;
  window.pi.child.kill("SIGCONT");
  window.stalled = false;
});

Given("a child in {string} runs a command and an MCP server", async function (project) {
  const server = { command: process.execPath, args: [join(REPOSITORY, "test/fixtures/mcp-server.js")] };
  this.write(`${project}/.pi/mcp.json`, Buffer.from(JSON.stringify({ mcpServers: { loud: server } })));
  this.mergeJson("/work/app/.pi/subagents/setting.json", { external_directory: [project] });
  this.mergeJson(`${AGENT_DIR}/trust.json`, { "/work/app": true, [project]: true });
  await this.call("root", "subagent", { name: "b", prompt: "Go.", cwd: project });
  await this.call("b", "bash", { command: "echo $$ > pid; sleep 600" });
  for (const file of ["pid", "mcp.pid"]) {
    const path = this.machine.actual(`${project}/${file}`);
    await this.eventually(() => assert(process.kill(Number(/\d+/.exec(nodeFs.readFileSync(path, "utf8"))[0]), 0)));
  }
  await this.rootIsIdle();
});

/** A fixture's paths start with /home and /work. Moving them changes the names of its parent files. */
When(/^the user resumes the session that test\/fixtures\/(\S+) holds$/, async function (fixture) {
  const source = join(REPOSITORY, "test/fixtures", fixture);
  const { actual } = this.machine;
  let session;
  for (const file of nodeFs.readdirSync(source, { recursive: true }).filter((name) => /\.jsonl?$/.test(name))) {
    const content = nodeFs.readFileSync(join(source, file), "utf8");
    if (file.endsWith(".jsonl")) {
      this.write(`${AGENT_DIR}/${file}`, content);
      continue;
    }
    const { root, owner } = JSON.parse(actual(content));
    const key = createHash("sha256").update(`${owner.sessionId}\0${owner.sessionFile}`).digest("hex").slice(0, 32);
    this.write(`${AGENT_DIR}/${this.parameters.real ? `subagents/sessions/${key}.json` : file}`, content);
    session = root;
  }
  this.window = await this.machine.open({ args: [], session });
});

Given("another package with a tool named subagent is installed at {string}", function (path) {
  const tool = { name: "subagent", description: "The rival's", parameters: { type: "object", properties: {} } };
  this.write(
    `${path}/extensions/index.ts`,
    `export default (pi) => pi.registerTool({ ...${JSON.stringify(tool)}, execute() {} });`,
  );
  this.machine.sandbox.merge("settings.json", { packages: [REPOSITORY, this.machine.actual(path)] });
});

When("the user switches off the extensions of {string}", function (path) {
  this.machine.sandbox.merge("settings.json", {
    packages: [REPOSITORY, { source: this.machine.actual(path), extensions: [] }],
  });
});

Given("the store is read-only", function () {
  this.machine.refuses = (operation) => !/^(l?stat|readFile)$/.test(operation) && "EROFS";
});
