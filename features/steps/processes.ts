/** The processes that children run in, and those that they start. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { Given, Then, When } from "@cucumber/cucumber";

const pidIn = (world, file) => Number(/\d+/.exec(fs.readFileSync(world.machine.actual(file), "utf8"))[0]);

/** Where there is a /proc, an orphan that nobody has reaped counts as gone. */
function assertGone(pid) {
  if (!fs.existsSync("/proc")) return assert.throws(() => process.kill(pid, 0));
  assert(!fs.existsSync(`/proc/${pid}`) || /\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8")), `${pid} lives`);
}

Then("the process in {string} is running", function (file) {
  return this.eventually(() => assert(process.kill(pidIn(this, file), 0)));
});

Then("the process in {string} is gone", function (file) {
  const pid = pidIn(this, file);
  return this.eventually(() => assertGone(pid));
});

/** A command's parent is the process that runs its agent. */
async function note(world, agent) {
  await world.call(agent, "bash", { command: "echo $PPID" });
  world.pid = Number((await world.result()).text);
  assert(world.pid > 1);
}

When("the process of {agent} is noted", function (agent) {
  return note(this, agent);
});

Then(/^that process is (not )?the root's(?:, and "([^"]*)" is not on its command line)?$/, function (not, secret) {
  assert.equal(this.pid === this.window.pi.child.pid, !not);
  if (secret) assert.doesNotMatch(String(execFileSync("ps", ["-ww", "-o", "args=", this.pid])), new RegExp(secret));
});

When("that process is killed", function () {
  process.kill(this.pid, "SIGKILL");
});

Then("that process is gone", function () {
  return this.eventually(() => assertGone(this.pid));
});

Given("{agent}, in its own process, runs a command and calls {word}", async function (agent, name) {
  await this.call("root", "subagent", { name: agent, prompt: "Go.", agent_type: "apart" });
  await note(this, agent);
  const command = { name: "bash", args: { command: "echo $$ > pid; sleep 600" } };
  this.pauses.pause("work");
  await this.reply(agent, { calls: [command, { name, args: {} }] });
  await this.eventually(() => pidIn(this, "/work/app/pid"));
  this.pauses.resume("work");
  await this.eventually(() => assert(fs.existsSync(this.machine.actual("/work/app/cued"))));
});

Given("an extension answers the launch event with {string}", function (code) {
  const listener = `(pi) => pi.events.on("pi-subagents:child-launch:v1", (launch) => { ${code} })`;
  this.write("/home/user/.pi/agent/extensions/launch.ts", `let launches = 0;\nexport default ${listener};`);
});
