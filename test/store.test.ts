import { hostname } from "node:os";
import { afterEach, expect, test, vi } from "vitest";
import { NO_USAGE } from "../src/model/task.ts";
import { identifyRoot } from "../src/store/inventory.ts";
import { parentFilePath } from "../src/store/paths.ts";
import { createStore } from "../src/store/store.ts";
import { AGENT_DIR, createDisk, diskError, viewOf } from "./fakes/disk.ts";

const ROOT = { sessionId: "root", sessionFile: "/work/app/root.jsonl" };
const TOP = { owner: ROOT, parent: null };
const STORE = `${AGENT_DIR}/subagents`;
const ROLE = { id: "general", source: "/general.md", contentHash: "0", prompt: "" };

/** A store in memory. `hooks.before` sees each operation first, and may throw. */
function setUp() {
  const disk = createDisk();
  const hooks = { before: (_operation, _path) => {} };
  const reads = [];
  const fs = viewOf(disk, (operation, path) => hooks.before(operation, path), reads);
  const host = { fs, agentDir: AGENT_DIR, pid: 1, isAlive: () => true, ownLocks: new Map() };
  return {
    disk,
    hooks,
    reads,
    store: createStore(host, ROOT),
    rival: createStore({ ...host, ownLocks: new Map() }, ROOT),
  };
}

async function addAgent(writer, name, fields = {}) {
  const history = await writer.createHistory("/work/app");
  await writer.save(TOP, name, { ...history.identity, roleSnapshot: ROLE, state: "idle", ...fields });
  return history;
}

const lockIn = (disk) => `${STORE}/locks/${disk.readdirSync(`${STORE}/locks`).sort()[0]}`;

afterEach(() => void vi.useRealTimers());

test("F02.1: changes to one file that come together share one write", async () => {
  const { hooks, store } = setUp();
  const writer = await store.acquire(() => {});
  const operations = [];
  hooks.before = (operation) => void operations.push(operation);
  const record = (name) => ({ sessionId: name, sessionFile: `/${name}`, roleSnapshot: ROLE, state: "idle" });
  await Promise.all(["a", "b", "c"].map((name) => writer.save(TOP, name, record(name))));
  expect(operations.filter((operation) => operation === "rename")).toHaveLength(1);
  expect((await writer.restore()).map(({ name, tasks }) => [name, tasks])).toEqual([
    ["a", []],
    ["b", []],
    ["c", []],
  ]);
});

test("R03.2: an agent that is about to get its first child already has its file of children", async () => {
  const writer = await setUp().store.acquire(() => {});
  const { identity } = await addAgent(writer, "lead", { hasChildren: true });
  await expect(writer.restore()).rejects.toThrow("is missing");
  await writer.createParentFile({ owner: identity, parent: ROOT });
  expect(await writer.restore()).toMatchObject([{ name: "lead", children: [] }]);
});

test("C02.3: a file that was written once, and never read since, is missed when it goes", async () => {
  const { disk, store } = setUp();
  const writer = await store.acquire(() => {});
  await addAgent(writer, "a");
  disk.unlinkSync(parentFilePath(AGENT_DIR, ROOT));
  await expect(addAgent(writer, "b")).rejects.toThrow("is missing");
});

test("F04.1: a history whose header was only half written is taken back", async () => {
  const { disk, hooks, store } = setUp();
  const writer = await store.acquire(() => {});
  hooks.before = (operation, path) => {
    if (operation !== "writeFile") return;
    disk.writeFileSync(path, '{"type":"sess');
    throw diskError("ENOSPC");
  };
  await expect(writer.createHistory("/work/app")).rejects.toThrow("ENOSPC");
  expect(disk.readdirSync(`${STORE}/histories`)).toEqual([]);
});

test("END01.1: a history is read again for its tasks only once it has grown", async () => {
  const { reads, store } = setUp();
  const writer = await store.acquire(() => {});
  const history = await addAgent(writer, "a", { state: "interrupted" });
  const timesRead = () => reads.filter((path) => path === history.identity.sessionFile).length;
  const tasks = async () => (await store.peek()).agents[0].tasks;
  expect(await tasks()).toEqual([{ number: 0, firstLine: "", usage: NO_USAGE }]);
  await tasks();
  expect(timesRead()).toBe(1);
  await writer.startTask(history, { number: 1, firstLine: "Go." }, []);
  expect(await tasks()).toMatchObject([{ number: 1, firstLine: "Go." }]);
});

