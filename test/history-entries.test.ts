import { expect, test } from "vitest";
import { receiptsIn } from "../src/store/receipts.ts";
import { continuation, readTasks } from "../src/store/task-entries.ts";
import { ENTRY, NO_USAGE } from "../src/tree/types.ts";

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
    expect(readTasks([started, custom(ENTRY.taskEnded, end)])).toEqual({ tasks: [end] });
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

test("END02.1: what a script was given has arrived only once its call has a result", () => {
  const returned = custom(ENTRY.returned, { toolCallId: "script", reports: [RECEIPT] });
  expect(receiptsIn([returned, message("toolResult", { toolCallId: "other" })])).toEqual([]);
  expect(receiptsIn([returned, message("toolResult", { toolCallId: "script" })])).toEqual([RECEIPT]);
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
  expect(receiptsIn(entries)).toEqual([]);
});

test("END02.1: an earlier version's notice covers an agent only until its next task started", () => {
  const notice = letter(ENTRY.notice, { names: ["a", "b"] });
  const restart = (name) => custom("subagent-started", { name });
  expect(receiptsIn([restart("b"), notice, restart("a"), custom("other", { name: "b" })])).toEqual([{ name: "b" }]);
});

test("END02.1: what a script was given has arrived only if the script ended without an error", () => {
  const returned = custom(ENTRY.returned, { toolCallId: "call", reports: [{ sessionFile: "/a", task: 1 }] });
  const end = (isError) => message("toolResult", { toolCallId: "call", isError });
  expect(receiptsIn([returned, end(false)])).toEqual([{ sessionFile: "/a", task: 1 }]);
  expect(receiptsIn([returned, end(true)])).toEqual([]);
});
