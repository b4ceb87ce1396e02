/** The judge of the scripted model's requests: it passes sound ones, and each of its rules can fire. */
import { describe, expect, test } from "vitest";
import { signatureOf } from "./support/wire/common.ts";
import { faultsOf } from "./support/wire/faults.ts";
import { FORMATS, fieldsOf } from "./support/wire/formats.ts";

const parameters = { type: "object", properties: { wait: { type: "boolean" } } };
const user = (content) => ({ role: "user", content });

const responsesBody = (signature) => ({
  model: "large",
  stream: true,
  store: false,
  tools: [{ type: "function", name: "subagent", parameters, strict: false }],
  input: [
    { role: "developer", content: "Prompt" },
    user("Go."),
    { type: "reasoning", id: "rs_1", encrypted_content: signature },
    { type: "function_call", id: "fc_c_rs_1", call_id: "c", name: "subagent" },
    { type: "function_call_output", call_id: "c", output: "Done" },
  ],
});
const responsesBreaks = {
  "function calls and their outputs": ({ input }) => input.pop(),
  "a reasoning item needs": ({ input }) => input.splice(3),
  "an item that keeps its id": ({ input }) => input.splice(2, 1),
  "without strict: false": ({ tools, input }) => {
    tools[0].strict = null;
    input.splice(2);
  },
};

/** For each API: a sound request with one signed call, and a way to break each rule. */
const CASES = {
  "openai-completions": {
    url: "/v1/chat/completions",
    body: (signature) => ({
      model: "large",
      tools: [{ function: { name: "subagent", parameters } }],
      messages: [
        { role: "system", content: "Prompt" },
        user("Go."),
        { role: "assistant", reasoning_details: [{ signature }], tool_calls: [{ id: "c", function: { name: "x" } }] },
        { role: "tool", tool_call_id: "c", content: "Done" },
      ],
    }),
    breaks: {
      "tool calls and the results": ({ messages }) => messages.splice(3, 0, user("Between")),
      "an assistant message needs": ({ messages }) => messages.push({ role: "assistant", content: null }),
    },
  },
  "openai-responses": { url: "/v1/responses", body: responsesBody, breaks: responsesBreaks },
  "openai-codex-responses": {
    url: "/v1/codex/responses",
    body: responsesBody,
    breaks: { ...responsesBreaks, "a request must be streamed": (body) => Object.assign(body, { store: true }) },
  },
  "anthropic-messages": {
    url: "/v1/messages?beta=true",
    body: (signature) => ({
      model: "large",
      system: [{ type: "text", text: "Prompt" }],
      tools: [{ name: "subagent", input_schema: parameters }],
      messages: [
        user("Go."),
        {
          role: "assistant",
          content: [
            { type: "thinking", signature },
            { type: "tool_use", id: "c" },
          ],
        },
        user([{ type: "tool_result", tool_use_id: "c", content: "Done" }]),
      ],
    }),
    breaks: {
      "each tool_use needs": ({ messages }) => messages[2].content.unshift({ type: "text", text: "First" }),
      "tool_use ids": ({ messages }) =>
        messages.push({ role: "assistant", content: [messages[1].content[1]] }, messages[2]),
      "no message or text": ({ messages }) => messages.push(user(" ")),
      "the last message": ({ messages }) => messages.push({ role: "assistant", content: "Well" }),
    },
  },
  "google-generative-ai": {
    url: "/v1/models/large:streamGenerateContent?alt=sse",
    body: (thoughtSignature) => ({
      systemInstruction: { parts: [{ text: "Prompt" }] },
      generationConfig: { thinkingConfig: { includeThoughts: true } },
      tools: [{ functionDeclarations: [{ name: "subagent", parametersJsonSchema: parameters }] }],
      contents: [
        { role: "user", parts: [{ text: "Go." }] },
        { role: "model", parts: [{ functionCall: { name: "x" }, thoughtSignature }] },
        { role: "user", parts: [{ functionResponse: { name: "x", response: { output: "Done" } } }] },
        { role: "user", parts: [{ text: "More." }] },
      ],
    }),
    breaks: {
      "function calls and the responses": ({ contents }) => contents.splice(2, 1),
      "a function call must follow": ({ contents }) => {
        contents.shift();
        delete contents[0].parts[0].thoughtSignature;
      },
      "in the current turn": ({ contents }) => {
        contents.pop();
        delete contents[1].parts[0].thoughtSignature;
      },
      "no content may be empty": ({ contents }) => contents.push({ role: "user", parts: [] }),
    },
  },
};

