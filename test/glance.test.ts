import { expect, test, vi } from "vitest";
import { ENTRY } from "../src/model/mail.ts";
import { NO_USAGE } from "../src/model/task.ts";
import { glanceAt, headerOf } from "../src/store/past.ts";
import { createDisk } from "./fakes/disk.ts";
import { headerIn, linesOf } from "./support/stored-trees.ts";

const FILE = "/work/history.jsonl";
const HEADER = headerIn("/work/app");

const custom = (customType, data) => ({ type: "custom", customType, data });
const start = (number, fields) => custom(ENTRY.taskStarted, { number, firstLine: `Task ${number}`, ...fields });
const refusal = (number) => custom(ENTRY.taskEnded, { number, refused: true });
const message = (role, content, usage) => ({ type: "message", message: { role, content, usage } });
const reply = (total, text = "Done.") => message("assistant", text, { ...NO_USAGE, cost: { total } });
const longReply = (total) => reply(total, "x".repeat(40_000));

function end(number, cost, fields) {
  const ending = { outcome: "completed", elapsedMs: 5 };
  const usage = { ...NO_USAGE, cost };
  return custom(ENTRY.taskEnded, { number, firstLine: `Task ${number}`, usage, ending, ...fields });
}

function diskWith(text) {
  const disk = createDisk();
  disk.writeFileSync(FILE, text);
  disk.utimesSync(FILE, 7, 7);
  return disk;
}

const glance = (...entries) => glanceAt(diskWith(linesOf([HEADER, ...entries])), FILE);

test.each([
  ["no task", [], 0],
  ["one task", [start(1), reply(1), end(1, 1)], 1],
  ["one long task", [start(1), longReply(1), end(1, 1)], 1],
  ["a long task after another", [start(1), end(1, 1), start(2), longReply(2), end(2, 2, { costBefore: 1 })], 3],
  ["a task that was cut off", [start(1), reply(1), reply(2)], 3],
  ["a task that was cut off after another", [start(1), reply(1), end(1, 1), start(2), reply(2)], 3],
  ["a task that was cut off after a long one", [start(1), longReply(1), end(1, 1), start(2), reply(2)], 3],
  ["an entry after the last ending", [start(1), end(1, 1), start(2), end(2, 2, { costBefore: 1 }), reply(4)], 7],
  ["endings that each tell their own cost only", [start(1), end(1, 1), start(2), end(2, 2), start(3), end(3, 4)], 7],
  ["such endings, after a long first task", [start(1), longReply(1), end(1, 1), start(2), end(2, 2)], 3],
  ["a first task that was refused", [start(1), refusal(1), start(2), end(2, 2)], 2],
])("SET07.1: the whole cost is known of a history with %s", (_, entries, cost) => {
  expect(glance(...entries)).toMatchObject({ cost, isCostPartial: false });
});

test.each([
  ["a long task that was cut off", [start(1), longReply(1), reply(2)], 2],
  ["an ending that tells its own cost only", [start(1), end(1, 1), start(2), longReply(2), end(2, 2)], 2],
  ["two such endings", [start(1), end(1, 1), start(2), longReply(2), end(2, 2), start(3), end(3, 4)], 6],
])("SET07.1: the middle of a long history is not read, so the cost is a lower bound with %s", (_, entries, cost) => {
  expect(glance(...entries)).toMatchObject({ cost, isCostPartial: true });
});

test.each([
  ["has ended", [start(1), end(1, 0)], undefined, "completed"],
  ["is open", [start(1), reply(0)], undefined, undefined],
  ["is its second, and has ended", [start(1), end(1, 0), start(2), end(2, 0)], "Task 2", "completed"],
  ["is its second, and is open", [start(1), end(1, 0), start(2), reply(0)], "Task 2", undefined],
  ["was refused", [start(1), end(1, 0), start(2), refusal(2)], undefined, "completed"],
  ["precedes another extension's entry", [start(1), end(1, 0), custom("other", {})], undefined, "completed"],
])("SET07.1: the outcome and the latest task of an agent whose last task %s", (_, entries, latestTask, outcome) => {
  const seen = glance(...entries);
  expect([seen.task, seen.latestTask, seen.outcome]).toEqual(["Task 1", latestTask, outcome]);
});

test.each([
  ["a prompt of many pages", [start(1, { prompt: "x".repeat(40_000) })], "Task 1"],
  ["quotes in its first line", [start(1, { firstLine: 'Say "hi" to C:\\.' })], 'Say "hi" to C:\\.'],
  ["a number of two digits", [start(12), end(12, 0), start(13)], "Task 12"],
  ["a start that lies beyond what is read", [longReply(0), start(2)], "Task 2"],
  ["nothing recorded", [], ""],
])("SET07.1: a task is named even with %s", (_, entries, task) => {
  expect(glance(...entries).task).toBe(task);
});

test("SET07.5: a history that records no tasks is named by the first line of its first prompt", () => {
  const entries = [reply(0, "Hello."), message("user", "\n Map the code.\nAll of it."), message("user", "Again.")];
  expect(glance(...entries).task).toBe("Map the code.");
});

test("SET07.1: the date is that of the last entry, or else that of the file", () => {
  const dated = (entry, timestamp) => ({ ...entry, timestamp });
  expect(glance(dated(start(1), "1970-01-01T00:00:01Z"), dated(reply(0), "1970-01-01T00:00:02Z")).at).toBe(2000);
  expect(glance(start(1), longReply(0)).at).toBe(7000);
});

test("SET07.6: a line that is no entry, or was cut off, is skipped", () => {
  const disk = diskWith(`${linesOf([HEADER, start(1), null, reply(1)])}{"type":"mess`);
  expect(glanceAt(disk, FILE)).toMatchObject({ task: "Task 1", cost: 1, at: 7000 });
});

test.each([
  ["is empty", ""],
  ["starts with another entry", linesOf([{ type: "message", cwd: "/work/app" }, HEADER])],
  ["names no directory", linesOf([{ type: "session" }])],
  ["has its header on the second line", `junk\n${linesOf([HEADER])}`],
])("SET07.6: a history that %s cannot be read", (_, text) => {
  expect(() => glanceAt(diskWith(text), FILE)).toThrow("it is empty or has no header");
  expect(headerOf(diskWith(text), FILE)?.cwd).toBeUndefined();
});

test("SET07.6: only a file is opened", () => {
  expect(() => glanceAt(createDisk(), "/work/app")).toThrow("it is not a file");
});

test.each([linesOf([HEADER]), "junk"])("SET07.4: a history is not left open: %j", (text) => {
  const disk = diskWith(text);
  const open = vi.spyOn(disk, "openSync");
  headerOf(disk, FILE)?.cwd;
  expect(() => disk.fstatSync(open.mock.results[0].value)).toThrow("EBADF");
});

test("SET07.1: a history that ends with its whole cost is read for at most 8 KiB", () => {
  const disk = diskWith(linesOf([HEADER, start(1), longReply(1), end(1, 1)]));
  const read = vi.spyOn(disk, "readSync");
  glanceAt(disk, FILE);
  expect(read.mock.results.reduce((bytes, { value }) => bytes + value, 0)).toBeLessThanOrEqual(8192);
});
