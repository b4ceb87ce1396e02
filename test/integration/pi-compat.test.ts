/** What a user is told when a newer Pi has changed something that src/pi-compat depends on. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { PI_PACKAGE } from "../support/sandbox.ts";

const pi = await import(join(PI_PACKAGE, "dist/bundle/index.js"));
const NAMES_THE_VERSION = expect.stringMatching(/^Pi 9\.0\.0 has changed .*Update pi-subagent-tree/);

/** Loads a file of src/pi-compat on the Pi under test, which calls itself 9.0.0 and has the given changes. */
function onNewerPi(file, changes = {}) {
  vi.resetModules();
  vi.doMock("@earendil-works/pi-coding-agent", () => ({ ...pi, VERSION: "9.0.0", ...changes }));
  return import(join(import.meta.dirname, "../../src/pi-compat", file));
}

let folder;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), "pi-compat-"));
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

test("a Pi that loads extensions in another way is noticed, as the loader of this test is", async () => {
  expect((await onNewerPi("fresh-modules.ts")).sharingWarning).toEqual(NAMES_THE_VERSION);
});

test.each([
  ["are gone", {}],
  ["hold objects", { handlers: new Map([["session_start", [{ handler() {} }]]]) }],
  ["are frozen", Object.freeze({ handlers: new Map() })],
])("hook lists that %s are left alone, with a warning", async (_how, extension) => {
  const { wrapHooks } = await onNewerPi("hook-lists.ts");
  expect(wrapHooks([extension], (hook) => hook)).toEqual([NAMES_THE_VERSION]);
});

test("a session whose extensions cannot be left usable is still disposed of, with a warning", async () => {
  const { disposeGently } = await onNewerPi("late-callbacks.ts");
  const session = { resourceLoader: { getExtensions: () => ({}) }, extensionRunner: {}, dispose: vi.fn() };
  expect(disposeGently(session)).toEqual([NAMES_THE_VERSION]);
  expect(session.dispose).toHaveBeenCalledOnce();
});

test("a terminal that does not tell its focus warns once", async () => {
  const warnings = [];
  const focus = (await onNewerPi("focus.ts")).focusIn({}, (text) => warnings.push(text));
  expect([focus(), focus()]).toEqual([undefined, undefined]);
  expect(warnings).toEqual([NAMES_THE_VERSION]);
});

test("a package that names no script refuses a process", async () => {
  const { cliScript } = await onNewerPi("cli-script.ts");
  fs.writeFileSync(join(folder, "package.json"), "{}");
  expect(() => cliScript(folder)).toThrow(expect.objectContaining({ message: NAMES_THE_VERSION }));
});

test("SAFE02.1: on Windows, a path in Git Bash's spelling is read as Pi's tools read it", async () => {
  const { fileMeant } = await onNewerPi("../session/file-meant.ts");
  vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => vi.restoreAllMocks());
  for (const tool of ["write", "edit"])
    for (const drive of ["/c", "/mnt/c", "/cygdrive/c"])
      expect(await fileMeant(tool, `${drive}/app/README.md`, folder)).toContain("C:\\app\\README.md");
});

test("an install for a child cannot write to Pi's terminal", async () => {
  const { quietPackageManager } = await onNewerPi("packages.ts");
  const seen = join(folder, "output");
  const npm = `const { fstatSync, writeFileSync } = require("node:fs");
    writeFileSync(${JSON.stringify(seen)}, JSON.stringify([1, 2].map((fd) => fstatSync(fd).ino)));`;
  const settingsManager = pi.SettingsManager.inMemory({ npmCommand: [process.execPath, join(folder, "npm.cjs")] });
  fs.writeFileSync(join(folder, "npm.cjs"), npm);
  await quietPackageManager({ cwd: folder, agentDir: folder, settingsManager }).install("npm:tools");
  const outputs = JSON.parse(fs.readFileSync(seen, "utf8"));
  for (const fd of [1, 2]) expect(outputs).not.toContain(fs.fstatSync(fd).ino);
});
