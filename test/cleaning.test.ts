import { expect, test } from "vitest";
import { findClutter, measure, removeShown } from "../src/store/cleaning.ts";
import { sessionKey } from "../src/store/paths.ts";
import { diskError } from "./fakes/disk.ts";
import { agent, emptyStore, STORE, session } from "./support/stored-trees.ts";

const ROOT = session("root");
const LOCK = `${STORE}/locks/${sessionKey(ROOT)}`;

const historyOf = (name) => agent(name).sessionFile;

function setUp() {
  const store = emptyStore();
  const branches = { holdsWork: async () => false, clutter: async () => [] };
  const scope = { store: store.host, branches, own: ROOT, kept: [] };
  const show = async () => Promise.all((await findClutter(scope, new Set())).items.map((it) => measure(store.fs, it)));
  return { ...store, scope, show };
}

test("SET08.1: an item's size is that of all its files, and of none behind a link", async () => {
  const { disk, fs, write } = setUp();
  write("/item/deep/one", "123");
  write("/item/two", "12345");
  write("/work/app/large", "x".repeat(1000));
  const bytesOf = async (...paths) => (await measure(fs, { paths })).bytes;
  expect(await bytesOf("/item", "/missing", write("/single", "1"))).toBe(9);
  disk.symlinkSync("/work/app", "/item/link");
  expect(await bytesOf("/item")).toBeLessThan(1000);
});

test.each(["file", "folder/file"])("SET08.2: %s stays if it was rewritten at the same size", async (name) => {
  const { disk, scope, show, write } = setUp();
  const file = write(`${STORE}/trash/${name}`, "old");
  const shown = await show();
  write(file, "new");
  disk.utimesSync(file, new Date(), new Date(Date.now() + 1000));
  expect(await removeShown(scope, shown)).toEqual({
    gone: [],
    left: [`${shown[0].label}: it has changed, or is in use`],
  });
});

test("SET08.2: several items of one tree go under its lock, which is then free", async () => {
  const { addChildren, addRemoved, disk, scope, show } = setUp();
  addChildren(ROOT, { stays: {} });
  addRemoved(ROOT, "a", "b");
  const shown = await show();
  expect(await removeShown(scope, shown)).toEqual({ gone: shown, left: [] });
  expect(disk.readdirSync(`${STORE}/histories`)).toEqual(["stays.jsonl"]);
  expect(disk.readdirSync(`${STORE}/locks`)).toEqual([]);
});

test.each([
  [
    "is held by another window",
    ({ disk }) => disk.mkdirSync(LOCK, { recursive: true }),
    "it has changed, or is in use",
  ],
  [
    "cannot be made",
    ({ hooks }) => {
      hooks.before = (operation, path) => {
        if (operation === "mkdir" && path === LOCK) throw diskError("EROFS");
      };
    },
    "it has changed, or is in use",
  ],
  [
    "is lost on the way",
    ({ hooks, write }) => {
      hooks.before = (_, path) => void (path === historyOf("a") && write(`${LOCK}.owner`, "another's"));
    },
    "Another window took over",
  ],
])("SET08.5: nothing of a tree goes if its lock %s", async (_, arrange, cause) => {
  const store = setUp();
  store.addChildren(ROOT, {});
  store.addRemoved(ROOT, "a");
  const shown = await store.show();
  arrange(store);
  expect(await removeShown(store.scope, shown)).toEqual({ gone: [], left: [expect.stringContaining(cause)] });
  expect(store.disk.existsSync(historyOf("a"))).toBe(true);
});

test("SET08.2: a branch goes only if it stands as it was shown", async () => {
  const { scope, show } = setUp();
  const tips = new Map(Object.entries({ same: "1", moved: "1" }));
  scope.branches.clutter = async () =>
    [...tips].map(([label, stamp]) => ({
      kind: "branch",
      label,
      paths: [],
      other: { stamp, remove: async () => void tips.delete(label) },
    }));
  const shown = await show();
  tips.set("moved", "2");
  await removeShown(scope, shown);
  expect([...tips.keys()]).toEqual(["moved"]);
});
