import { expect, test } from "vitest";
import { EvidenceLog, relativeTo } from "../src/tree/task/watch.ts";

const NONE = { filesChanged: [], commands: 0, failedCommands: [], overlaps: [] };

test("FAN08.1: every command counts, and the last three that failed are named", () => {
  const log = new EvidenceLog(undefined);
  for (const command of ["one", "two", "three", "four"]) log.toolEnded({ command, isError: true });
  expect(log.evidence).toEqual({ ...NONE, commands: 4, failedCommands: ["two", "three", "four"] });
});

test("FAN08.1: a task that changes a whole repository names 500 files and 500 overlaps", () => {
  const log = new EvidenceLog(undefined);
  for (let n = 1; n <= 501; n++) {
    log.changed(`/app/${n}`);
    log.siblingChanged(`/app/${n}`, "b");
  }
  const { filesChanged, overlaps } = log.evidence;
  expect([filesChanged.length, overlaps.length]).toEqual([500, 500]);
});

test("FAN08.2: a continued task keeps the evidence of the one that it carries on", () => {
  const overlaps = [{ file: "/app/x", agent: "b" }];
  const before = { filesChanged: ["/app/x"], commands: 2, failedCommands: ["false"], overlaps };
  expect(new EvidenceLog(before).evidence).toEqual(before);
});

test.each([
  ["/work/app", "/work/app/src/x.ts", "src/x.ts"],
  ["C:\\app", "C:\\app\\x.ts", "x.ts"],
  ["/work/app", "/work/apple/x.ts", "/work/apple/x.ts"],
  ["/work/app", "/work/lib/x.ts", "/work/lib/x.ts"],
  ["/work/app", "/work/app", "/work/app"],
])("FAN08.1: in %s, the file %s is shown as %s", (cwd, file, shown) => {
  expect(relativeTo(cwd, { ...NONE, filesChanged: [file] }).filesChanged).toEqual([shown]);
});
