import { EventEmitter } from "node:events";
import { expect, test, vi } from "vitest";
import { endAbsence, findAbsence, recordAbsence, recordDueReports, watchAbsence } from "../src/store/away.ts";
import { addRemovedCosts, readRemovedCosts } from "../src/store/inventory.ts";
import { sessionKey } from "../src/store/paths.ts";
import { AGENT_DIR } from "./fakes/disk.ts";
import { emptyStore, STORE, session } from "./support/stored-trees.ts";

const ROOT = session("root");
const STEM = `${STORE}/away/${sessionKey(ROOT)}`;
const COSTS = `${STORE}/removed/${sessionKey(ROOT)}.txt`;

const modeOf = (fs, path) => fs.statSync(path).mode & 0o777;
const settled = () => new Promise(setImmediate);

test("KEEP07.1: an absence is kept in a private file, and found for its own session only", async () => {
  const { fs } = emptyStore();
  const { token } = await recordAbsence(fs, AGENT_DIR, ROOT, ["a"]);
  const expected = { token, detached: ["a"], file: `${STEM}.json`, log: `${STEM}.log` };
  expect(await findAbsence(fs, AGENT_DIR, ROOT)).toEqual(expected);
  expect(await findAbsence(fs, AGENT_DIR, session("other"))).toBeUndefined();
  expect(modeOf(fs, `${STEM}.json`)).toBe(0o600);
});

test("KEEP07.1: reports that are due make an absence with no detached agent", async () => {
  const { fs } = emptyStore();
  await recordDueReports(fs, AGENT_DIR, ROOT);
  expect(await findAbsence(fs, AGENT_DIR, ROOT)).toMatchObject({ token: expect.stringMatching(/./), detached: [] });
});

test.each(['{"token":"cut', "{}"])(
  "KEEP07.1: a file that holds only %s still says that reports are due",
  async (text) => {
    const { fs, write } = emptyStore();
    write(`${STEM}.json`, text);
    expect(await findAbsence(fs, AGENT_DIR, ROOT)).toMatchObject({ token: "", detached: [] });
  },
);

test("KEEP07.1: of two windows, only the first ends an absence", async () => {
  const { fs } = emptyStore();
  const absence = await recordAbsence(fs, AGENT_DIR, ROOT, []);
  expect([await endAbsence(fs, absence), await endAbsence(fs, absence)]).toEqual([true, false]);
});

test("KEEP07.1: a watcher hears at once of an absence that has ended already, and nothing after it stops", async () => {
  const { fs } = emptyStore();
  const absence = await recordAbsence(fs, AGENT_DIR, ROOT, []);
  await endAbsence(fs, absence);
  const onEnd = vi.fn();
  const stop = watchAbsence(fs, AGENT_DIR, absence, onEnd);
  expect(onEnd).toHaveBeenCalledOnce();
  stop();
  await recordAbsence(fs, AGENT_DIR, ROOT, []);
  await settled();
  expect(onEnd).toHaveBeenCalledOnce();
});

test("KEEP07.1: a watch that fails, as when its folder is deleted, ends the absence and not Pi", async () => {
  const { disk, fs } = emptyStore();
  const absence = await recordAbsence(fs, AGENT_DIR, ROOT, []);
  const watcher = new EventEmitter();
  fs.watch = () => watcher;
  const onEnd = vi.fn();
  watchAbsence(fs, AGENT_DIR, absence, onEnd);
  disk.rmSync(`${STORE}/away`, { recursive: true });
  watcher.emit("error", new Error("EPERM"));
  expect(onEnd).toHaveBeenCalledOnce();
});

test("FAN05.3: removed agents' costs are kept in a private file, and a damaged line spoils no other", async () => {
  const { disk, fs } = emptyStore();
  const costs = Object.entries({ "/a.jsonl": 12.5, "/b c.jsonl": 0 });
  await addRemovedCosts(fs, AGENT_DIR, ROOT, new Map(costs));
  disk.appendFileSync(COSTS, "\njunk 9.0 /junk.jsonl\n3.");
  await addRemovedCosts(fs, AGENT_DIR, ROOT, new Map([["/d.jsonl", 1]]));
  expect([...(await readRemovedCosts(fs, AGENT_DIR, ROOT))]).toEqual([...costs, ["/d.jsonl", 1]]);
  expect(modeOf(fs, COSTS)).toBe(0o600);
});
