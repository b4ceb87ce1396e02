import { expect, test } from "vitest";
import { Agent, rootOf } from "../src/tree/agent.ts";
import { pastTasksOf, wasCutOff } from "../src/tree/unreported.ts";

test.each([
  ["user", false],
  ["parent", false],
  ["call", false],
  ["itself", false],
  ["shutdown", true],
  ["handover", true],
  ["owner", true],
  ["lock", true],
])("KEEP05.1: whether a task that was stopped by %s was cut off: %s", (stoppedBy, isCutOff) => {
  expect(wasCutOff({ ending: { outcome: "aborted" }, stoppedBy })).toBe(isCutOff);
});

test("END02.1: of an agent at work in another window, only the tasks that have ended are over", () => {
  const tasks = [{ number: 1, ending: { outcome: "completed" } }, { number: 2 }];
  const root = rootOf([{ name: "a", record: { state: "running", sessionFile: "/a" }, tasks, children: [] }]);
  expect(pastTasksOf(root.children.get("a"))).toMatchObject([{ number: 1, path: ["a"], sessionFile: "/a" }]);
});

test("END02.1: an agent that has no history yet has no past tasks", () => {
  expect(pastTasksOf(new Agent(rootOf([]), "a", { id: "general" }))).toEqual([]);
});
