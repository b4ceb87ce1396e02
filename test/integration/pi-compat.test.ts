/** That our copies of Pi's rules are right, and what a user is told when a newer Pi has changed something else. */
import fs from "node:fs";
import { createRequire } from "node:module";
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
  const { cliScript } = await onNewerPi("own-process.ts");
  fs.writeFileSync(join(folder, "package.json"), "{}");
  expect(() => cliScript(folder)).toThrow(expect.objectContaining({ message: NAMES_THE_VERSION }));
});

test("SAFE02.1: on Windows, a path in Git Bash's spelling is read as Pi's tools read it", async () => {
  const { fileMeant } = await onNewerPi("../child/worktree-guard.ts");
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

test("a session that cannot be saved early is left alone, with an error", async () => {
  const { saveIfUnsaved } = await onNewerPi("session-file.ts");
  const file = join(folder, "session.jsonl");
  const manager = { getSessionFile: () => file, getEntries: () => [] };
  expect(() => saveIfUnsaved(fs, manager, () => {})).toThrow(/^Pi 9\.0\.0 has changed/);
  expect(fs.existsSync(file)).toBe(false);
});

const newRuntime = () =>
  pi.ModelRuntime.create({ authPath: join(folder, "auth.json"), modelsPath: join(folder, "models.json") });

const servicesOn = (modelRuntime, extensionFactories = []) =>
  pi.createAgentSessionServices({
    cwd: folder,
    agentDir: folder,
    settingsManager: pi.SettingsManager.inMemory({}, { projectTrusted: false }),
    modelRuntime,
    resourceLoaderOptions: { noExtensions: true, noSkills: true, noContextFiles: true, extensionFactories },
  });

test("making a session's services refreshes the models once, and only that refresh is skipped", async () => {
  const { skipNextRefresh } = await onNewerPi("model-runtime.ts");
  const [plain, skipping] = [await newRuntime(), await newRuntime()];
  const refreshes = [plain, skipping].map((runtime) => vi.spyOn(runtime, "refresh"));
  skipNextRefresh(skipping);
  await servicesOn(plain);
  await servicesOn(skipping);
  expect(refreshes.map(({ mock }) => mock.calls.length)).toEqual([1, 0]);
  await skipping.refresh({ allowNetwork: false });
  expect(refreshes[1]).toHaveBeenCalledOnce();
});

test("a model that an extension registers is available although the refresh was to be skipped", async () => {
  const { skipNextRefresh } = await onNewerPi("model-runtime.ts");
  const runtime = await newRuntime();
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const models = [{ id: "m", name: "m", reasoning: false, input: ["text"], cost, contextWindow: 9, maxTokens: 9 }];
  const provider = { api: "openai-completions", baseUrl: "http://127.0.0.1:9", apiKey: "unused", models };
  skipNextRefresh(runtime);
  await servicesOn(runtime, [(api) => api.registerProvider("own", provider)]);
  expect(runtime.getAvailableSnapshot()).toContainEqual(expect.objectContaining({ provider: "own", id: "m" }));
});

async function sessionWith(options) {
  const { session } = await pi.createAgentSessionFromServices({
    services: await servicesOn(await newRuntime()),
    sessionManager: pi.SessionManager.inMemory(folder),
    ...options,
  });
  onTestFinished(() => session.dispose());
  return session;
}

test("Pi has the built-in tools that we name, and starts with the usual ones", async () => {
  const { BUILTIN_TOOLS, USUAL_TOOLS } = await onNewerPi("rules.ts");
  const session = await sessionWith({});
  expect(
    session
      .getAllTools()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(BUILTIN_TOOLS.toSorted());
  expect(session.getActiveToolNames()).toEqual(USUAL_TOOLS);
});

test.each(["read", "Read", "*e*d", "*sh", "r.ad", "l?"])("Pi takes %s in a tool list as we do", async (entry) => {
  const { BUILTIN_TOOLS, matchesTool } = await onNewerPi("rules.ts");
  const active = (await sessionWith({ tools: [entry] })).getActiveToolNames();
  expect(active.toSorted()).toEqual(BUILTIN_TOOLS.filter((tool) => matchesTool(entry, tool)).sort());
});

test.each([
  "npm:a",
  "git:example.invalid/a/b",
  "https://example.invalid/a/b",
  "ssh://git@example.invalid/a/b",
  "./a",
  "/a",
])("Pi takes %s for a remote source if we do", async (source) => {
  const { hasScheme, isRemote } = await onNewerPi("rules.ts");
  const manager = new pi.DefaultPackageManager({
    cwd: folder,
    agentDir: folder,
    settingsManager: pi.SettingsManager.inMemory(),
  });
  const isFetched = manager.parseSource(source).type !== "local";
  expect([isRemote(source), hasScheme(source)]).toEqual([isFetched, isFetched]);
});

test("Pi's components draw the words and the marks that we replace", async () => {
  const { NO_MATCHING_SETTINGS, PROMPT_MARKS } = await onNewerPi("rules.ts");
  const { SettingsList } = await import(
    createRequire(join(PI_PACKAGE, "package.json")).resolve("@earendil-works/pi-tui")
  );
  pi.initTheme("dark");
  const list = new SettingsList(
    [{ id: "a", label: "a", currentValue: "" }],
    5,
    pi.getSettingsListTheme(),
    () => {},
    () => {},
    { enableSearch: true },
  );
  list.handleInput("z");
  expect(list.render(80).join("\n")).toContain(NO_MATCHING_SETTINGS);
  const message = new pi.UserMessageComponent("Hello").render(80).join("\n");
  expect(PROMPT_MARKS.filter((mark) => message.includes(mark))).toEqual(PROMPT_MARKS);
});
