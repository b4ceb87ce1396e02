import { expect, test } from "vitest";
import { rootOf } from "../src/tree/agent.ts";
import { delegationStatus } from "../src/tree/slots.ts";

test("MB06.2: a status keeps the running agents and the latest 50 at rest, and counts the others", () => {
  const stored = Array.from({ length: 53 }, (_, at) => ({
    name: `agent-${at + 1}`,
    record: { state: at === 0 ? "running" : "idle", roleSnapshot: { id: "general" } },
    tasks: [],
    children: [],
  }));
  const { delegation } = delegationStatus(rootOf(stored), [], 0, 8);
  expect(delegation).toMatchObject({ directSubagentCount: 53, omittedCount: 2, directSubagents: { length: 51 } });
  expect(delegation.directSubagents.slice(0, 2).map(({ name }) => name)).toEqual(["agent-1", "agent-4"]);
});