test("END02.2: an ending that this window wrote, after the unread mail, is known without another read", async () => {
  const { reads, store } = setUp();
  const writer = await store.acquire(() => {});
  const { identity } = await addAgent(writer, "a");
  const ending = { outcome: "completed", elapsedMs: 5 };
  const task = { number: 1, firstLine: "Café.", model: { provider: "p", id: "m" }, usage: NO_USAGE, ending };
  const receipt = { sessionFile: "/x.jsonl", task: 1 };
  await writer.endTask(identity, task, [{ customType: "subagent-report", content: "Done.", details: receipt }]);
  reads.length = 0;
  expect((await store.peek()).agents[0].tasks).toEqual([task]);
  expect(reads).not.toContain(identity.sessionFile);
  expect((await writer.readHistory(identity)).receipts.current).toEqual(
    new Map([[`task ${receipt.task} in ${receipt.sessionFile}`, "report"]]),
  );
});

test.each(["taken", "released"])("END02.1: a tree whose lock is %s while it is read counts as in use", async (what) => {
  const { disk, hooks, store, rival } = setUp();
  const writer = await store.acquire(() => {});
  await addAgent(writer, "a", { state: "running" });
  const lock = lockIn(disk);
  if (what === "taken") disk.rmdirSync(lock);
  hooks.before = (operation, path) => {
    if (operation === "readFile" && path.endsWith(".json")) disk[what === "taken" ? "mkdirSync" : "rmdirSync"](lock);
  };
  expect(await rival.peek()).toMatchObject({ inUse: true, agents: [{ record: { state: "running" } }] });
});

test("F02.3: a lock is stale once it has gone 10 s without a refresh", async () => {
  vi.useFakeTimers();
  const { disk, store, rival } = setUp();
  await store.acquire(() => {});
  const refreshed = disk.statSync(lockIn(disk)).mtimeMs;
  vi.setSystemTime(refreshed + 9_999);
  expect((await rival.peek()).inUse).toBe(true);
  vi.setSystemTime(refreshed + 10_000);
  expect((await rival.peek()).inUse).toBe(false);
});

const REFRESH_FAULTS = {
  "the disk is read-only": ["STORE_ERROR", "EROFS", () => {}],
  "another window has stamped it": ["ROOT_SCOPE_IN_USE", "took over", (disk, lock) => disk.utimesSync(lock, 1, 1)],
  "another window has removed it": ["ROOT_SCOPE_IN_USE", "took over", (disk, lock) => disk.rmdirSync(lock)],
};

test.each(Object.keys(REFRESH_FAULTS))("END09.2: a lock that is not refreshed because %s is lost", async (fault) => {
  vi.useFakeTimers();
  const [code, words, cause] = REFRESH_FAULTS[fault];
  const { disk, hooks, store } = setUp();
  const losses = [];
  const writer = await store.acquire((loss) => losses.push(loss));
  const lock = lockIn(disk);
  hooks.before = (operation) => {
    // Node's errors name their system call. Those of memfs do not.
    if (operation === "utimes") throw Object.assign(diskError("EROFS"), { syscall: "utime" });
    if (operation === "stat" && !disk.existsSync(lock)) throw Object.assign(diskError("ENOENT"), { syscall: "stat" });
  };
  cause(disk, lock);
  await vi.advanceTimersByTimeAsync(15_000);
  expect(losses).toMatchObject([{ code, message: expect.stringContaining(words) }]);
  expect(writer.lost).toBe(losses[0]);
  await expect(writer.createHistory("/work/app")).rejects.toBe(losses[0]);
});

test.each(["has been removed", "is another's"])("REL05.2: a lock whose owner file %s is left alone", async (what) => {
  vi.useFakeTimers();
  const { disk, store } = setUp();
  const losses = [];
  const writer = await store.acquire((loss) => losses.push(loss));
  const lock = lockIn(disk);
  if (what === "is another's") disk.writeFileSync(`${lock}.owner`, `2 ${hostname()} token`);
  else disk.unlinkSync(`${lock}.owner`);
  await Promise.allSettled([writer.createHistory("/work/app"), writer.createHistory("/work/app")]);
  expect(losses).toHaveLength(1);
  await writer.release();
  await expect(store.acquire(() => {})).rejects.toThrow("Another Pi window");
});

const LINKED = { sessionId: "root", sessionFile: "/work/link/root.jsonl" };

/** Stores an empty tree for each root, after a file that is damaged and one that cannot be read. */
function diskWith(session, roots) {
  const disk = createDisk();
  disk.symlinkSync("/work/app", "/work/link");
  if (session !== undefined) disk.writeFileSync(ROOT.sessionFile, session);
  disk.mkdirSync(`${STORE}/sessions/0.json`, { recursive: true });
  disk.writeFileSync(`${STORE}/sessions/00.json`, "junk");
  for (const root of roots) {
    const file = { schemaVersion: 1, root, owner: root, parent: null, children: {} };
    disk.writeFileSync(parentFilePath(AGENT_DIR, root), JSON.stringify(file));
  }
  return disk;
}

