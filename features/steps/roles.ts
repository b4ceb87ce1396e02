/** Role and setting files, as people save them. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { Given, Then } from "@cucumber/cucumber";
import { PI_PACKAGE } from "../../test/support/sandbox.ts";

const ROLES = "/home/user/.pi/agent/agents";

const SAVED = {
  unchanged: (text) => text,
  "with a BOM": (text) => `\ufeff${text}`,
  "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "with CR": (text) => text.replaceAll("\n", "\r"),
  "with blank lines on top": (text) => `\n \n${text}`,
  "with spaces after each line": (text) => text.replaceAll("\n", " \t\n"),
};

Given("the same role is saved as {string} {}", function (file, how) {
  this.write(`${ROLES}/${file}`, SAVED[how](this.machine.fs.readFileSync(`${ROLES}/clean.md`, "utf8")));
});

Given("the user's setting file, which allows {int} live agents, is saved {}", function (count, how) {
  const text = JSON.stringify({ $schema: "./setting.schema.json", max_live_agents: count }, null, 2);
  this.write("/home/user/.pi/agent/subagents/setting.json", SAVED[how](text));
});

const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);

const KINDS = {
  "300 KB long": (world, path) => world.write(path, "x".repeat(300 * 1024)),
  "described in 5000 characters": (world, path) => world.write(path, `---\ndescription: ${"x".repeat(5000)}\n---\n`),
  "an alias bomb": (world, path) => world.write(path, `---\na0: &a0 [x]\n${levels.join("\n")}\n---\n`),
  "saved as UTF-16": (world, path) => world.write(path, Buffer.from("\ufeff---\ntools: read\n---\n", "utf16le")),
  "a symlink out of its folder": (world, path) => {
    world.write(`${ROLES}/README.md`, "");
    world.write("/home/user/secret.txt", "A secret.");
    world.machine.fs.symlinkSync("/home/user/secret.txt", path);
  },
  "there in two letter cases": (world, path) => {
    world.write(path, "One.");
    world.write(path.replace("odd", "Odd"), "Two.");
  },
};

Given("the role file {string} is {}", function (file, kind) {
  KINDS[kind](this, `${ROLES}/${file}`);
});

Given("the user has the roles of Pi's subagent example", function () {
  fs.cpSync(`${PI_PACKAGE}/examples/extensions/subagent/agents`, this.machine.actual(ROLES), { recursive: true });
});

Given("the scripted provider also offers {string}", function (id) {
  this.machine.sandbox.changeModels((models) => [...models, { id }]);
});

Given("an extension at {string} with the tool {word}", function (path, name) {
  const tool = JSON.stringify({ name, description: name, parameters: { type: "object", properties: {} } });
  this.write(path, `export default (pi) => pi.registerTool({ ...${tool}, execute() {} });`);
});

Then("the roles {string} and {string} give the same snapshot", async function (first, second) {
  const keysOf = async (role) => {
    await this.call("root", "subagent", { name: role, prompt: "Go.", agent_type: role });
    await this.succeeds();
    const { id, source: _source, contentHash: _hash, prompt, ...keys } = this.record(role).roleSnapshot;
    assert.equal(id, role);
    assert.match(prompt, /^You are the \w+\.$/);
    return keys;
  };
  assert.deepEqual(await keysOf(first), await keysOf(second));
});
