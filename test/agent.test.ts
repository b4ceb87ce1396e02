import { expect, test } from "vitest";
import { Agent, costsOf, rootOf } from "../src/tree/agent.ts";

const stored = (tasks = []) => ({
  name: "a",
  record: { sessionId: "a", sessionFile: "/a.jsonl", state: "idle", roleSnapshot: {} },
  tasks,
  children: [],
});

/** A store of one root's children, which can tell whether it would restore. */
function setUp() {
  const [records, files] = [new Map([["a", stored().record]]), new Set()];
  const writer = {
    root: {},
    addRemovedCosts: async () => {},
    createParentFile: async ({ owner }) => void files.add(owner.sessionId),
    save: async (_lineage, name, record) => void (record ? records.set(name, record) : records.delete(name)),
  };
  const root = rootOf([stored()]);
  return { root, agent: root.children.get("a"), writer, records, files };
}

test("an agent that is idle after an aborted task shows no outcome", () => {
  expect(rootOf([stored([{ ending: { outcome: "aborted" } }])]).children.get("a").status).toBe("idle");
});

test("an agent is recorded as a parent with a file for its children", async () => {
  const { agent, writer, records, files } = setUp();
  await agent.lineage(writer);
  expect([records.get("a").hasChildren, [...files]]).toEqual([true, ["a"]]);
});

test("CT01.3: a late removal leaves alone the new agent that has taken the name", async () => {
  const { root, agent, writer, records } = setUp();
  await agent.remove(writer);
  const next = new Agent(root, "a", {});
  next.reserve(undefined);
  await next.save(writer, { sessionId: "next" });
  await agent.remove(writer);
  expect(root.children.get("a")).toBe(next);
  expect(records.get("a")).toEqual({ sessionId: "next" });
});

test("an agent that has no history yet has no cost, and no record to change", () => {
  const { root, writer } = setUp();
  const agent = new Agent(root, "new", {});
  expect(costsOf([agent])).toEqual(new Map());
  expect(() => agent.update(writer, { state: "running" })).toThrow("new has no history yet");
});

test("END02.1: of an agent at work in another window, only the tasks that have ended are over", () => {
  const tasks = [{ number: 1, ending: { outcome: "completed" } }, { number: 2 }];
  const root = rootOf([{ name: "a", record: { state: "running", sessionFile: "/a" }, tasks, children: [] }]);
  expect(root.children.get("a").pastTasks).toMatchObject([{ number: 1, path: ["a"], sessionFile: "/a" }]);
});

test("END02.1: an agent that has no history yet has no past tasks", () => {
  expect(new Agent(rootOf([]), "a", { id: "general" }).pastTasks).toEqual([]);
});
