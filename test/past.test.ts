import { expect, test } from "vitest";
import { ENTRY } from "../src/model/mail.ts";
import { wordOf } from "../src/model/status.ts";
import { NO_USAGE } from "../src/model/task.ts";
import { readPast } from "../src/store/past.ts";
import { lockPath } from "../src/store/paths.ts";
import { AGENT_DIR, diskError } from "./fakes/disk.ts";
import { agent, emptyStore, fileOf, headerIn, linesOf, STORE, session } from "./support/stored-trees.ts";

const ROOT = session("root");

function endedAs(outcome, timestamp) {
  const data = { number: 1, firstLine: "Go.", usage: NO_USAGE, ending: { outcome, elapsedMs: 5 } };
  return [{ type: "custom", customType: ENTRY.taskEnded, data, timestamp }];
}

const namesIn = async ({ host }, cwd = "/work/app") =>
  (await readPast(host, cwd)).agents.map(({ path }) => path.join(" > "));

test.each([
  ["running", "held", { state: "running" }],
  ["running", "held", { state: "opening", entries: endedAs("completed") }],
  ["interrupted", "free", { state: "running" }],
  ["idle", "free", { state: "opening" }],
  ["done", "free", { state: "running", entries: endedAs("completed") }],
  ["failed", "free", { entries: endedAs("failed") }],
  ["interrupted", "free", { state: "interrupted", entries: endedAs("aborted") }],
  ["stopped", "free", { state: "interrupted", stopped: true, entries: endedAs("aborted") }],
  ["interrupted", "free", { state: "interrupted" }],
])("SET07.1: an agent is listed as %s with the lock %s (%#)", async (word, lock, record) => {
  const { disk, host, addChildren } = emptyStore();
  addChildren(ROOT, { a: record, resting: {} });
  if (lock === "held") disk.mkdirSync(lockPath(AGENT_DIR, ROOT), { recursive: true });
  const { agents } = await readPast(host, "/work/app");
  expect(Object.fromEntries(agents.map((it) => [it.path[0], wordOf(it.status)]))).toEqual({ a: word, resting: "idle" });
});

test("SET07.1: the newest agent comes first, with its role and its branch", async () => {
  const { host, addChildren } = emptyStore();
  const branch = { name: "subagents/new", target: "main", worktree: "/worktree" };
  addChildren(ROOT, {
    middle: { entries: endedAs("completed", "2026-01-02") },
    new: { entries: endedAs("completed", "2026-01-03"), branch },
    old: { entries: endedAs("completed", "2026-01-01") },
  });
  expect(await readPast(host, "/work/app")).toMatchObject({
    agents: [{ path: ["new"], role: "general", branch: "subagents/new" }, { path: ["middle"] }, { path: ["old"] }],
    passedOver: [],
  });
});

test("SET07.1: a project is the whole checkout, and outside Git the directory and what lies below it", async () => {
  const store = emptyStore();
  store.addChildren(session("one"), { top: { cwd: "/work/app" } });
  store.addChildren(session("two"), { below: { cwd: "/work/app/src/ui" } });
  store.addChildren(session("three"), { beside: { cwd: "/work/other" } });
  expect(await namesIn(store, "/work/app/src")).toEqual(["below"]);
  store.write("/work/app/.git/HEAD");
  expect((await namesIn(store, "/work/app/src")).sort()).toEqual(["below", "top"]);
});

test("SET07.1: an agent belongs to the project of its session, wherever it worked", async () => {
  const store = emptyStore();
  store.write(ROOT.sessionFile, linesOf([headerIn("/work/app")]));
  store.addChildren(ROOT, { a: { cwd: "/work/other" } });
  store.addChildren(session("with nothing left"), {});
  expect(await namesIn(store)).toEqual(["a"]);
  expect(await namesIn(store, "/work/other")).toEqual([]);
});

test("SET07.1: a removed agent is listed without a name for as long as its history is there", async () => {
  const { disk, host, addChildren, addRemoved } = emptyStore();
  addRemoved(ROOT, "removed", "cleaned", "whose removal was cut short");
  disk.unlinkSync(agent("cleaned").sessionFile);
  addChildren(ROOT, { "whose removal was cut short": { entries: endedAs("completed", "2000-01-01") } });
  expect(await readPast(host, "/work/app")).toMatchObject({
    agents: [
      { path: [], role: undefined, status: "idle", history: agent("removed").sessionFile },
      { path: ["whose removal was cut short"] },
    ],
    passedOver: [],
  });
});

test("SET07.6: an unreadable list of removed agents hides no other agent", async () => {
  const store = emptyStore();
  store.addChildren(ROOT, { a: {} });
  const list = store.addRemoved(ROOT, "removed");
  store.hooks.before = (_, path) => {
    if (path === list) throw diskError("EACCES");
  };
  expect(await namesIn(store)).toEqual(["a"]);
});

test("SET07.6: a history that cannot be read is named with the cause", async () => {
  const { disk, host, write, addChildren } = emptyStore();
  addChildren(ROOT, { whole: {}, missing: {}, empty: {} });
  disk.unlinkSync(agent("missing").sessionFile);
  write(agent("empty").sessionFile);
  expect((await readPast(host, "/work/app")).passedOver).toEqual([
    `${STORE}/histories/missing.jsonl: it is missing`,
    `${STORE}/histories/empty.jsonl: it is empty or has no header`,
  ]);
});

const edit = (from, to) => (disk, file) => disk.writeFileSync(file, disk.readFileSync(file, "utf8").replace(from, to));

test.each([
  ["is not JSON", edit("{", "")],
  ["has a later format", edit('"schemaVersion":1', '"schemaVersion":2')],
  ["has a damaged entry", edit('"idle"', '"asleep"')],
  ["is another session's", edit('"owner":{"sessionId":"root"', '"owner":{"sessionId":"other"')],
  [
    "is a symlink",
    (disk, file) => {
      disk.renameSync(file, `${file}.moved`);
      disk.symlinkSync(`${file}.moved`, file);
    },
  ],
])("SET07.6: a parent file that %s is named, and its agents are not listed", async (_, damage) => {
  const { disk, host, addChildren } = emptyStore();
  addChildren(ROOT, { a: {} });
  damage(disk, fileOf(ROOT));
  const passedOver = [`${fileOf(ROOT)}: it is not a valid parent file`];
  expect(await readPast(host, "/work/app")).toEqual({ agents: [], passedOver });
});

test("SET07.6: parent files that form a cycle are each read once", async () => {
  const store = emptyStore();
  store.addChildren(ROOT, { lead: { hasChildren: true } });
  store.addChildren(ROOT, { lead: { hasChildren: true } }, { owner: agent("lead"), parent: ROOT });
  expect((await namesIn(store)).sort()).toEqual(["lead", "lead > lead"]);
});
