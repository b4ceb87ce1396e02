import { expect, test } from "vitest";
import { ENTRY } from "../src/model/mail.ts";
import { NO_USAGE, NOTHING_USED } from "../src/model/task.ts";
import { continuation, detailsOf, readTasks } from "../src/store/histories.ts";
import { receiptsIn } from "../src/store/receipts.ts";

const custom = (customType, data) => ({ type: "custom", customType, data });
const letter = (customType, details) => ({ type: "custom_message", customType, details });
const message = (role, fields = {}) => ({ type: "message", message: { role, ...fields } });

const START = { number: 1, firstLine: "Go." };
const MODEL = { provider: "scripted", id: "large" };
const END = { ...START, model: MODEL, usage: NO_USAGE, ending: { outcome: "completed", elapsedMs: 5 } };
const started = custom(ENTRY.taskStarted, START);

test.each(["completed", "failed", "aborted", "incomplete"])(
  "END01.1: a task that ended as %s is read back",
  (outcome) => {
    const end = { ...END, ending: { outcome, elapsedMs: 5 } };
    expect(readTasks([started, custom(ENTRY.taskEnded, end)])).toMatchObject({ tasks: [end] });
  },
);

test.each([
  ["another extension's", custom("other", END)],
  ["without a number", custom(ENTRY.taskEnded, { ...END, number: 0 })],
  ["without a first line", custom(ENTRY.taskEnded, { ...END, firstLine: null })],
  ["without a model", custom(ENTRY.taskEnded, { ...END, model: {} })],
  ["without a cost", custom(ENTRY.taskEnded, { ...END, usage: {} })],
  ["without an outcome", custom(ENTRY.taskEnded, { ...END, ending: {} })],
])("END01.3: an ending that is %s ends nothing", (_, entry) => {
  expect(readTasks([started, entry])).toEqual({ tasks: [], unsure: { ...START, usage: NO_USAGE } });
});

test("END01.2: a task that was cut off has the model of its last reply", () => {
  const reply = message("assistant", { provider: "scripted", model: "large" });
  expect(readTasks([started, message("user"), reply, message("toolResult")])).toEqual({
    tasks: [{ ...START, usage: NO_USAGE, model: MODEL }],
  });
});

test("END02.1: a task that was refused is none, even if a fork had already given it messages", () => {
  const refused = custom(ENTRY.taskEnded, { number: 1, refused: true });
  expect(readTasks([started, message("user"), refused])).toEqual({ tasks: [] });
});

test("END09.1: a start that a suspended window adds late does not displace the task that took its number", () => {
  const entries = [
    { ...started, id: "start", parentId: null },
    { ...message("user"), id: "prompt", parentId: "start" },
    { ...started, id: "late", parentId: null },
  ];
  expect(continuation(entries)).toEqual({ leafId: "prompt", nextTask: 2 });
});

const RECEIPT = { sessionFile: "/a.jsonl", task: 1 };
const ARRIVED = ["task 1 in /a.jsonl", "report"];
const heardIn = (entries) => [...receiptsIn(entries).current];

test("END02.1: what a script was given has arrived only once its call has a result", () => {
  const returned = custom(ENTRY.returned, { toolCallId: "script", reports: [RECEIPT] });
  expect(heardIn([returned, message("toolResult", { toolCallId: "other" })])).toEqual([]);
  expect(heardIn([returned, message("toolResult", { toolCallId: "script" })])).toEqual([ARRIVED]);
});

test("END02.1: nothing that merely looks like a receipt is one", () => {
  const lookalike = { ...RECEIPT, toolCallId: "call", reports: [RECEIPT], tasks: [RECEIPT] };
  const entries = [
    letter("other", lookalike),
    custom("other", lookalike),
    message("custom", { details: lookalike }),
    message("toolResult", { toolCallId: "call", details: { reports: "two" } }),
    letter(ENTRY.report, { sessionFile: "/a.jsonl" }),
    letter(ENTRY.report, { task: 1 }),
    letter(ENTRY.notice, {}),
  ];
  expect(heardIn(entries)).toEqual([]);
});

test("END02.1: an earlier version's notice covers an agent only until its next task started", () => {
  const notice = letter(ENTRY.notice, { names: ["a", "b"] });
  const restart = (name) => custom("subagent-started", { name });
  expect(heardIn([restart("b"), notice, restart("a"), custom("other", { name: "b" })])).toEqual([["b", "notice"]]);
});

