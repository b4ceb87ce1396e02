import { expect, test } from "vitest";
import { nameRunningAfterCompaction } from "../src/child/running-note.ts";

test("END06.3: the notice after a summary names 50 agents and counts the rest, until it is removed", async () => {
  const handlers = new Map();
  const entries: object[] = [{ type: "compaction" }];
  const pi = Object.assign(Object.create(null), {
    on: (event, handler) => handlers.set(event, handler) && (() => handlers.delete(event)),
    appendEntry: (customType, data) => entries.push({ type: "custom", customType, data }),
  });
  const remove = nameRunningAfterCompaction(pi, async () => Array.from({ length: 53 }, (_, at) => `a${at + 1}`));
  await handlers.get("session_compact")();
  const ctx = { sessionManager: { getBranch: () => entries } };
  const { messages } = handlers.get("context_with_system")({ messages: [{ role: "compactionSummary" }] }, ctx);
  expect(messages[1].content).toContain('"a49", "a50" and 3 more.');
  remove();
  expect([...handlers.keys()]).toEqual([]);
});