const TUPLE = { properties: { span: { type: "array", items: [{}, {}] } } };
const BAD_SCHEMAS = {
  "must be an object": { type: "array" },
  "must name a part": { properties: { a: { $ref: "#/$defs/A" } } },
  "no anyOf": { anyOf: [{}] },
  "valid in 2020-12": TUPLE,
  "needs items": TUPLE,
  "name must be plain": { properties: { "Full name": {} } },
  "only beside": { properties: { a: { $ref: "#", title: "A" } } },
  "a cycle": { properties: { a: { $ref: "#" } }, required: ["a"] },
};

const replacing = (from, to) => (body) => Object.assign(body, JSON.parse(JSON.stringify(body).replace(from, to)));

describe.each(Object.entries(CASES))("%s", (api, { url, body, breaks }) => {
  const unsigned = fieldsOf(url, {}, body(""));
  const signature = signatureOf(unsigned, FORMATS[api].items(unsigned.body).slice(0, 1));
  const faultsAfter = (change) => {
    const changed = body(signature);
    change(changed);
    return faultsOf([{ ...fieldsOf(url, {}, changed), agent: "a" }]);
  };

  test("a sound request passes", () => expect(faultsAfter(() => {})).toEqual([]));

  test.each(Object.keys(FORMATS[api].rules))("%s", (rule) => {
    const [, change] = Object.entries(breaks).find(([start]) => rule.startsWith(start));
    expect(faultsAfter(change)).toEqual([`Request 1, of a: ${rule}`]);
  });

  test.each(Object.entries(FORMATS[api].schemaRules))("%s", (rule, isBroken) => {
    const [, schema] = Object.entries(BAD_SCHEMAS).find(([words]) => rule.includes(words));
    expect([isBroken(parameters), isBroken({ type: "object", ...schema })]).toEqual([false, true]);
  });

  test.each(["Prompt", "wait", "Go."])("a signature is bound to %s", (word) => {
    expect(faultsAfter(replacing(word, "other"))).toEqual([expect.stringContaining("signed thinking")]);
  });

  test("a tool's name must be plain", () => {
    expect(faultsAfter(replacing('"subagent"', '"sub agent"')).join()).toContain("tool names");
  });
});

describe("the cached prefix", () => {
  const SUMMARY = "The conversation history before this point was compacted into this.";
  const request = ({ texts = ["One", "Two"], system = "Prompt", tool = "read", model = "large", ...who } = {}) => {
    const messages = [{ role: "system", content: system }, ...texts.map(user)];
    const body = { model, tools: [{ function: { name: tool } }], messages };
    return { ...fieldsOf("/v1/chat/completions", {}, body), agent: "a", ...who };
  };
  const changed = (requests, tags?) =>
    faultsOf(requests.map(request), tags).map((fault) => /cached (\w+)/.exec(fault)[1]);

  test.each([
    ["a longer conversation", { texts: ["One", "Two", "Three"] }, [], []],
    ["another prompt", { system: "Other" }, [], ["prompt"]],
    ["another tool", { tool: "bash" }, [], ["tools"]],
    ["an edited message", { texts: ["One", "Other"] }, [], ["messages"]],
    ["a lost message", { texts: ["One"] }, [], ["messages"]],
    ["another model", { model: "small", system: "Other" }, [], []],
    ["another agent", { agent: "b", system: "Other" }, [], []],
    ["another session", { session: "new", texts: ["Other"] }, [], []],
    ["a summary", { texts: [SUMMARY] }, [], []],
    ["a summary and another prompt", { texts: [SUMMARY], system: "Other" }, [], ["prompt"]],
    ["a declared prompt", { system: "Other", tool: "bash" }, ["@changes-prompt"], []],
    ["a declared prompt and an edit", { system: "Other", texts: ["Other"] }, ["@changes-prompt"], ["messages"]],
    ["a declared edit and another prompt", { system: "Other", texts: ["Other"] }, ["@changes-history"], ["prompt"]],
  ])("%s", (_name, next, tags, expected) => expect(changed([{}, next], tags)).toEqual(expected));

  test("an old summary excuses nothing", () => {
    const [before, after] = [{ texts: [SUMMARY, "One"] }, { texts: [SUMMARY, "Two"] }];
    expect(changed([before, after])).toEqual(["messages"]);
    expect(changed([before, { agent: "summarizer" }, after])).toEqual([]);
  });
});
