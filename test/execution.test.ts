// What a task asks of its ports, where the fakes take no notice: Git, commands, the model check and the window.
import { expect, test } from "vitest";
import { SubagentError } from "../src/model/errors.ts";
import { DEFAULTS } from "../src/model/settings.ts";
import { NO_USAGE } from "../src/model/task.ts";
import { Supervisor } from "../src/tree/supervisor.ts";
import { FakeClock, settle } from "./fakes/clock.ts";
import { emptyStore } from "./support/bare-store.ts";

const NEVER = new AbortController().signal;
const aborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

/** A tree whose agents all have this role. Each session, command and worktree waits for the test. */
function setUp(role = {}, settings = {}, toolLimits = undefined) {
  const [clock, store] = [new FakeClock(), emptyStore()];
  const seen = { events: [], commands: [], checked: [], sessions: {}, worktrees: {} };
  const mandate = {
    cwd: "/app",
    role: () => ({ id: "r", ...role }),
    enter: async (cwd) => ({ cwd, external: cwd !== "/app", delegation: () => mandate, worktreeSettings: () => ({}) }),
  };
  const config = { settings: { ...DEFAULTS, ...settings }, mandate, toolLimits };
  const worktrees = {
    branchFor: async (name) => ({ name }),
    survey: async () => [],
    async open({ branch }) {
      const state = { closed: Promise.withResolvers() };
      seen.worktrees[branch.name] = state;
      return {
        branch,
        paths: { cwd: `/worktrees/${branch.name}` },
        news: [],
        prepare: async (show) => show({ activity: "npm ci" }),
        close: (_summary, _siblings, stop) => Object.assign(state, { stop }).closed.promise,
      };
    },
  };
  const runCommand = (command) => new Promise((end) => seen.commands.push({ ...command, end }));
  const toolsFor = (commands) => ({ specs: () => [{ commands }], call: async () => ({}) });
  const tree = new Supervisor(
    { store, clock, worktrees, runCommand, toolsFor, wording: { letters: () => [] } },
    config,
  );
  tree.attach({
    config,
    leafId: () => "",
    isAtRest: () => false,
    model: () => undefined,
    announce: (event) => seen.events.push(event),
    checkModels: async (choice, fallbacks) => void seen.checked.push([choice.pattern, ...fallbacks]),
    dialog: () => new Promise((resolve) => Object.assign(seen, { confirm: () => resolve({ value: true }) })),
    async mount(spec, link) {
      const session = { spec, link, commands: spec.tools[0].commands };
      seen.sessions[spec.path.at(-1)] = session;
      const run = (_input, signal) =>
        new Promise((resolve) => {
          session.answer = () => settle(resolve({ end: "answered", text: "Done." }));
          aborted(signal).then(() => resolve({ end: "aborted", text: "" }));
        });
      return {
        facts: { model: { provider: "p", id: "m" } },
        run,
        close: async () => ({ notes: [], unreadSteers: [] }),
      };
    },
  });
  async function start(name, order = {}, commands = tree.root) {
    await commands.create(name, { prompt: "Go.", parent: {}, ...order }, NEVER);
    await settle();
    return seen.sessions[name];
  }
  const events = (kind) => seen.events.filter(({ is }) => is === kind);
  return { ...seen, seen, tree, clock, writer: store.writer, start, events, live: () => tree.views()[0].live };
}

const IN_WORKTREE = { isolation: "worktree" };

test.each([
  { end: "a stop", hurries: true, act: ({ tree }) => void tree.user.stopAll([]) },
  { end: "a quit", hurries: true, act: ({ tree }) => void tree.close() },
  { end: "its answer", hurries: false, act: ({ sessions }) => sessions.a.answer() },
  { end: "its time limit", hurries: false, act: ({ clock }) => clock.advance(1000) },
  { end: "a crash", hurries: false, act: ({ sessions }) => sessions.a.link.crashed("Killed") },
])("Git is hurried only if somebody waits: after $end, $hurries", async ({ act, hurries }) => {
  const scene = setUp({ ...IN_WORKTREE, timeoutMs: 1000 });
  await scene.start("a");
  await act(scene);
  await settle();
  expect(scene.worktrees.a.stop.aborted).toBe(hurries);
});

test("a stop hurries a Git that is already committing, and the task still counts as completed", async () => {
  const { start, tree, worktrees } = setUp(IN_WORKTREE);
  await (await start("a")).answer();
  const stopped = tree.user.stopAll([]);
  expect(worktrees.a.stop.aborted).toBe(true);
  worktrees.a.closed.resolve({ notes: [] });
  await stopped;
  expect(tree.caller.ledger.take()).toMatchObject([{ outcome: "completed" }]);
});

test.each([
  { files: ["/app/made.txt"], filesChanged: ["made.txt"] },
  { files: undefined, filesChanged: [] },
])("the evidence has the files that Git names: $filesChanged", async ({ files, filesChanged }) => {
  const { start, tree, worktrees } = setUp(IN_WORKTREE);
  await (await start("a")).answer();
  worktrees.a.closed.resolve({ notes: [], files });
  await settle();
  expect(tree.caller.ledger.take()).toMatchObject([{ evidence: { filesChanged } }]);
});

test("a new task shows what its worktree's set-up is doing, and no draft", async () => {
  const { start, live } = setUp(IN_WORKTREE);
  await start("a");
  expect(live()).toMatchObject({ activity: "npm ci", draft: { text: "", thinking: "" } });
});

