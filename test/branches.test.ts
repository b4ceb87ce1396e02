import { expect, test } from "vitest";
import { Agent, rootOf } from "../src/tree/agent.ts";
import { Branches } from "../src/tree/branches.ts";

const branch = (name, target = "/work/app") => ({ name, target, worktree: `/worktrees/${name}` });

/** The agent "a", whose branch is "a", and a Git that has these unmerged branches. */
function setUp(own, ...others) {
  const branches = new Set([own, ...others]);
  const root = rootOf([
    { name: "a", record: { state: "idle", branch: own, roleSnapshot: {} }, tasks: [], children: [] },
  ]);
  const has = (name) => [...branches].some((it) => it.name === name);
  const leftovers = new Branches({
    findAll: async (directories) => [...branches].filter(({ target }) => directories.includes(target)),
    survey: async (asked) => asked.map(({ name }) => [name, { unmerged: has(name) ? name : undefined }]),
  });
  const strays = () => leftovers.strays.map(({ leftover }) => leftover.unmerged);
  return { branches, agent: root.children.get("a"), leftovers, strays };
}

test("WT06.4: strays are looked for in the given directories and in the agents' own, and no agent's branch is one", async () => {
  const others = [branch("near"), branch("far", "/work/lib"), branch("unrelated", "/work/other")];
  const { agent, leftovers, strays } = setUp(branch("a", "/work/lib"), ...others);
  expect(strays()).toEqual([]);
  await leftovers.refreshAll([agent], ["/work/app"]);
  expect(strays()).toEqual(["near", "far"]);
});

test("WT06.4: a removed agent's branch stays a stray, wherever it is, until it is gone", async () => {
  const own = branch("a", "/work/lib");
  const { branches, agent, leftovers, strays } = setUp(own);
  await leftovers.notesOnRemoval(agent);
  await leftovers.refreshAll([], ["/work/app"]);
  expect(strays()).toEqual(["a"]);
  branches.delete(own);
  await leftovers.refresh([own]);
  expect(strays()).toEqual([]);
});

test("ISO07.4: an agent that is at work, or has no history yet, has left nothing", async () => {
  const { agent, leftovers } = setUp(branch("a"));
  const child = new Agent(agent, "new", { id: "general" });
  for (const live of [agent, child]) live.reserve(undefined);
  await leftovers.refreshAll([agent, child], ["/work/app"]);
  expect(leftovers.of(agent)).toBeUndefined();
  expect(await leftovers.notesBelow(agent)).toEqual([]);
});
