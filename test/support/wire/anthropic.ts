/** Anthropic's Messages API, as the models that bind their thinking to its prefix enforce it. */
import { USAGE } from "../model.ts";
import { hasTwins, sameMembers, textOf } from "./common.ts";
import { ANTHROPIC_SCHEMAS } from "./schemas.ts";

const LEVELS = { 1024: "minimal", 2048: "low", 8192: "medium", 16384: "high" };

const blocksOf = ({ content = [] } = {}) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
const ofType = (message, wanted) => blocksOf(message).filter(({ type }) => type === wanted);
const callIds = (message) => ofType(message, "tool_use").map(({ id }) => id);
const unmarked = ({ cache_control: _mark, ...rest }) => rest;

function messagesOf(message) {
  const results = ofType(message, "tool_result").map(({ content }) => ({ role: "tool", text: textOf(content) }));
  if (results.length > 0) return results;
  const calls = ofType(message, "tool_use").map(({ name }) => name);
  return { role: message.role, text: textOf(message.content), calls: calls.length > 0 ? calls : undefined };
}

export const anthropic = {
  path: /\/v1\/messages\b/,
  items: ({ messages }) => messages.map((message) => ({ ...message, content: blocksOf(message).map(unmarked) })),

  read: (body) => ({
    model: body.model,
    thinking: LEVELS[body.thinking?.budget_tokens] ?? body.output_config?.effort ?? "off",
    system: textOf(body.system),
    tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
      name,
      description,
      parameters: input_schema,
    })),
    messages: body.messages.flatMap(messagesOf),
  }),

  signed: (messages) =>
    messages.flatMap((message, at) => ofType(message, "thinking").map(({ signature }) => ({ signature, at }))),

  schemaRules: ANTHROPIC_SCHEMAS,

  rules: {
    "each tool_use needs its tool_result, first in the next message": ({ messages }) =>
      [undefined, ...messages].some((message, next) => {
        const results = ofType(messages[next], "tool_result");
        const leading = blocksOf(messages[next]).slice(0, results.length);
        const answered = leading.map((block) => block.tool_use_id ?? "none");
        return !sameMembers(callIds(message), answered);
      }),
    "tool_use ids must be unique and plain": ({ messages }) => {
      const ids = messages.flatMap(callIds);
      return hasTwins(ids) || ids.some((id) => !/^[\w-]+$/.test(id));
    },
    "no message or text may be blank": ({ messages }) =>
      messages.some(
        (message) => blocksOf(message).length === 0 || ofType(message, "text").some(({ text }) => !text.trim()),
      ),
    "the last message must be the user's": ({ messages }) =>
      messages.findLast(({ role }) => role !== "system")?.role !== "user",
  },

  writer(send, serial) {
    const event = (type, fields) => send({ type, ...fields }, type);
    let [index, open] = [-1, undefined];
    const close = () => open && event("content_block_stop", { index });
    const begin = (content_block) => {
      if (index < 0) {
        const usage = { input_tokens: USAGE.input, output_tokens: 0 };
        event("message_start", { message: { id: `msg_${serial}`, role: "assistant", content: [], usage } });
      }
      close();
      open = content_block.type;
      event("content_block_start", { index: ++index, content_block });
    };
    const delta = (fields) => event("content_block_delta", { index, delta: fields });
    return {
      think(thinking, signature) {
        begin({ type: "thinking", thinking: "" });
        delta({ type: "thinking_delta", thinking });
        delta({ type: "signature_delta", signature });
      },
      text(text) {
        if (open !== "text") begin({ type: "text", text: "" });
        delta({ type: "text_delta", text });
      },
      call({ id, name, args }) {
        begin({ type: "tool_use", id, name, input: {} });
        delta({ type: "input_json_delta", partial_json: JSON.stringify(args) });
      },
      fail: (message) => event("error", { error: { type: "api_error", message } }),
      end({ cutOff, calls }) {
        if (!open) begin({ type: "text", text: "" });
        close();
        const stop_reason = cutOff ? "max_tokens" : calls ? "tool_use" : "end_turn";
        event("message_delta", { delta: { stop_reason }, usage: { output_tokens: USAGE.output } });
        event("message_stop");
      },
    };
  },
};
