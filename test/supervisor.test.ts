import { expect, test } from "vitest";
import { SubagentError } from "../src/model/errors.ts";
import { taskKey } from "../src/model/task.ts";
import { Supervisor } from "../src/tree/supervisor.ts";
import { FakeClock, settle } from "./fakes/clock.ts";
import { emptyStore } from "./support/bare-store.ts";

const NEVER = new AbortController().signal;
const LARGE = { provider: "scripted", id: "large" };

/** A session whose run lasts until it is stopped, or until `answer`. */
function sessionOn(link, more) {
  const { promise, resolve } = Promise.withResolvers();
  return {
    link,
    facts: { model: LARGE, thinking: "off" },
    answer: () => resolve({ end: "answered", text: "Done." }),
    run(_input, signal) {
      signal.addEventListener("abort", () => resolve({ end: "aborted", text: "" }));
      return promise;
    },
    close: async () => ({ unreadSteers: [], notes: [] }),
    ...more,
  };
}

/**
 * A Supervisor on bare ports, for what crosses them and no model or user sees on the fakes. `onMount` plays a child's
 * extensions as they start, and may return members for its session.
 */
function setUp({ onMount = () => {}, settings = {}, ...more } = {}) {
  const [clock, sessions, events] = [new FakeClock(), {}, []];
  const store = emptyStore();
  const { writer } = store;
  const mandate = {
    role: (id) => ({ id, allowSubagents: id === "lead" }),
    enter: async () => ({ cwd: "/work/app", delegation: () => mandate }),
  };
  const config = { settings: { max_depth: 3, max_live_agents: 2, max_queued_tasks: 1, ...settings }, mandate, ...more };
  const toolsFor = (commands) => ({ specs: () => [], call: (use) => use(commands) });
  const compileSchema = async () => () => undefined;
  const supervisor = new Supervisor({ clock, store, wording: { letters: () => [] }, compileSchema, toolsFor }, config);
  supervisor.attach({
    config,
    leafId: () => "",
    model: () => undefined,
    async mount({ path }, link) {
      const name = path.at(-1);
      sessions[name] = sessionOn(link, await onMount(link, name));
      return sessions[name];
    },
    checkModels: async ({ pattern }, _fallbacks, afresh) => (pattern === "sonnet" && afresh ? LARGE : undefined),
    dialog: async () => ({}),
    announce: (event) => events.push(event),
    leavesWithinMs: () => 0,
  });
  const create = (name, order = {}, commands = supervisor.root, signal = NEVER) =>
    commands.create(name, { prompt: "Go.", parent: { thinking: "off" }, ...order }, signal);
  const finish = async (name) => {
    await settle();
    sessions[name].answer();
    await settle();
  };
  const commandsOf = (name) => sessions[name].link.call((commands) => commands, NEVER);
  const announced = (kind) => events.filter(({ is }) => is === kind);
  return { supervisor, clock, writer, sessions, create, finish, commandsOf, announced };
}

test("EXT02.2: a child's session is announced before it opens, and once when it is gone", async () => {
  const opened = { is: "session", isOpen: true, sessionId: "history-1", path: ["a"] };
  const { create, finish, announced } = setUp({ onMount: () => expect(announced("session")).toEqual([opened]) });
  await create("a");
  await finish("a");
  expect(announced("session")).toEqual([opened, { ...opened, isOpen: false }]);
});

test("EXT04.2: a notice at a child's start is shown for the first child only, and a later one every time", async () => {
  const { create, sessions, announced } = setUp({ onMount: (link) => link.notify("Loaded.", "info") });
  await create("a");
  await create("b");
  expect(announced("notice")).toMatchObject([{ path: ["a"], message: "Loaded." }]);
  sessions.b.link.notify("Loaded.", "info");
  expect(announced("notice")).toMatchObject([{ path: ["a"] }, { path: ["b"] }]);
});

test("END06.3: a session can name its agent's running children, of which there are none while it opens", async () => {
  const { create, sessions, commandsOf } = setUp({
    onMount: async (link) => expect(await link.runningChildren()).toEqual([]),
  });
  await create("lead", { agentType: "lead" });
  await create("x", {}, commandsOf("lead"));
  expect(await sessions.lead.link.runningChildren()).toEqual(["x"]);
});

test("EXT02.5: in a detached Pi, a dialog's answer says that nobody was there", async () => {
  const { create, sessions } = setUp({ isDetached: true });
  await create("a");
  expect(await sessions.a.link.dialog({ kind: "input", title: "Name?" }, NEVER)).toEqual({ unattended: true });
});

test("E02.1: a session that has ended spends nothing, raises no alarm and gives no orders", async () => {
  const { create, finish, sessions, commandsOf, announced } = setUp({ settings: { max_session_cost: 1 } });
  await create("a", { agentType: "lead" });
  await finish("a");
  sessions.a.link.progress({ usage: { cost: 5 } });
  for (let count = 0; count < 5; count++) sessions.a.link.toolEnded({ digest: "same", label: "read" });
  expect(announced("notice")).toEqual([]);
  await expect(create("x", {}, commandsOf("a"))).rejects.toMatchObject({ code: "ABORTED" });
  await expect(create("b")).resolves.toMatchObject({ as: "submitted" });
});