test.each([
  ["a call", '{"toolName":"subagent"}', LINKED],
  ["a report", '{"customType":"subagent-report"}', LINKED],
  ["no sign of agents", '{"toolName":"bash"}', ROOT],
  ["no file yet", undefined, ROOT],
])("END09.3: an older tree is searched for only if the session has delegated: %s", async (_, session, expected) => {
  expect(await identifyRoot(diskWith(session, [LINKED]), AGENT_DIR, ROOT)).toEqual(expected);
});

test("END09.3: the search takes no tree of another session or of a copy, and no draft", async () => {
  const others = [
    { ...LINKED, sessionId: "other" },
    { ...ROOT, sessionFile: "/work/copy.jsonl" },
  ];
  const disk = diskWith('{"toolName":"subagent"}', [...others, LINKED]);
  disk.renameSync(parentFilePath(AGENT_DIR, LINKED), `${parentFilePath(AGENT_DIR, LINKED)}.1.tmp`);
  expect(await identifyRoot(disk, AGENT_DIR, ROOT)).toEqual(ROOT);
});

test("END09.3: a session with no file yet goes by its real path, unless a tree is stored under the given one", async () => {
  expect(await identifyRoot(diskWith(undefined, []), AGENT_DIR, LINKED)).toEqual(ROOT);
  expect(await identifyRoot(diskWith(undefined, [LINKED, ROOT]), AGENT_DIR, LINKED)).toEqual(LINKED);
});

test("R01.1: an agent in each state is restored, and one in an unknown state is damage", async () => {
  const { store, rival } = setUp();
  const writer = await store.acquire(() => {});
  for (const state of ["opening", "running", "idle", "interrupted"]) await addAgent(writer, state, { state });
  const states = (await writer.restore()).map(({ record }) => record.state);
  expect(states).toEqual(["idle", "interrupted", "idle", "interrupted"]);
  await addAgent(writer, "odd", { state: "asleep" });
  await expect(rival.peek()).rejects.toThrow('has a damaged entry for "odd"');
});

test.each([
  ["no choice of model", {}],
  ["a pattern that is no text", { choice: { pattern: 1 } }],
  ["half a model", { choice: { parentModel: { id: "large" } } }],
  ["a fork of no session", { choice: {}, fork: { leafId: null } }],
])("C02.2: a record whose first task is pending with %s is damage", async (_, pending) => {
  const { store, rival } = setUp();
  const writer = await store.acquire(() => {});
  await addAgent(writer, "fork", { pending: { choice: {}, fork: { sessionFile: ROOT.sessionFile, leafId: "leaf" } } });
  await addAgent(writer, "odd", { pending });
  await expect(rival.peek()).rejects.toThrow('has a damaged entry for "odd"');
});

test("R01.1: an agent that was stopped before any task was recorded is restored", async () => {
  const writer = await setUp().store.acquire(() => {});
  await addAgent(writer, "a", { state: "running", stopped: true });
  expect(await writer.restore()).toMatchObject([{ record: { state: "interrupted" }, tasks: [] }]);
});

test("SET07.1: each ending tells what the tasks before it cost, even if it is written late or twice", async () => {
  const { disk, store } = setUp();
  const writer = await store.acquire(() => {});
  const { identity } = await addAgent(writer, "a");
  const ending = { outcome: "completed", elapsedMs: 5 };
  for (const number of [1, 2, 3, 2])
    await writer.endTask(identity, { number, firstLine: "Go.", usage: { ...NO_USAGE, cost: number }, ending }, []);
  const [, ...lines] = disk.readFileSync(identity.sessionFile, "utf8").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).data.costBefore)).toEqual([undefined, 1, 3, 1]);
});

test("SET08.5: the last Pi that worked on a tree is noted in a private file", async () => {
  const { disk, store } = setUp();
  await store.acquire(() => {});
  const note = `${STORE}/windows/${disk.readdirSync(`${STORE}/windows`)[0]}`;
  expect([disk.readFileSync(note, "utf8"), disk.statSync(note).mode & 0o777]).toEqual([`1 ${hostname()}`, 0o600]);
});

test("C02.1: if that note cannot be written, the call fails and the lock is free", async () => {
  const { disk, store } = setUp();
  disk.mkdirSync(STORE);
  disk.writeFileSync(`${STORE}/windows`, "");
  await expect(store.acquire(() => {})).rejects.toMatchObject({ code: "STORE_ERROR" });
  expect(disk.readdirSync(`${STORE}/locks`)).toEqual([]);
});

test("FAN05.3: no costs make no file, and a file of costs that cannot be read is an error that names it", async () => {
  const { disk, hooks, store } = setUp();
  const writer = await store.acquire(() => {});
  await writer.addRemovedCosts(new Map());
  expect(disk.existsSync(`${STORE}/removed`)).toBe(false);
  await writer.addRemovedCosts(new Map([["/a.jsonl", 1]]));
  hooks.before = () => {
    throw diskError("EACCES");
  };
  await expect(writer.readRemovedCosts()).rejects.toThrow(`Cannot use ${STORE}/removed/`);
});
