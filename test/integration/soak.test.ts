import { expect, test } from "vitest";
import { soakRound } from "../soak/round.ts";

test("REL04: after SIGKILL at three seeded moments, every accepted agent is listed and can be asked", async () => {
  const tasks = [];
  for (const seed of [1, 2, 3]) tasks.push(...(await soakRound(seed)));
  expect(tasks.filter(({ fate }) => fate === "neither" || fate === "repeated")).toEqual([]);
  expect(tasks.map(({ fate }) => fate)).toContain("interrupted");
});
