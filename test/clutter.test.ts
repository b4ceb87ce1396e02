import { hostname } from "node:os";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findClutter, isAbandoned } from "../src/store/cleaning.ts";
import { sessionKey } from "../src/store/paths.ts";
import { diskError } from "./fakes/disk.ts";
import { agent, emptyStore, fileOf, STORE, session } from "./support/stored-trees.ts";

const ROOT = session("root");
const OTHER = session("other");
const KEY = sessionKey(ROOT);
const LOCK = `${STORE}/locks/${KEY}`;
const HOUR = 3_600_000;
const UNMERGED = "one has work that is not merged, or whose repository cannot be read";
const UNMOUNTED = "it may be on a drive that is not mounted";

const historyOf = (name) => agent(name).sessionFile;
const draftOf = (file) => `${file}.${"0".repeat(36)}.tmp`;
const pass = (ms) => vi.setSystemTime(Date.now() + ms);
const spared = (why) => ({ items: [], spared: [`The agents of /sessions/root.jsonl stay: ${why}.`] });
const NOTHING = { items: [], spared: [] };

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

/** Two sessions' files are there. The agents that `unmerged` names have work that is not merged. */
function setUp() {
  const store = emptyStore();
  for (const { sessionFile } of [ROOT, OTHER]) store.write(sessionFile);
  const unmerged = [];
  const branches = {
    holdsWork: async ({ sessionId }) => unmerged.includes(sessionId),
    clutter: vi.fn(async () => []),
  };
  const scope = { store: store.host, branches, own: undefined, kept: [] };
  const find = () => findClutter(scope, new Set());
  return {
    ...store,
    scope,
    unmerged,
    find,
    paths: async () => (await find()).items.flatMap(({ paths }) => paths),
    deleteSession: () => store.disk.unlinkSync(ROOT.sessionFile),
  };
}

test("SET08.1: a deleted session's tree is offered whole, with the root's file last", async () => {
  const { addChildren, addRemoved, deleteSession, find } = setUp();
  addChildren(ROOT, { lead: { hasChildren: true }, b: {} });
  addChildren(ROOT, { tester: {} }, { owner: agent("lead"), parent: ROOT });
  const list = addRemoved(ROOT, "removed");
  deleteSession();
  const clutter = await find();
  expect(clutter).toMatchObject({
    items: [{ kind: "tree", label: "/work/app: lead, lead > tester, b (its session was /sessions/root.jsonl)" }],
    spared: [],
  });
  const { paths } = clutter.items[0];
  const notes = [list, `${STORE}/away/${KEY}.log`, `${STORE}/at-work/${KEY}.json`, `${STORE}/windows/${KEY}.owner`];
  expect(paths.slice(0, -2).sort()).toEqual([...["lead", "tester", "b", "removed"].map(historyOf), ...notes].sort());
  expect(paths.slice(-2)).toEqual([fileOf(agent("lead")), fileOf(ROOT)]);
});

test.each(["a", "b", "c", "d"])(
  "SET08.2: the root's file goes last, whatever the files are called: %s",
  async (name) => {
    const { addChildren, deleteSession, paths } = setUp();
    addChildren(ROOT, { [name]: { hasChildren: true } });
    addChildren(ROOT, {}, { owner: agent(name), parent: ROOT });
    deleteSession();
    expect((await paths()).at(-1)).toBe(fileOf(ROOT));
  },
);

test("SET08.1: a tree with no agents goes by its session's file", async () => {
  const { addChildren, deleteSession, find } = setUp();
  addChildren(ROOT, {});
  deleteSession();
  expect((await find()).items).toMatchObject([{ label: "no agents (its session was /sessions/root.jsonl)" }]);
});

