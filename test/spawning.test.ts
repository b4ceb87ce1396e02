import { expect, test } from "vitest";
import { planSpawn } from "../src/tree/spawning.ts";

/** The role that a new agent gets. Only another extension's order can have these options. */
function roleFor(keys, order) {
  const delegation = { cwd: "/work/app", role: (id) => ({ id, ...keys }) };
  return planSpawn({ parent: { thinking: "off" }, ...order }, delegation, { settings: {} }).role;
}

test.each([
  { role: undefined, order: 3, limit: 3 },
  { role: 5, order: 3, limit: 3 },
  { role: 5, order: 9, limit: 5 },
  { role: 5, order: undefined, limit: 5 },
  { role: undefined, order: undefined, limit: undefined },
])("SET06.3: a role's $role turns and an order's $order allow $limit", ({ role, order, limit }) => {
  expect(roleFor({ maxTurns: role }, { maxTurns: order }).maxTurns).toBe(limit);
});

test("LIM02.3: an order for no isolation leaves the role's", () => {
  expect(roleFor({ isolation: "worktree" }, { isolation: "none" }).isolation).toBe("worktree");
});
