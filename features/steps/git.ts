/** The user's repository. The sandbox's Git has no identity, so only the user's own commands are given one. */
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import fs from "node:fs";
import { Given, Then, When } from "@cucumber/cucumber";

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "user"],
    [`GIT_${who}_EMAIL`, "user@example.invalid"],
  ]),
);
const COMMIT = "git add -A && git commit -qm Commit";

function shell({ machine }, command, directory = "/work/app") {
  const cwd = machine.actual(directory);
  fs.mkdirSync(cwd, { recursive: true });
  return execSync(command, { cwd, env: { ...machine.sandbox.env, ...IDENTITY }, encoding: "utf8", stdio: "pipe" });
}

const branches = (world) =>
  shell(world, "git branch --list 'subagents/*' --format='%(refname:short)'").match(/.+/g) ?? [];

Given("{string} is a Git repository in which {string} and {string} are committed", function (directory, one, two) {
  for (const file of [one, two]) this.write(`${directory}/${file}`, "Original\n");
  shell(this, `git init -q && git config user.useConfigOnly true && ${COMMIT}`, directory);
  this.commit = shell(this, "git rev-parse HEAD");
});

Given(/^"([^"]*)" is (outside Git|a Git repository with no commit)$/, function (directory, state) {
  shell(this, state === "outside Git" ? "true" : "git init -q", directory);
});

Given("{agent} has changed {string} in its worktree", async function (agent, file) {
  await this.call("root", "subagent", { name: agent, prompt: "Go.", agent_type: "writer" });
  await this.call(agent, "bash", { command: `echo Changed > ${file}` });
  await this.succeeds();
});

When("the user commits everything", function () {
  shell(this, COMMIT);
});

When("the user runs the report's merge command", function () {
  shell(this, this.machine.actual(/git -C .*/.exec(this.report.content)[0]));
});

When("the user deletes our branches", function () {
  shell(this, `git branch -D ${branches(this).join(" ")}`);
});

When("the user squashes our branches", function () {
  shell(this, `git merge --squash ${branches(this).join(" ")} && ${COMMIT}`);
});

Then("the checkout is as it was committed", function () {
  assert.equal(shell(this, "git status --porcelain && git rev-parse HEAD"), this.commit);
});

Then("Git has {int} of our branches and {int} worktree(s)", function (branchCount, worktreeCount) {
  assert.equal(branches(this).length, branchCount);
  assert.equal(shell(this, "git worktree list").match(/.+/g).length - 1, worktreeCount);
  assert.equal(fs.readdirSync(`${this.machine.agentDir}/subagents/worktrees`).length, worktreeCount);
});
