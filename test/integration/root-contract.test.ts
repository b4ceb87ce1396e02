/** What src/root relies on in Pi's extension API, run on the fake root and the real one so that they cannot drift. */
import { setImmediate } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { eventually } from "../support/eventually.ts";
import { ScriptedModel } from "../support/model.ts";
import { Pauses } from "../support/pauses.ts";
import { ROOTS } from "../support/roots.ts";

const EVENTS = [
  ...["input", "before_agent_start", "agent_start", "turn_start", "before_provider_request", "turn_end", "agent_end"],
  ...["agent_before_settle", "agent_settled", "session_before_compact", "session_compact", "session_compact_failed"],
];
const WORK = { calls: [{ name: "work", args: {} }] };
const letter = (content) => ({ customType: "note", content, display: true, details: { content } });
const tool = (name, execute) => ({
  name,
  description: name,
  parameters: { type: "object", properties: {} },
  execute: async (...args) => ({ content: [{ type: "text", text: await execute(...args) }], details: {} }),
});

/** One line for an event: its type, its outcome, and what `ctx` says at that moment. */
function lineOf({ type, outcome, aborted }, ctx) {
  const signal = ctx.signal && (ctx.signal.aborted ? "aborted-signal" : "signal");
  const facts = [outcome, aborted && "aborted", ctx.isIdle() && "idle", signal, ctx.hasPendingMessages() && "pending"];
  return [type, ...facts.filter(Boolean)].join(" ");
}