test.each([
  { role: {}, cwd: "/app" },
  { role: IN_WORKTREE, cwd: "/worktrees/a" },
])("verify runs in $cwd, under its setting's time limit", async ({ role, cwd }) => {
  const { start, commands } = setUp({ ...role, verify: "make" }, { verify_timeout_ms: 5 });
  await (await start("a")).answer();
  expect(commands).toMatchObject([{ command: "make", cwd, timeoutMs: 5, timeoutKey: "verify_timeout_ms" }]);
});

test("the output of verify is shown for as long as it runs", async () => {
  const { start, commands, live } = setUp({ verify: "make" });
  await (await start("a")).answer();
  commands[0].show("Step 1");
  expect(live().userCommand).toEqual({ command: "make", output: "Step 1" });
  commands[0].end({ cause: "ended with status 1", output: "" });
  await settle();
  expect(live()).toMatchObject({ activity: "thinking", userCommand: undefined });
});

test("a verify that keeps failing in silence is reported in one sentence", async () => {
  const { start, commands, tree } = setUp({ verify: "make" });
  const session = await start("a");
  for (const round of [0, 1, 2]) {
    await session.answer();
    commands[round].end({ cause: "ended with status 1", output: "" });
    await settle();
  }
  expect(tree.caller.ledger.take()).toMatchObject([
    { outcome: "incomplete", error: "Its check `make` ended with status 1." },
  ]);
});

test.each([
  { whose: "the root's providers", role: {}, cwd: "/app", checked: [["small", "spare"]] },
  { whose: "another project's providers", role: {}, cwd: "/lib", checked: [] },
  { whose: "its role's own providers", role: { extensions: ["local"] }, cwd: "/app", checked: [] },
])("a queued task that has $whose has these models checked at the call: $checked", async ({ role, cwd, checked }) => {
  const scene = setUp(role, { max_live_agents: 1, fallback_models: ["spare"] });
  await scene.start("first");
  await scene.start("queued", { model: "small", cwd });
  expect(scene.checked).toEqual(checked);
});

test("a session gets the settings that bind it", async () => {
  const toolLimits = { denied: ["write"], switchedOff: ["edit"] };
  const { spec } = await setUp({}, { exclude_extensions: ["noisy"], fallback_models: ["spare"] }, toolLimits).start(
    "a",
  );
  expect(spec).toMatchObject({ toolLimits, excludeExtensions: ["noisy"], fallbackModels: ["spare"] });
});

test("a lead hands down the tools that were off when it started, and those that are off in its own session", async () => {
  const toolLimits = { denied: ["write"], switchedOff: ["edit"] };
  const { start } = setUp({ allowSubagents: true }, {}, toolLimits);
  const { commands, link } = await start("lead");
  toolLimits.switchedOff = [];
  const x = await start("x", {}, commands);
  await link.call({ switchedOff: ["edit", "deploy"] }, NEVER);
  const y = await start("y", {}, commands);
  expect(x.spec.toolLimits).toEqual({ denied: ["write"], switchedOff: ["edit"] });
  expect(y.spec.toolLimits).toEqual({ denied: ["write"], switchedOff: ["edit", "deploy"] });
});

test.each(["cost", "input", "output"])(
  "the window hears at once, and once, that a task's %s has grown",
  async (key) => {
    const { start, events } = setUp();
    const { link } = await start("a");
    link.progress({ usage: { ...NO_USAGE, [key]: 1 } });
    link.progress({ activity: "reading" });
    expect(events("spent")).toMatchObject([{ task: { usage: { [key]: 1 } } }]);
  },
);

test.each([
  { lock: "is ours", lost: undefined, spent: 1, isOurs: true },
  { lock: "was lost", lost: new SubagentError("ROOT_SCOPE_IN_USE", "Taken"), spent: 0, isOurs: false },
])("a task's cost is this window's to count only with the lock, which $lock", async ({ lost, spent, isOurs }) => {
  const { start, events, writer } = setUp();
  const session = await start("a");
  writer.lost = lost;
  session.link.progress({ usage: { ...NO_USAGE, cost: 1 } });
  await session.answer();
  expect(events("spent")).toHaveLength(spent);
  expect(events("finished")).toMatchObject([{ isOurs }]);
});

test("FAN07.2: silence counts from the end of a dialog, and is a warning", async () => {
  const { start, events, clock, seen } = setUp();
  void (await start("a")).link.dialog({ kind: "confirm", title: "Go on?" }, NEVER);
  await clock.advance(200_000);
  seen.confirm();
  await clock.advance(299_000);
  expect(events("notice")).toEqual([]);
  await clock.advance(1000);
  expect(events("notice")).toMatchObject([{ level: "warning" }]);
});

test("REC04.1: the gate asks the task's limits, and sends nothing for a task that was stopped", async () => {
  const { tree, seen } = setUp({ maxCost: 1 });
  for (const name of ["a", "b"]) await tree.root.create(name, { prompt: "Go.", parent: {} }, NEVER);
  const [{ link: a }, { link: b }] = [seen.sessions.a, seen.sessions.b];
  const answers = (link) =>
    Promise.all(
      [true, false].map(
        async (isTurn, id) =>
          (await link.mayRequest({ id, isTurn, model: { provider: "p", id: "m" }, spares: [] }, NEVER)).is === "send",
      ),
    );
  expect(await answers(a)).toEqual([true, true]);
  a.progress({ usage: { ...NO_USAGE, cost: 1 } });
  expect(await answers(a)).toEqual([false, false]);
  await tree.root.stopAll(["b"]);
  expect(await answers(b)).toEqual([false, false]);
});
