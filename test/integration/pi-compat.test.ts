/** What a user is told when a newer Pi has changed something that src/pi-compat depends on. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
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

test("a newer Pi whose reload still empties the module cache gets no warning", async () => {
  const modules = new (await onNewerPi("fresh-modules.ts")).FreshModules(folder);
  await modules.empty();
  expect(modules.warnings).toEqual([]);
});

test("a reload that no longer empties the module cache is noticed", async () => {
  class DefaultResourceLoader extends pi.DefaultResourceLoader {
    once;
    reload() {
      this.once ??= super.reload();
      return this.once;
    }
  }
  const modules = new (await onNewerPi("fresh-modules.ts", { DefaultResourceLoader })).FreshModules(folder);
  await modules.empty();
  expect(modules.warnings).toEqual([NAMES_THE_VERSION]);
});

test.each([
  ["are gone", undefined],
  ["hold objects", new Map([["session_start", [{ handler() {} }]]])],
  ["are frozen", new Map([["session_start", Object.freeze([() => {}])]])],
])("hook lists that %s are left alone, with a warning", async (_how, handlers) => {
  const { wrapHooks } = await onNewerPi("hook-lists.ts");
  expect(wrapHooks([{ handlers }], "session_start", (hook) => hook())).toEqual([NAMES_THE_VERSION]);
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
