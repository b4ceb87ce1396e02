import { expect, test } from "vitest";
import { SubagentError } from "../src/model/errors.ts";
import { Agent, rootOf } from "../src/tree/agent.ts";
import { Commands } from "../src/tree/commands.ts";

const branch = (name) => ({ name, target: "/work/app", worktree: `/worktrees/${name}` });

/** "a" has a branch, "new" has no history yet, and "old" is a stray. */
function requestFor(whose) {
  const root = rootOf([{ name: "a", record: { state: "idle", branch: branch("a") }, tasks: [], children: [] }]);
  new Agent(root, "new", { id: "general" }).reserve(undefined);
  const services = {
    branches: { strays: [{ branch: branch("old") }] },
    attached: { config: { settings: {} } },
    worktrees: { diff: async (request) => request },
  };
  const caller = { mandate: new SubagentError("INVALID_CONFIG", "The settings are broken.") };
  return new Commands({ services, periods: { tree: root } }, caller).diff(whose);
}

test.each([
  { whose: ["a"], agent: "a", isStray: false },
  { whose: { stray: "old" }, agent: "old", isStray: true },
])("WT10.4: what a kill left of $agent is committed as unfinished", async (row) => {
  const { whose, agent, isStray } = row;
  const summary = { agent, report: "", isUnfinished: true };
  expect(await requestFor(whose)).toMatchObject({ checkout: "/work/app", summary, isStray });
});

test.each([
  { what: "an agent with no history yet", whose: ["new"], message: '"new" has no branch.' },
  { what: "a stray that is gone", whose: { stray: "gone" }, message: '"gone" has no branch.' },
])("WT10.1: $what has nothing to land", async ({ whose, message }) => {
  await expect(requestFor(whose)).rejects.toThrow(message);
});
