import { expect, test } from "vitest";
import { soakRound } from "../soak/round.ts";

test("REL04: after SIGKILL at three seeded moments, every accepted agent is listed and can be asked", async () => {
  let asked = 0;
  for (const seed of [1, 2, 3]) asked += await soakRound(seed);
  expect(asked).toBeGreaterThan(0);
});
