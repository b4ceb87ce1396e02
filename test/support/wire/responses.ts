/** OpenAI's Responses API. */
import { USAGE } from "../model.ts";
import { isSystem, sameMembers, textOf } from "./common.ts";
import { OPENAI_SCHEMAS } from "./schemas.ts";

/** How Pi declares its own tools is not this package's to change. */
const PI_TOOLS = ["read", "bash", "powershell", "edit", "write", "grep", "find", "ls", "codemode", "tool_search"];

const promptOf = (input) => input.slice(0, 2).find((item) => isSystem(item) && item.content);
/** Some models are given their tools among the messages. */
const toolsOf = (body) => [body, ...body.input].flatMap(({ tools = [] }) => tools);
const items = ({ input }) => input.filter((item) => item !== promptOf(input));
const isReply = (item) => item?.type === "function_call" || item?.role === "assistant";
const callIds = (input, wanted) => input.filter(({ type }) => type === wanted).map((item) => item.call_id);
const takesNull = ({ type, anyOf = [] }) => [type].flat().includes("null") || anyOf.some(takesNull);

function forcesOptional({ name, strict, parameters: { properties = {}, required = [] } = {} }) {
  if (strict === false || PI_TOOLS.includes(name)) return false;
  return Object.entries(properties).some(([key, schema]) => !required.includes(key) && !takesNull(schema));
}

function messagesOf(list) {
  const messages = [];
  for (const { type, role, content, output, name } of list) {
    if (type === "function_call") {
      if (messages.at(-1)?.role !== "assistant") messages.push({ role: "assistant", text: "" });
      messages.at(-1).calls = [...(messages.at(-1).calls ?? []), name];
    } else if (type !== "reasoning") messages.push({ role: role ?? "tool", text: textOf(content ?? output) });
  }
  return messages;
}

export const responses = {
  path: /\/v1\/responses$/,
  items,

  read: (body) => ({
    model: body.model,
    thinking: (body.reasoning?.effort ?? "none").replace("none", "off"),
    system: body.instructions ?? textOf(promptOf(body.input)?.content),
    tools: body.tools ?? [],
    messages: messagesOf(items(body)),
  }),

  signed: (list) =>
    list.flatMap((item, at) => (item.type === "reasoning" ? { signature: item.encrypted_content, at } : [])),

  schemaRules: OPENAI_SCHEMAS,

  rules: {
    "function calls and their outputs must match": ({ input }) =>
      !sameMembers(callIds(input, "function_call"), callIds(input, "function_call_output")),
    "a reasoning item needs the item that followed it": ({ input }) =>
      input.some(({ type }, at) => type === "reasoning" && !isReply(input[at + 1])),
    // The writer ends the id of each item with that of its reasoning.
    "an item that keeps its id needs its reasoning item": ({ input }) =>
      input.some(({ id = "" }) => {
        const reasoning = /_(rs_\w+)$/.exec(id)?.[1];
        return reasoning && !input.some((item) => item.id === reasoning);
      }),
    "without strict: false, an optional argument that takes no null becomes required": (body) =>
      toolsOf(body).some(forcesOptional),
  },

  writer(send, serial) {
    let [output_index, reasoning, text] = [-1, "", undefined];
    const event = (type, fields) => send({ type: `response.${type}`, output_index, ...fields });
    const begin = (item) => {
      output_index++;
      event("output_item.added", { item });
    };
    const message = (content) => ({ type: "message", role: "assistant", id: `msg_${serial}${reasoning}`, content });
    const endText = () => {
      if (text !== undefined) event("output_item.done", { item: message([{ type: "output_text", text }]) });
      text = undefined;
    };
    return {
      think(thought, encrypted_content) {
        const item = { type: "reasoning", id: `rs_${serial}`, summary: [] };
        reasoning = `_${item.id}`;
        begin(item);
        const summary = [{ type: "summary_text", text: thought }];
        event("output_item.done", { item: { ...item, summary, encrypted_content } });
      },
      text(delta) {
        if (text === undefined) {
          begin(message([]));
          event("content_part.added", { part: { type: "output_text", text: "" } });
        }
        text = (text ?? "") + delta;
        event("output_text.delta", { delta });
      },
      call({ id, name, args }) {
        endText();
        const item = { type: "function_call", id: `fc_${id}${reasoning}`, call_id: id, name, arguments: "" };
        begin(item);
        event("output_item.done", { item: { ...item, arguments: JSON.stringify(args) } });
      },
      fail: (message) => event("failed", { response: { status: "failed", error: { code: "scripted", message } } }),
      end({ cutOff }) {
        endText();
        const status = cutOff ? "incomplete" : "completed";
        const usage = {
          input_tokens: USAGE.input,
          output_tokens: USAGE.output,
          total_tokens: USAGE.input + USAGE.output,
        };
        event(status, { response: { status, usage, incomplete_details: cutOff && { reason: "max_output_tokens" } } });
      },
    };
  },
};
