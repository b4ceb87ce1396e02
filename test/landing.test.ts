import { expect, test } from "vitest";
import { SubagentError } from "../src/model/errors.ts";
import { Agent, rootOf } from "../src/tree/agent.ts";
import { landingRequest } from "../src/tree/landing.ts";

const branch = (name) => ({ name, target: "/work/app", worktree: `/worktrees/${name}` });

/** "a" has a branch and has had these tasks, "new" has no history yet, and "old" is a stray. */
function requestFor(whose, firstLines = []) {
  const tasks = firstLines.map((firstLine) => ({ firstLine }));
  const root = rootOf([{ name: "a", record: { state: "idle", branch: branch("a") }, tasks, children: [] }]);
  new Agent(root, "new", { id: "general" }).reserve(undefined);
  const services = { leftovers: { strays: [{ branch: branch("old") }] }, attached: { config: {} } };
  const mandate = () => new SubagentError("INVALID_CONFIG", "The settings are broken.");
  return landingRequest(services, root, { mandate }, whose);
}

test.each([
  { whose: ["a"], tasks: ["One", "Two", "Three"], agent: "a", task: "Three", isStray: false },
  { whose: ["a"], tasks: [], agent: "a", task: "", isStray: false },
  { whose: { stray: "old" }, tasks: [], agent: "old", task: "", isStray: true },
])("WT10.4: what a kill left of $agent is committed as unfinished, under the task $task", (row) => {
  const { whose, tasks, agent, task, isStray } = row;
  const summary = { agent, task, report: "", isUnfinished: true };
  expect(requestFor(whose, tasks)).toMatchObject({ checkout: "/work/app", summary, isStray });
});

test.each([
  { what: "an agent with no history yet", whose: ["new"], message: '"new" has no branch.' },
  { what: "a stray that is gone", whose: { stray: "gone" }, message: '"gone" has no branch.' },
])("WT10.1: $what has nothing to land", ({ whose, message }) => {
  expect(() => requestFor(whose)).toThrow(message);
});
