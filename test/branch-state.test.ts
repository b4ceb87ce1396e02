import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BranchState } from "../src/git/branch.ts";

const BRANCH = { name: "subagents/a-12345678", target: "/work/app", worktree: "/worktrees/1234" };

function stored(facts) {
  const agentDir = fs.mkdtempSync(join(tmpdir(), "pst-branch-"));
  const folder = join(agentDir, "subagents/branches/a-12345678");
  onTestFinished(() => fs.rmSync(agentDir, { recursive: true }));
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(join(folder, "state.json"), JSON.stringify(facts));
  return () => BranchState.read(agentDir, BRANCH);
}

test("REL07: a branch's state in the flat form keeps what is still used, and is the same after a write", async () => {
  const setUp = { command: "npm ci", isInBase: true };
  const aside = { branch: BRANCH, usedBy: 7, parked: ["node_modules"], kept: ["out.log"] };
  const read = stored({
    ...aside,
    cutFrom: "b",
    formerBase: "a",
    hasBase: true,
    provided: [".env"],
    providedAt: 5,
    setUp,
  });
  const expected = {
    ...aside,
    stage: "whole",
    base: { commit: "b" },
    copies: { paths: [".env"], at: 5, setUp },
  };
  expect((await read()).facts).toMatchObject(expected);
  await (await read()).update({});
  expect((await read()).facts).toMatchObject(expected);
});

test.each([
  [{ isHalfMade: true }, "half-made"],
  [{ wasMerged: true }, "merged"],
  [{}, "whole"],
])("REL07: the flat form %j is at the stage %s", async (flags, stage) => {
  const { facts } = await stored({ cutFrom: "a", ...flags })();
  expect(facts).toMatchObject({ stage, base: { commit: "a" }, copies: { paths: [] }, kept: [] });
});