test("SET08.2: a history outside the store, or one that a session or another tree uses, outlives its tree", async () => {
  const { addChildren, deleteSession, paths, scope } = setUp();
  addChildren(ROOT, { own: {}, moved: session("moved", "/work"), shared: {}, opened: {}, shown: {} });
  addChildren(OTHER, { shared: {} });
  addChildren(agent("opened"), {});
  scope.own = agent("shown");
  deleteSession();
  expect((await paths()).filter((path) => path.endsWith(".jsonl"))).toEqual([historyOf("own")]);
});

test("SET08.1: a removed agent's history is offered with its file of children, unless a record still names it", async () => {
  const { addChildren, addRemoved, disk, find } = setUp();
  addRemoved(ROOT, "lead", "named", "cleaned");
  disk.unlinkSync(historyOf("cleaned"));
  addChildren(ROOT, { named: {} });
  addChildren(ROOT, {}, { owner: agent("lead"), parent: ROOT });
  const paths = [fileOf(agent("lead")), historyOf("lead")];
  expect(await find()).toEqual({
    items: [{ kind: "history", label: historyOf("lead"), paths, root: ROOT }],
    spared: [],
  });
});

test.each(["a", "removed"])("SET08.4: the unmerged work of %s keeps a deleted session's tree", async (name) => {
  const { addChildren, addRemoved, deleteSession, find, unmerged } = setUp();
  addChildren(ROOT, { a: {}, b: {} });
  addRemoved(ROOT, "removed", "merged");
  unmerged.push(name);
  deleteSession();
  const { items, spared: notes } = await find();
  expect(notes).toEqual(spared(UNMERGED).spared);
  expect(items.map(({ label }) => label)).toEqual((name === "a" ? ["removed", "merged"] : ["merged"]).map(historyOf));
});

test("SET08.1: a removed agent whose history has gone does not keep its tree", async () => {
  const { addChildren, addRemoved, deleteSession, disk, find } = setUp();
  addChildren(ROOT, {});
  addRemoved(ROOT, "cleaned");
  disk.unlinkSync(historyOf("cleaned"));
  deleteSession();
  expect((await find()).items).toMatchObject([{ kind: "tree" }]);
});

const window = (owner) => (store) => store.write(`${STORE}/windows/${KEY}.owner`, owner);

test.each([
  ["this window keeps it at work", ({ scope }) => scope.kept.push(OTHER, ROOT)],
  ["it has work to take back", ({ write }) => write(`${STORE}/away/${KEY}.json`)],
  ["its lock is held", ({ disk }) => disk.mkdirSync(LOCK, { recursive: true })],
  ["another Pi has it open", window(`2 ${hostname()}`)],
  ["a Pi on another machine had it open", window("3 another-machine")],
])("SET08.5: a tree stays if %s", async (_, use) => {
  const store = setUp();
  store.addChildren(ROOT, { a: {} });
  store.addRemoved(ROOT, "removed");
  use(store);
  expect(await store.find()).toEqual(NOTHING);
  store.deleteSession();
  expect(await store.find()).toEqual(spared("they are in use"));
});

test.each([
  ["this window keeps another at work", ({ scope }) => scope.kept.push(OTHER)],
  ["another has work to take back", ({ write }) => write(`${STORE}/away/${sessionKey(OTHER)}.json`)],
  ["this Pi was the last to have it", window(`1 ${hostname()}`)],
  ["the last Pi to have it has died", window(`3 ${hostname()}`)],
])("SET08.5: a tree is not in use because %s", async (_, arrange) => {
  const store = setUp();
  store.addChildren(ROOT, { a: {} });
  arrange(store);
  store.deleteSession();
  expect((await store.find()).items).toMatchObject([{ kind: "tree" }]);
});

test("SET08.6: a tree stays if a parent file is missing", async () => {
  const { addChildren, deleteSession, find } = setUp();
  addChildren(ROOT, { lead: { hasChildren: true } });
  deleteSession();
  expect(await find()).toEqual(spared("one of their parent files is damaged or missing"));
});

