/** OpenAI's Chat Completions. Thinking is signed as OpenRouter passes on Claude's. */
import { USAGE } from "../model.ts";
import { isSystem, sameMembers, textOf } from "./common.ts";
import { OPENAI_SCHEMAS } from "./schemas.ts";

const items = ({ messages }) => messages.filter((message) => !isSystem(message));

function resultsAfter(messages, at) {
  const end = messages.findIndex(({ role }, index) => index > at && role !== "tool");
  return messages.slice(at + 1, end < 0 ? undefined : end).map((result) => result.tool_call_id);
}

export const completions = {
  path: /\/chat\/completions$/,
  items,

  read: (body) => ({
    model: body.model,
    thinking: body.reasoning_effort ?? "off",
    system: body.messages
      .filter(isSystem)
      .map(({ content }) => textOf(content))
      .join("\n"),
    tools: (body.tools ?? []).map((tool) => tool.function),
    messages: items(body).map(({ role, content, tool_calls }) => ({
      role,
      text: textOf(content),
      calls: tool_calls?.map((call) => call.function.name),
    })),
  }),

  signed: (messages) =>
    messages.flatMap(({ reasoning_details = [] }, at) => reasoning_details.map(({ signature }) => ({ signature, at }))),

  schemaRules: OPENAI_SCHEMAS,

  rules: {
    "tool calls and the results that directly follow them must match": ({ messages }) =>
      messages.some(({ role, tool_calls = [] }, at) => {
        const ids = tool_calls.map(({ id }) => id);
        return role !== "tool" && !sameMembers(ids, resultsAfter(messages, at));
      }),
    "an assistant message needs content or tool calls": ({ messages }) =>
      messages.some(({ role, content, tool_calls }) => role === "assistant" && content == null && !tool_calls?.length),
  },

  writer(send) {
    const delta = (fields, finish_reason = null) => send({ choices: [{ index: 0, delta: fields, finish_reason }] });
    const bill = () => send({ choices: [], usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output } });
    let index = 0;
    return {
      think: (text, signature) =>
        delta({
          reasoning_content: text,
          ...(signature && { reasoning_details: [{ type: "reasoning.text", text, signature }] }),
        }),
      text: (content) => delta({ content }),
      call({ id, name, args }) {
        const call = { index: index++, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
        delta({ tool_calls: [call] });
      },
      /** A piece of a call: first its `name`, and then its `json` in any number of pieces. */
      part({ id, name, json = "" }) {
        const call = name ? { index: index++, id, type: "function" } : { index: index - 1 };
        delta({ tool_calls: [{ ...call, function: { name, arguments: json } }] });
      },
      fail(message, isBilled) {
        if (isBilled) bill();
        send({ error: { message } });
      },
      end({ cutOff, calls }) {
        delta({}, cutOff ? "length" : calls || index > 0 ? "tool_calls" : "stop");
        bill();
        send("[DONE]");
      },
    };
  },
};
