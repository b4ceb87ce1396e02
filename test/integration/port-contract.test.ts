/** One contract for every adapter of the session port, so that the fake cannot drift from the real ones. */
import fs from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { createHistory } from "../../src/store/histories.ts";
import { ADAPTERS } from "../support/adapters.ts";
import { eventually } from "../support/eventually.ts";
import { ScriptedModel } from "../support/model.ts";
import { Pauses } from "../support/pauses.ts";
import { Sandbox } from "../support/sandbox.ts";
import { serveModel } from "../support/server.ts";

const never = new AbortController().signal;
const letter = (content) => ({ customType: "subagent-report", content, display: true, details: {} });
const PING = {
  name: "ping",
  description: "Pings",
  parameters: { type: "object", properties: { to: { type: "string" } } },
};

const introduced = (task) => `You are the subagent "a".\n\n${task}`;

describe.each(Object.keys(ADAPTERS))("the session port: %s", (adapter) => {
  let model, pauses, server, sandbox, mounter, spec, link, sessions;

  beforeEach(async () => {
    [model, pauses, sessions] = [new ScriptedModel(), new Pauses(), []];
    server = await serveModel(model, pauses);
    sandbox = new Sandbox(server.url, { packages: [] });
    mounter = await ADAPTERS[adapter]({ model, pauses, sandbox });
    const histories = join(sandbox.agentDir, "subagents/histories");
    fs.mkdirSync(histories, { recursive: true });
    spec = {
      path: ["a"],
      history: (await createHistory(fs, histories, sandbox.cwd)).identity,
      cwd: sandbox.cwd,
      trusted: true,
      role: { id: "general", source: "", contentHash: "", prompt: "" },
      tools: [PING],
      excludeExtensions: [],
      choice: { parentModel: { provider: "scripted", id: "small" }, parentThinking: "low" },
    };
    link = {
      seen: {},
      mail: [],
      turns: [],
      endTurn: async ({ more }) => link.turns.push(more) && link.mail.splice(0),
      call: async (call) => ({ text: `pong ${JSON.stringify(call)}`, details: {}, isError: false }),
      dialog: async ({ title }) => ({ value: `answer to ${title}` }),
      uses: [],
      mayRequest: async () => ({ is: "send" }),
      requestEnded: async () => false,
      mayUseTools: async () => true,
      toolEnded: (use) => link.uses.push(use),
      notify() {},
      setStatus() {},
      progress: (change) => Object.assign(link.seen, change),
    };
  });

  afterEach(async () => {
    pauses.resumeAll();
    await Promise.all(sessions.map((session) => session.close()));
    await mounter.close?.();
    server.close();
    sandbox.remove();
  });

  async function mount(change = {}, signal = never) {
    sessions.push(await mounter.mount({ ...spec, ...change }, link, signal));
    return sessions.at(-1);
  }
  const request = () => eventually(() => model.requests.find(({ open }) => open) ?? expect.unreachable());
  const reply = async (fields) => (await request()).reply(fields);
  const sent = async () => (await request()).messages.map(({ text }) => text);
  const reached = (name) => eventually(() => expect(pauses.waitingAt(name)).toBe(1));

  test.each([
    [{ text: "Done." }, { end: "answered", text: "Done." }],
    [{ text: "" }, { end: "empty", text: "" }],
    [{ thinking: "Hm." }, { end: "non-text", text: "" }],
    [
      { text: "Half", cutOff: true },
      { end: "cut-off", text: "Half" },
    ],
    [
      { error: "No credit" },
      { end: "failed", text: "", error: expect.stringContaining("No credit"), retryable: false },
    ],
  ])("a reply of %j ends the run as %j", async (fields, result) => {
    const run = (await mount()).run({ task: "Go." }, never);
    await reply(fields);
    expect(await run).toEqual(result);
  });

  test("a second mount has the history, its model and only its own usage", async () => {
    const first = await mount();
    const run = first.run({ task: "One." }, never);
    await reply({ text: "First." });
    await run;
    await first.close();
    const second = await mount({ choice: undefined });
    expect(second.facts).toEqual({ model: { provider: "scripted", id: "small" }, thinking: "low" });
    const again = second.run({ task: "Two." }, never);
    expect(await sent()).toEqual([introduced("One."), "First.", "Two."]);
    await reply({ text: "" });
    expect(await again).toEqual({ end: "empty", text: "" });
    await second.close();
    expect(link.seen.usage).toMatchObject({ input: 1000, output: 100, cost: expect.closeTo(0.01) });
  });

  test("mail taken at a turn's end is answered before the run resolves", async () => {
    const run = (await mount()).run({ task: "Go." }, never);
    link.mail.push(letter("one"), letter("two"));
    await reply({ text: "Interim." });
    expect(await sent()).toEqual([introduced("Go."), "Interim.", "one", "two"]);
    await reply({ text: "Final." });
    expect(await run).toEqual({ end: "answered", text: "Final." });
  });

  test("letters start a run of one model call", async () => {
    const run = (await mount()).run({ letters: [letter("one"), letter("two")] }, never);
    expect(await sent()).toEqual(["one", "two"]);
    await reply({ text: "Read." });
    await run;
    expect(model.requests).toHaveLength(1);
  });

  test("tool calls, dialogs and activity come back through the link", async () => {
    const run = (await mount()).run({ task: "Go." }, never);
    pauses.pause("work");
    await reply({ calls: [{ name: "work", args: { command: "npm test" } }] });
    await eventually(() => expect(link.seen.activity).toBe("work npm test"));
    pauses.resume("work");
    await reply({
      calls: [
        { name: "ping", args: { to: "b" } },
        { name: "ui", args: { method: "input", args: ["Name?"] } },
      ],
    });
    const [pong, answer] = (await sent()).slice(-2);
    expect(JSON.parse(pong.slice(5))).toMatchObject({
      tool: "ping",
      args: { to: "b" },
      model: { id: "small" },
      thinking: "low",
    });
    expect(answer).toBe('got "answer to Name?"');
    await reply({ text: "Done." });
    await run;
    expect(link.turns).toEqual([true, true, false]);
  });

  test("a steer is queued only while streaming, and an unread one comes back on close", async () => {
    const session = await mount();
    expect(await session.steer("early")).toEqual({ is: "not-streaming" });
    const run = session.run({ task: "Go." }, never);
    await request();
    expect(await session.steer("[consume]")).toEqual({ is: "handled" });
    expect(await session.steer("read")).toEqual({ is: "queued" });
    await reply({ text: "Interim." });
    expect(await sent()).toEqual([introduced("Go."), "Interim.", "read"]);
    await reply({ calls: [{ name: "ping", args: {} }] });
    await request();
    await session.steer("unread");
    expect(await session.close()).toEqual({ unreadSteers: ["unread"], notes: [] });
    expect(await run).toEqual({ end: "aborted", text: "Interim." });
    expect(await session.close()).toEqual({ unreadSteers: ["unread"], notes: [] });
  });

  test("one steer is read per turn, and the link knows those still queued by the time of a call", async () => {
    const queuedAtCalls = [];
    link.call = async () => queuedAtCalls.push(link.seen.steers) && { text: "pong", details: {}, isError: false };
    const session = await mount();
    void session.run({ task: "Go." }, never);
    await request();
    for (const text of ["one", "[consume]", "two"]) await session.steer(text);
    expect(link.seen.steers).toEqual(["one", "two"]);
    for (const last of ["one", "two", "pong"]) {
      await reply({ calls: [{ name: "ping", args: {} }] });
      expect((await sent()).at(-1)).toBe(last);
    }
    expect(queuedAtCalls).toEqual([["one", "two"], ["two"], []]);
  });

  test("a consumed task never reaches the model", async () => {
    expect(await (await mount()).run({ task: "[consume]" }, never)).toEqual({ end: "consumed", text: "" });
    expect(model.requests).toEqual([]);
  });

  test("an abort during an input hook sticks", async () => {
    const abort = new AbortController();
    pauses.pause("input");
    const run = (await mount()).run({ task: "Go." }, abort.signal);
    await reached("input");
    abort.abort();
    await sessions[0].steer("this round trip follows the abort");
    pauses.resume("input");
    expect(await run).toEqual({ end: "aborted", text: "" });
    expect(model.requests).toEqual([]);
  });

  test("an abort during a tool is no failure", async () => {
    const abort = new AbortController();
    pauses.pause("work");
    const run = (await mount()).run({ task: "Go." }, abort.signal);
    await reply({ text: "Working.", calls: [{ name: "work", args: {} }] });
    await reached("work");
    abort.abort();
    expect(await run).toEqual({ end: "aborted", text: "Working." });
  });

  test("an aborted mount rejects without waiting for a start hook", async () => {
    const abort = new AbortController();
    pauses.pause("opening");
    const mounting = mount({}, abort.signal);
    await reached("opening");
    abort.abort();
    await expect(mounting).rejects.toThrow();
  });

  test("a tool runs only if the link allows it, and the link hears of each that did", async () => {
    const ping = { calls: [{ name: "ping", args: { to: "b" } }] };
    const run = (await mount()).run({ task: "Go." }, never);
    await reply(ping);
    expect((await sent()).at(-1)).toContain("pong");
    expect(link.uses).toHaveLength(1);
    link.mayUseTools = async () => false;
    await reply(ping);
    expect((await sent()).at(-1)).not.toContain("pong");
    await reply({ text: "Done." });
    await run;
  });
});
