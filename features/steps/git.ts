/** The user's shell and repository. The user's own commands have an identity outside their repository too. */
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

function shell({ machine }, command) {
  const options = { cwd: machine.actual("/work/app"), env: { ...machine.sandbox.env, ...IDENTITY }, stdio: "pipe" };
  return String(execSync(machine.actual(command), options));
}

const lineCount = (text) => text.match(/.+/g)?.length ?? 0;

When("the user runs {string}", function (command) {
  this.printed = shell(this, command);
});

When("the user merges the report's branch with Git", function () {
  shell(this, `git merge --no-edit ${this.report.details.branch}`);
});

Given("{string} is a Git repository in which {string} and {string} are committed", function (directory, one, two) {
  for (const file of [one, two]) this.write(`${directory}/${file}`, "Original\n");
  const identity = ["useConfigOnly true", "name user", "email user@example.invalid"].map(
    (it) => `git config user.${it}`,
  );
  const commit = ["git init -q -b main", ...identity, "git add -A", "git commit -qm Commit"].join(" && ");
  this.commit = shell(this, `cd "${directory}" && ${commit} && git rev-parse HEAD`);
});

Given("{agent} has changed {string} in its worktree", async function (agent, file) {
  await this.call("root", "subagent", { name: agent, prompt: "Go.", agent_type: "writer" });
  await this.call(agent, "bash", { command: `echo Changed > ${file}` });
  await this.succeeds();
});

Then("the checkout is as it was committed", function () {
  assert.equal(shell(this, "git status --porcelain && git rev-parse HEAD"), this.commit);
});

Then("Git has {int} of our branches and {int} worktree(s)", function (branchCount, worktreeCount) {
  assert.equal(lineCount(shell(this, "git branch --list 'subagents/*'")), branchCount);
  assert.equal(lineCount(shell(this, "git worktree list")) - 1, worktreeCount);
  assert.equal(fs.readdirSync(`${this.machine.agentDir}/subagents/worktrees`).length, worktreeCount);
});