test("FAN04.1, FAN04.3: a task counts as typed only if it has a schema", async () => {
  const { create } = setUp();
  expect(await create("a", { outputSchema: { type: "object" } })).toMatchObject({ isTyped: true });
  expect(await create("b")).toMatchObject({ isTyped: false });
});

test("STR04.2: a steer that the session refuses gives the session's reason", async () => {
  const steer = async () => ({ is: "refused", reason: "/deploy is a command." });
  const { supervisor, create } = setUp({ onMount: () => ({ steer }) });
  await create("a");
  await expect(supervisor.root.steer(["a"], "/deploy", NEVER)).rejects.toThrow('/deploy is a command. "a" carries on');
});

test("FAN01.4: a queued task shows the steers that wait for it", async () => {
  const { supervisor, create } = setUp();
  for (const name of ["a", "b", "c"]) await create(name);
  await supervisor.root.steer(["c"], "Be brief.", NEVER);
  expect(supervisor.views().at(-1).live.steers).toEqual(["Be brief."]);
});

test("FAN06.5, SET05.5: a change of model says which is in use now, if the agent is at work", async () => {
  const changeModel = async ({ pattern }) => ({ model: { provider: "scripted", id: pattern } });
  const { supervisor, create, finish } = setUp({ onMount: () => ({ checkModel: async () => {}, changeModel }) });
  const change = (name, pattern) => supervisor.user.changeModel([name], { pattern }, NEVER);
  await create("a");
  await create("b");
  await finish("b");
  expect(await change("a", "small")).toEqual({ provider: "scripted", id: "small" });
  expect(await change("b", "sonnet")).toBeUndefined();
});

test("KEEP07.5: only the providers that live agents borrow from the root keep the tree from detaching", async () => {
  const facts = { model: { provider: "coded", id: "large" }, borrowsProvider: true };
  const { supervisor, create } = setUp({ onMount: (_link, name) => name === "b" && { facts } });
  for (const name of ["a", "b", "queued"]) await create(name);
  expect(supervisor.borrowedProviders()).toEqual(["coded"]);
});

test("KEEP04.1: a waiting report is dropped for its own receipt, and not for a notice that it was missing", async () => {
  const { supervisor, create, finish } = setUp();
  await create("a");
  await finish("a");
  const { ledger } = supervisor.caller;
  const [first, second] = [taskKey("/history-1", 1), taskKey("/history-1", 2)];
  ledger.dropArrived({
    current: new Map([
      [first, "notice"],
      [second, "report"],
    ]),
  });
  expect(ledger.hasMail).toBe(true);
  ledger.dropArrived({ current: new Map([[first, "report"]]) });
  expect(ledger.hasMail).toBe(false);
});

test("UX06.1: an agent that does not let go is counted as stuck, and not as stopped", async () => {
  const close = () => new Promise(() => {});
  const { supervisor, clock, create } = setUp({ onMount: (_link, name) => name === "b" && { close } });
  await create("a");
  await create("b");
  const counts = supervisor.user.stopAll([]);
  await clock.advance(10_000);
  expect(await counts).toEqual({ stopped: 1, stuck: 1 });
});

test("SET06.3: an order is refused with the reason why the root cannot delegate", async () => {
  const mandate = new SubagentError("INVALID_CONFIG", "The settings are broken.");
  await expect(setUp({ mandate }).create("a")).rejects.toBe(mandate);
});

test.each([
  { what: "its call is cancelled", code: "ABORTED", happen: ({ call }) => call.abort() },
  { what: "the session closes", code: "ROOT_CLOSING", happen: ({ supervisor }) => void supervisor.close() },
  {
    what: "the lock is lost",
    code: "ROOT_SCOPE_IN_USE",
    happen: ({ writer }) => Object.assign(writer, { lost: new SubagentError("ROOT_SCOPE_IN_USE", "Taken.") }),
  },
])("a command does nothing if $what while it waits for its turn", async ({ code, happen }) => {
  const { supervisor, writer, create, finish } = setUp();
  const call = new AbortController();
  await create("a");
  await create("b");
  await finish("b");
  const removal = supervisor.root.stop(["b"], true, call.signal);
  happen({ supervisor, writer, call });
  await expect(removal).rejects.toMatchObject({ code });
  expect(supervisor.views().map(({ path }) => path)).toEqual([["a"], ["b"]]);
});

test.each(["close", "handOver"])("S10.1: whoever waits on a quiet tree hears at once of %s", async (method) => {
  const { supervisor } = setUp();
  const heard = [];
  supervisor.changes.subscribe(() => heard.push(supervisor.closing));
  expect(supervisor.closing).toBe(false);
  void supervisor[method]();
  expect(heard).toContain(true);
});

test("S10.1: a tree that is closing is not handed over as well", () => {
  const { supervisor } = setUp();
  const closed = supervisor.close();
  expect(supervisor.handOver()).toBe(closed);
});
