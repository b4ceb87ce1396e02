import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const MAIN = fileURLToPath(new URL("../seeded-git/main.ts", import.meta.url));

/** In a process of its own, since it replaces parts of `node:fs`. */
const play = (...args) => spawnSync(process.execPath, [MAIN, ...args], { encoding: "utf8" });

// No Pi takes part, so one version is enough.
const isRepeat = process.env.PI_UNDER_TEST === "baseline";

function holds(context, first) {
  context.skip(isRepeat);
  const { status, stdout, stderr } = play("2", "--from", first);
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/^[1-9]\d* kills: .*\n2 seeds, 0 failed/m);
}

test("WT05.4: seeded moves and kills on real Git lose no work, invent none, and leave the checkout alone", (context) =>
  holds(context, "1"));

test("two more seeds of moves and kills on real Git @extra", (context) => holds(context, "3"));