test("END02.1: what a script was given has arrived only if the script ended without an error", () => {
  const returned = custom(ENTRY.returned, { toolCallId: "call", reports: [RECEIPT] });
  const end = (isError) => message("toolResult", { toolCallId: "call", isError });
  expect(heardIn([returned, end(false)])).toEqual([ARRIVED]);
  expect(heardIn([returned, end(true)])).toEqual([]);
});

test("END01.2: a task that was cut off is not charged for a late reply to the task before it", () => {
  const usage = { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0, cost: { total: 0.01 } };
  const reply = (id, parentId) => ({ ...message("assistant", { usage }), id, parentId });
  const { tasks } = readTasks([
    { ...started, id: "first", parentId: null },
    { ...custom(ENTRY.taskStarted, { ...START, number: 2 }), id: "second", parentId: "first" },
    reply("late", "first"),
    reply("own", "second"),
    reply("later", "late"),
  ]);
  expect(tasks.at(-1)).toMatchObject({ number: 2, usage: { input: 1000, cost: 0.01 } });
});

test("END02.1: a report that another extension took has arrived", () => {
  expect(heardIn([custom(ENTRY.consumed, { reports: [RECEIPT] })])).toEqual([ARRIVED]);
});

test("END01.3: a start without a first line starts nothing", () => {
  expect(readTasks([custom(ENTRY.taskStarted, { number: 1 }), message("user")])).toEqual({ tasks: [] });
});

test.each([{}, { filesChanged: [], commands: 0, failedCommands: [], overlaps: [{}] }])(
  "END01.3: an ending with the damaged evidence %j ends nothing",
  (evidence) => expect(readTasks([started, custom(ENTRY.taskEnded, { ...END, evidence })]).tasks).toEqual([]),
);

test("END01.3: an ending without an outcome keeps its own task, and no other", () => {
  const cutOff = (number) => custom(ENTRY.taskEnded, { number, refused: false });
  expect(readTasks([started, cutOff(1)]).tasks).toEqual([{ ...START, usage: NO_USAGE }]);
  expect(readTasks([started, cutOff(2)]).tasks).toEqual([]);
  expect(readTasks([cutOff(1)]).tasks).toEqual([]);
});

const said = (role, text) => message(role, { content: [{ type: "text", text }] });
const endedAs = (outcome) => custom(ENTRY.taskEnded, { ...END, ending: { outcome, elapsedMs: 5 } });
const BY_TOOLS = [
  said("assistant", "Looking."),
  said("toolResult", "Early."),
  said("assistant", "Handing in."),
  said("toolResult", "One."),
  said("toolResult", "Two."),
];

test.each([
  ["its last reply", "completed", [...BY_TOOLS, said("assistant", "Done.")], "Done."],
  ["the results of the tools that ended it", "completed", BY_TOOLS, "One.\n\nTwo."],
  ["its last reply, if it failed after a tool", "failed", BY_TOOLS, "Handing in."],
  ["its last reply with text", "completed", [said("assistant", "Done."), said("assistant", " \n")], "Done."],
  ["empty, if it never replied", "failed", [said("user", "Go.")], ""],
])("END02.1: a task's result is %s", (_, outcome, messages, result) => {
  expect(detailsOf([started, ...messages, endedAs(outcome)], 1).result).toBe(result);
});

test("END02.1: a task has only the replies between its start and the next", () => {
  const second = custom(ENTRY.taskStarted, { ...START, number: 2 });
  const entries = [started, said("assistant", "First."), second, said("assistant", "Second.")];
  expect([1, 2, 3].map((task) => detailsOf(entries, task).result)).toEqual(["First.", "Second.", ""]);
});

test("END02.1: a task that has no ending has no findings, and its prompt is unread until it is in the history", () => {
  const start = custom(ENTRY.taskStarted, { ...START, prompt: "Go. Now." });
  const expected = { order: { prompt: "Go. Now." }, unread: ["Go. Now."], used: NOTHING_USED, notes: [], result: "" };
  expect(detailsOf([start, said("toolResult", "Late.")], 1)).toEqual(expected);
  expect(detailsOf([start, said("user", "Go. Now.")], 1).unread).toEqual([]);
  expect(detailsOf([start, said("user", "The parent's."), letter(ENTRY.fork)], 1).unread).toEqual(["Go. Now."]);
});