test("SET08.6: a tree stays if its session's folder has gone, or is newer than the tree", async () => {
  const { addChildren, disk, find } = setUp();
  addChildren(ROOT, { a: {} });
  disk.rmSync("/sessions", { recursive: true });
  expect(await find()).toEqual(spared(UNMOUNTED));
  pass(1000);
  disk.mkdirSync("/sessions");
  expect(await find()).toEqual(spared(UNMOUNTED));
});

test("SET08.6: a tree stays if its session's folder has not changed since the tree's last write", async () => {
  const { addChildren, deleteSession, find } = setUp();
  addChildren(ROOT, { lead: { hasChildren: true } });
  deleteSession();
  pass(1000);
  addChildren(ROOT, {}, { owner: agent("lead"), parent: ROOT });
  expect(await find()).toEqual(spared(UNMOUNTED));
});

test("SET08.6: a session that the disk will not tell about does not count as gone", async () => {
  const { addChildren, disk, find, fs } = setUp();
  addChildren(ROOT, { a: {} });
  const lstat = (path, options) => {
    if (path === ROOT.sessionFile) throw diskError("EACCES");
    return disk.lstatSync(path, options);
  };
  Object.defineProperty(fs, "lstatSync", { value: lstat });
  expect(await find()).toEqual(NOTHING);
});

test("SET08.1: a tree's draft is offered at once and under its lock, unless the tree is in use", async () => {
  const { addChildren, find, scope, write } = setUp();
  for (const root of [ROOT, OTHER]) addChildren(root, {});
  const [draft] = [ROOT, OTHER].map((root) => write(draftOf(fileOf(root))));
  scope.kept.push(OTHER);
  const expected = { items: [{ kind: "temporary", label: draft, paths: [draft], root: ROOT }], spared: [] };
  expect(await find()).toEqual(expected);
  pass(2 * HOUR);
  expect(await find()).toEqual(expected);
});

test("SET08.6: a draft of no tree is offered after an hour, but not that of a damaged file, or a copy", async () => {
  const { paths, write } = setUp();
  const draft = write(draftOf(fileOf(ROOT)));
  write(draftOf(write(fileOf(OTHER), "junk")));
  write(`${draft}.copy`);
  write(`${STORE}/sessions/notes.tmp`);
  pass(HOUR);
  expect(await paths()).toEqual([]);
  pass(1);
  expect(await paths()).toEqual([draft]);
});

test("SET08.1: a draft that its writer has renamed meanwhile is not abandoned", () => {
  expect(isAbandoned(setUp().fs, draftOf(fileOf(ROOT)))).toBe(false);
});

test("SET08.2: a trash folder that is a symlink is not followed", async () => {
  const { disk, find, write } = setUp();
  write("/work/app/precious");
  disk.mkdirSync(STORE);
  disk.symlinkSync("/work/app", `${STORE}/trash`);
  expect(await find()).toEqual(NOTHING);
});

test("SET08.5: Git's side is told whose each history is, and whether that tree is in use", async () => {
  const { addChildren, addRemoved, find, scope } = setUp();
  addChildren(ROOT, { a: {} });
  addChildren(OTHER, {});
  addRemoved(OTHER, "removed");
  scope.kept.push(ROOT);
  await find();
  const owners = new Map([
    [sessionKey(agent("a")), { root: ROOT, isInUse: true }],
    [sessionKey(agent("removed")), { root: OTHER, isInUse: false }],
  ]);
  expect(scope.branches.clutter).toHaveBeenCalledWith(owners, false);
});

test.each([
  ["damaged", ({ write }) => write(fileOf(ROOT), "junk")],
  ["missing", ({ addChildren }) => addChildren(ROOT, { lead: { hasChildren: true } })],
])("SET08.6: Git's side is told that it may not know every owner if a parent file is %s", async (_, damage) => {
  const store = setUp();
  store.addChildren(OTHER, {});
  damage(store);
  await store.find();
  expect(store.scope.branches.clutter).toHaveBeenCalledWith(expect.any(Map), true);
});