describe.each(Object.keys(ROOTS))("the root's Pi: %s", (kind) => {
  let model, pauses, root, api, ctx, events, lines;

  beforeEach(async () => {
    [model, pauses, events, lines] = [new ScriptedModel(), new Pauses(), [], []];
    root = await ROOTS[kind](model);
    ({ api, ctx } = root);
    for (const type of EVENTS) {
      api.on(type, (event, context) => {
        events.push(event);
        lines.push(lineOf(event, context));
      });
    }
    const work = async (_id, _args, signal) => {
      signal.addEventListener("abort", () => pauses.resume("work"));
      await pauses.reach("work");
      return "worked";
    };
    api.registerTool(tool("work", work));
  });

  afterEach(async () => {
    pauses.resumeAll();
    await root.close();
  });

  const request = () => eventually(() => model.requests.find(({ open }) => open) ?? expect.unreachable());
  const reply = async (fields) => (await request()).reply(fields);
  const sent = async () => (await request()).messages.map(({ text }) => text);
  /** The model's server hears of an abort a moment after Pi has settled. */
  const dropped = () => eventually(() => expect(model.requests.at(-1).open).toBe(false));
  const reached = (name) => eventually(() => expect(pauses.waitingAt(name)).toBe(1));
  const eventsOf = (type) => events.filter((event) => event.type === type);
  const settled = (runs = 1) => eventually(() => expect(eventsOf("agent_settled")).toHaveLength(runs));
  const entriesOf = (type) => ctx.sessionManager.getBranch().filter((entry) => entry.type === type);
  const recorded = () => entriesOf("custom_message").map(({ content }) => content);
  const send = (content, triggerTurn) => api.sendMessage(letter(content), { triggerTurn });

  function once(type, handler) {
    const remove = api.on(type, (...args) => {
      remove();
      return handler(...args);
    });
  }

  /** Starts a run and waits for its model request. Events up to then are left out of `lines`. */
  async function busy(text = "Go.") {
    await root.prompt(text);
    await request();
    lines.length = 0;
  }

  async function exchange(text, answer) {
    const runs = eventsOf("agent_settled").length;
    await busy(text);
    await reply({ text: answer });
    await settled(runs + 1);
    lines.length = 0;
  }

  describe("a run", () => {
    test("has its events in order, with their fields", async () => {
      await root.prompt("Go.");
      await reply(WORK);
      await reply({ text: "Done." });
      await settled();
      const turn = ["turn_start signal", "before_provider_request signal", "turn_end completed signal"];
      expect(lines).toEqual([
        ...["input idle", "before_agent_start", "agent_start signal", ...turn, ...turn, "agent_end signal"],
        ...["agent_before_settle completed", "agent_settled idle"],
      ]);
      expect(eventsOf("input")).toMatchObject([{ text: "Go.", source: "rpc", streamingBehavior: undefined }]);
      expect(eventsOf("before_agent_start")).toMatchObject([{ prompt: "Go." }]);
      expect(eventsOf("turn_end")).toMatchObject([{ toolResults: [{}] }, { toolResults: [] }]);
      expect(eventsOf("agent_before_settle")).toMatchObject([{ continue: false }]);
      expect(eventsOf("agent_settled")).toMatchObject([{ aborted: false }]);
    });

    test("puts a message from before_agent_start after the prompt", async () => {
      once("before_agent_start", () => ({ message: letter("notice") }));
      await root.prompt("Go.");
      expect(await sent()).toEqual(["Go.", "notice"]);
      expect(entriesOf("custom_message")).toMatchObject([letter("notice")]);
    });

    test("that a letter starts has before_agent_start too, but no input", async () => {
      once("before_agent_start", () => ({ message: letter("notice") }));
      send("report", true);
      expect(ctx.isIdle()).toBe(false);
      expect(await sent()).toEqual(["report", "notice"]);
      expect(lines.slice(0, 2)).toEqual(["before_agent_start", "agent_start signal"]);
    });

    test("that the provider fails still reaches agent_before_settle, and its reply is not sent again", async () => {
      await busy();
      await reply({ error: "No credit" });
      await settled();
      expect(lines).toEqual([
        ...["turn_end error signal", "agent_end signal", "agent_before_settle error", "agent_settled idle"],
      ]);
      await root.prompt("Again.");
      expect(await sent()).toEqual(["Go.", "Again."]);
    });

    test("does not start for input that a hook handles, and later hooks do not see it", async () => {
      const seen = [];
      once("input", () => ({ action: "handled" }));
      api.on("input", ({ text }) => void seen.push(text));
      await root.prompt("Mine.");
      await root.prompt("Go.");
      expect([await sent(), seen]).toEqual([["Go."], ["Go."]]);
    });
  });

  describe("the user's queue", () => {
    test("gives the model one steer per turn, taken after turn_start", async () => {
      await busy();
      await root.prompt("one");
      await root.prompt("two");
      await reply({ text: "A." });
      expect(await sent()).toEqual(["Go.", "A.", "one"]);
      await reply({ text: "B." });
      expect(await sent()).toEqual(["Go.", "A.", "one", "B.", "two"]);
      expect(eventsOf("input").at(-1).streamingBehavior).toBe("steer");
      expect(lines).toEqual([
        ...["input signal", "input signal pending"],
        ...["turn_end completed signal pending", "turn_start signal pending", "before_provider_request signal pending"],
        ...["turn_end completed signal pending", "turn_start signal pending", "before_provider_request signal"],
      ]);
    });

    test("keeps a follow-up pending until the model would stop", async () => {
      await busy();
      await root.prompt("later", "followUp");
      expect(eventsOf("input").at(-1).streamingBehavior).toBe("followUp");
      await reply(WORK);
      expect([(await sent()).at(-1), ctx.hasPendingMessages()]).toEqual(["worked", true]);
      await reply({ text: "Done." });
      expect([(await sent()).at(-1), ctx.hasPendingMessages()]).toEqual(["later", false]);
      expect(eventsOf("agent_start")).toHaveLength(1);
    });

    test("never holds a steer that a later hook consumes, although input announced it", async () => {
      await busy();
      await root.prompt("[consume]");
      expect([lines, ctx.hasPendingMessages()]).toEqual([["input signal"], false]);
    });

    test("carries a run past a provider error", async () => {
      await busy();
      await root.prompt("one");
      await reply({ error: "No credit" });
      expect(await sent()).toEqual(["Go.", "one"]);
      expect(lines.slice(1, 4)).toEqual([
        ...["turn_end error signal pending", "agent_end signal pending", "agent_start signal pending"],
      ]);
    });

    test("outlasts an abort that is not Esc, and joins the next prompt", async () => {
      await busy();
      await root.prompt("one");
      await root.abort();
      await dropped();
      expect(lines.at(-1)).toBe("agent_settled aborted idle pending");
      await root.prompt("Again.");
      expect(await sent()).toEqual(["Go.", "Again.", "one"]);
    });
  });

  describe("a letter", () => {
    test("is recorded at once when Pi is idle, and starts nothing without triggerTurn", async () => {
      send("one", false);
      expect([recorded(), ctx.isIdle(), lines]).toEqual([["one"], true, []]);
      send("two", true);
      expect(await sent()).toEqual(["one", "two"]);
    });

    test("without triggerTurn waits for the turn's end, and gets no answer", async () => {
      await busy();
      send("one", false);
      expect([recorded(), ctx.hasPendingMessages()]).toEqual([[], false]);
      await reply({ text: "Done." });
      await settled();
      expect([recorded(), model.requests.length]).toEqual([["one"], 1]);
    });

    test("with triggerTurn is queued as a steer that hasPendingMessages cannot see", async () => {
      await busy();
      send("one", true);
      send("two", true);
      expect(ctx.hasPendingMessages()).toBe(false);
      await reply({ text: "A." });
      expect(await sent()).toEqual(["Go.", "A.", "one"]);
      await reply({ text: "B." });
      expect((await sent()).at(-1)).toBe("two");
    });

    test("survives Esc only without triggerTurn", async () => {
      await busy();
      send("kept", false);
      send("lost", true);
      await root.escape();
      await dropped();
      await root.prompt("Again.");
      expect(await sent()).toEqual(["Go.", "kept", "Again."]);
    });

    test("from agent_settled starts its run only when every handler is done", async () => {
      pauses.pause("settling");
      once("agent_settled", () => {
        send("two", true);
        send("one", false);
        return pauses.reach("settling");
      });
      await busy();
      await reply({ text: "Done." });
      await reached("settling");
      expect([recorded(), ctx.isIdle()]).toEqual([["one"], true]);
      pauses.resume("settling");
      expect(await sent()).toEqual(["Go.", "Done.", "one", "two"]);
    });
  });

  describe.each(["turn_end", "agent_before_settle"])("a handler of %s", (boundary) => {
    test("gets all its letters answered in one turn with continue, which the next handler sees", async () => {
      let seen;
      once(boundary, () => {
        send("one", false);
        send("two", false);
        return { continue: true };
      });
      once(boundary, (event) => {
        seen = event.continue;
      });
      await busy();
      await reply({ text: "Interim." });
      expect(await sent()).toEqual(["Go.", "Interim.", "one", "two"]);
      await reply({ text: "Done." });
      await settled();
      expect([seen, eventsOf("agent_start").length]).toEqual([true, boundary === "turn_end" ? 1 : 2]);
    });

    test("needs no continue for a letter with triggerTurn", async () => {
      once(boundary, () => send("one", true));
      await busy();
      await reply({ text: "Interim." });
      expect([await sent(), eventsOf("agent_settled")]).toEqual([["Go.", "Interim.", "one"], []]);
    });

    test("cannot continue when there is nothing to answer", async () => {
      once(boundary, () => ({ continue: true }));
      await exchange("Go.", "Done.");
      expect(model.requests).toHaveLength(1);
    });

    test("continues after a provider error only from agent_before_settle", async () => {
      once(boundary, () => {
        send("one", false);
        return { continue: true };
      });
      model.script = () => (model.requests.length === 1 ? { error: "No credit" } : { text: "Done." });
      await root.prompt("Go.");
      await settled();
      expect([recorded(), model.requests.length]).toEqual([["one"], boundary === "turn_end" ? 1 : 2]);
    });

    test("holds up Esc, after which its letter is recorded but not answered", async () => {
      pauses.pause("boundary");
      once(boundary, async () => {
        await pauses.reach("boundary");
        send("one", false);
        return { continue: true };
      });
      await busy();
      await reply({ text: "Done." });
      await reached("boundary");
      const escaped = root.escape();
      expect([ctx.isIdle(), ctx.signal?.aborted]).toEqual([false, boundary === "turn_end" ? true : undefined]);
      pauses.resume("boundary");
      await escaped;
      expect([lines.at(-1), recorded(), model.requests.length]).toEqual(["agent_settled aborted idle", ["one"], 1]);
    });
  });

  describe.each(["escape", "compact"])("a run ended by %s", (action) => {
    const ENDING = ["agent_end aborted-signal", "agent_settled aborted idle"];
    const AFTERWARDS = action === "compact" ? ["session_before_compact", "session_compact"] : [];

    beforeEach(async () => {
      await exchange("Old.", "Older.");
      model.script = ({ agent }) => agent === "summarizer" && { text: "A summary." };
      await busy();
    });

    test("during a request skips agent_before_settle", async () => {
      await root[action]();
      expect(lines).toEqual(["turn_end aborted aborted-signal", ...ENDING, ...AFTERWARDS]);
    });

    test("during a tool completes that turn, and fails one more", async () => {
      pauses.pause("work");
      await reply(WORK);
      await reached("work");
      await root[action]();
      // Pi 1.4.0 calls the last turn an error.
      const last = expect.stringMatching(/^turn_end (aborted|error) aborted-signal$/);
      const turns = ["turn_end completed aborted-signal", "turn_start aborted-signal", last];
      expect(lines).toEqual([...turns, ...ENDING, ...AFTERWARDS]);
    });

    test("shows its cause one turn of the event loop after the last agent_settled handler", async () => {
      const look = () => setImmediate().then(() => lines.at(-1));
      let afterwards;
      pauses.pause("settling");
      once("agent_settled", async () => {
        await pauses.reach("settling");
        afterwards = look();
      });
      model.script = () => undefined;
      void root[action]();
      await reached("settling");
      expect([await look(), ctx.isIdle()]).toEqual([ENDING[1], true]);
      pauses.resume("settling");
      await eventually(() => expect(afterwards).toBeDefined());
      expect([await afterwards, ctx.isIdle()]).toEqual([AFTERWARDS[0] ?? ENDING[1], action === "escape"]);
    });

    test("during a request keeps a queued steer only if it was a compaction", async () => {
      await root.prompt("one");
      await root[action]();
      expect(ctx.hasPendingMessages()).toBe(action === "compact");
    });
  });

  describe("a compaction", () => {
    const summarize = (answer) => {
      model.script = ({ agent }) => agent === "summarizer" && answer;
      return root.compact();
    };

    test("puts a summary in place of the earlier messages", async () => {
      await exchange("Old.", "Older.");
      await summarize({ text: "A summary." });
      expect([lines, ctx.isIdle()]).toEqual([["session_before_compact", "session_compact"], true]);
      expect(events.slice(-2)).toMatchObject([{ reason: "manual" }, { compactionEntry: entriesOf("compaction")[0] }]);
      expect(entriesOf("compaction")).toMatchObject([{ summary: expect.stringContaining("A summary.") }]);
      await root.prompt("New.");
      // The real Pi also keeps the latest message.
      const context = (await sent()).filter((text) => text !== "Older.");
      expect(context).toEqual([expect.stringContaining("A summary."), "New."]);
    });

    test("waits for a run that agent_settled starts", async () => {
      await busy();
      once("agent_settled", () => send("one", true));
      const compacted = summarize({ text: "A summary." });
      await eventually(() => expect(model.requests).toHaveLength(2));
      model.requests[1].reply({ text: "Read." });
      await compacted;
      expect(lines.slice(-3)).toEqual(["agent_settled idle", "session_before_compact", "session_compact"]);
    });

    test("that fails changes nothing", async () => {
      await exchange("Old.", "Older.");
      await summarize({ error: "No credit" });
      expect(lines).toEqual(["session_before_compact", "session_compact_failed idle"]);
      await root.prompt("New.");
      expect(await sent()).toEqual(["Old.", "Older.", "New."]);
    });

    test("refuses a prompt, records a letter, and can be aborted", async () => {
      await exchange("Old.", "Older.");
      const compacted = summarize(undefined);
      expect((await request()).agent).toBe("summarizer");
      await expect(root.prompt("New.")).rejects.toThrow("compaction is in progress");
      send("one", false);
      await Promise.all([root.escape(), compacted]);
      expect([lines, recorded()]).toEqual([["session_before_compact", "session_compact_failed aborted idle"], ["one"]]);
    });

    test("with nothing to summarize fails with no session_before_compact", async () => {
      await root.compact();
      expect(lines).toEqual(["session_compact_failed idle"]);
    });

    test("leaves the context's size unknown until the next reply", async () => {
      const contextWindow = 128_000;
      const usage = (tokens) => ({ tokens, contextWindow, percent: expect.closeTo((100 * tokens) / contextWindow) });
      expect(ctx.model).toMatchObject({ provider: "scripted", id: "large", contextWindow });
      await exchange("Old.", "Older.");
      expect(ctx.getContextUsage()).toEqual(usage(1100));
      send("x".repeat(400), false);
      expect(ctx.getContextUsage()).toEqual(usage(1200));
      await summarize({ text: "A summary." });
      expect(ctx.getContextUsage()).toEqual({ tokens: null, contextWindow, percent: null });
      await exchange("New.", "Newer.");
      expect(ctx.getContextUsage()).toEqual(usage(1100));
    });
  });

  test("an appended entry is in the branch at once, and outside the context", async () => {
    await busy();
    api.appendEntry("mark", { name: "a" });
    const { sessionManager } = ctx;
    const entry = { type: "custom", customType: "mark", data: { name: "a" }, id: sessionManager.getLeafId() };
    expect([sessionManager.getBranch().at(-1), sessionManager.getEntries().at(-1)]).toMatchObject([entry, entry]);
    await root.prompt("one");
    await reply({ text: "A." });
    expect(await sent()).toEqual(["Go.", "A.", "one"]);
  });

  test("a tool is given the run's signal, the model and the thinking level", async () => {
    const look = (_id, _args, signal, _onUpdate, { model, thinkingLevel }) =>
      `${signal === ctx.signal} ${model.provider}/${model.id} ${thinkingLevel}`;
    api.registerTool(tool("look", look));
    await busy();
    await reply({ calls: [{ name: "look", args: {} }] });
    expect((await sent()).at(-1)).toBe("true scripted/large medium");
  });

  test("an event on the shared bus is heard at once", () => {
    const heard = [];
    api.events.on("subagents:started", (data) => heard.push(data));
    api.events.emit("subagents:started", { name: "a" });
    expect(heard).toEqual([{ name: "a" }]);
  });

  test("a command runs at once, even during a run, and is not input", async () => {
    const given = [];
    api.registerCommand("agents", { handler: async (args) => void given.push(args) });
    await root.prompt("/agents");
    await busy("/unknown");
    await root.prompt("/agents stop all");
    expect([given, await sent(), lines]).toEqual([["", "stop all"], ["/unknown"], []]);
  });

  test("tools that are registered, replaced or switched off during a turn are so in the next", async () => {
    const offered = async () => (await request()).tools.map(({ name, description }) => `${name}: ${description}`);
    const enable = () => {
      api.registerTool(tool("extra", () => ""));
      api.registerTool({ ...tool("work", () => ""), description: "new" });
      api.setActiveTools(api.getActiveTools().filter((name) => name !== "enable"));
      return "enabled";
    };
    api.registerTool(tool("enable", enable));
    await busy();
    expect(await offered()).toEqual(["work: work", "enable: enable"]);
    await reply({ calls: [{ name: "enable", args: {} }] });
    expect(await offered()).toEqual(["work: new", "extra: extra"]);
    const known = api.getAllTools().find(({ name }) => name === "enable");
    expect(known).toMatchObject({ sourceInfo: { path: expect.any(String) } });
    await reply({ calls: [{ name: "enable", args: {} }] });
    expect((await sent()).at(-1)).toBe("Tool enable not found");
  });
});
