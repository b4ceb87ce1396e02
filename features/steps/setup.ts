/** The user's set-up: settings, roles, extensions, trust and models. */
import fs from "node:fs";
import { join } from "node:path";
import { Given } from "@cucumber/cucumber";
import { REPOSITORY } from "../../test/support/sandbox.ts";
import { meant } from "../support/matching.ts";
import { FIELDS, fieldsIn } from "../support/parameters.ts";

const AGENT_DIR = "/home/user/.pi/agent";

/** "sets" changes only those keys, and "are" replaces the file. */
Given(
  new RegExp(`^the (?:user|project "([^"]*)")( sets|'s subagent settings are) (${FIELDS})$`),
  function (project, verb, fields) {
    const path = `${project ? `${project}/.pi` : AGENT_DIR}/subagents/setting.json`;
    if (verb === " sets") this.mergeJson(path, fields);
    else this.write(path, JSON.stringify(fields));
  },
);

Given("Pi's settings include {fields}", function (settings) {
  this.mergeJson(`${AGENT_DIR}/settings.json`, settings);
});

Given("Pi's environment sets {word} to {string}", function (name, value) {
  this.machine.sandbox.env[name] = this.machine.actual(value);
});

/** Such as `"large" and "small" with contextWindow 9000`. */
function modelsIn(text) {
  const found = text.matchAll(new RegExp(`"([^"]*)"(?: with (${FIELDS}))?`, "g"));
  return [...found].map(([, id, fields]) => ({ id, ...fieldsIn(fields) }));
}

/** Once it is told which API to speak, its models also sign their thinking. */
Given(/^the scripted provider (?:offers ([["].*)|speaks (\S+)|serves (\d+) at once)$/, function (models, api, atOnce) {
  if (api) this.machine.speak(api);
  else if (models) this.machine.offer(models.startsWith("[") ? JSON.parse(models) : modelsIn(models));
  else this.model.atOnce = atOnce;
});

Given("{owner} has the role {string} with {string}", function ({ project }, id, keys) {
  const [directory, whose] = project ? [`${project}/.pi`, "the project's"] : [AGENT_DIR, "the"];
  this.write(`${directory}/agents/${id}.md`, `---\n${meant(keys)}\n---\nYou are ${whose} ${id}.`);
});

Given(/^the user has (trusted|refused to trust) "([^"]*)"$/, function (decision, directory) {
  this.mergeJson(`${AGENT_DIR}/trust.json`, { [directory]: decision === "trusted" });
});

Given("the trusted project {string} allows {string}", function (project, directory) {
  this.machine.fs.mkdirSync(this.machine.actual(directory), { recursive: true });
  this.mergeJson(`${project}/.pi/subagents/setting.json`, { external_directory: [directory] });
  this.mergeJson(`${AGENT_DIR}/trust.json`, { [project]: true });
});

Given("the user has the extension {string}:", function (name, source) {
  this.write(`${AGENT_DIR}/extensions/${name}`, source);
});

// The fake SDK has the probe's pauses, hooks and tools built in.
Given("the probe extension is installed", function () {
  this.write(`${AGENT_DIR}/extensions/probe.ts`, fs.readFileSync(join(REPOSITORY, "test/fixtures/probe.ts")));
});

Given("an extension at {string} with the tool {word}", function (path, name) {
  const tool = JSON.stringify({ name, description: `From ${path}`, parameters: { type: "object", properties: {} } });
  this.write(path, `export default (pi) => pi.registerTool({ ...${tool}, execute() {} });`);
});

Given("an extension answers the launch event with {string}", function (code) {
  const listener = `(pi) => pi.events.on("pi-subagents:child-launch:v1", (launch) => { ${code} })`;
  this.write(`${AGENT_DIR}/extensions/launch.ts`, `let launches = 0;\nexport default ${listener};`);
});

Given("the project {string} has an extension that leaves the mark {string}", function (project, mark) {
  const source = `import fs from "node:fs"; fs.appendFileSync(${JSON.stringify(mark)}, "ran"); export default () => {};`;
  this.write(`${project}/.pi/extensions/mark.ts`, source);
});

/** The server writes its process id to `mcp.pid` in the project. */
Given("the project {string} has the MCP server {string} with {word} exposure", function (project, name, exposure) {
  const server = { command: process.execPath, args: [join(REPOSITORY, "test/fixtures/mcp-server.js")], exposure };
  this.write(`${project}/.pi/mcp.json`, Buffer.from(JSON.stringify({ mcpServers: { [name]: server } })));
});
