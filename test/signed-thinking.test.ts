import { expect, test } from "vitest";
import { leaveOutStaleThinking } from "../src/child/signed-thinking.ts";

/** Plays a conversation, one word for each event, and says which replies the last request has with their thinking. */
function keptAfter(events, model, thinkingSignature = "signature") {
  const handlers = {};
  const messages = [];
  let prompt = 0;
  leaveOutStaleThinking({ on: (event, handler) => Object.assign(handlers, { [event]: handler }) }, () => prompt);
  const request = () => handlers.context_with_system({ messages }, { model })?.messages ?? messages;
  for (const event of events.split(" ")) {
    if (event === "change") prompt++;
    else if (event === "user") messages.push({ role: "user" });
    else {
      request();
      const message = { role: "assistant", content: [{ type: "thinking", thinking: event, thinkingSignature }] };
      messages.push((event !== "unmarked" && handlers.message_end({ message })?.message) || message);
      messages.push({ role: "toolResult" });
    }
  }
  return request().flatMap(({ content = [] }) => content.map(({ thinking }) => thinking));
}

const MID_TURN = "user a user b change c";

test.each([
  [MID_TURN, { id: "claude-opus-5-5" }, ["c"]],
  [MID_TURN, { id: "claude-haiku-4-5" }, ["b", "c"]],
  ["user a user b change", { api: "google-generative-ai" }, ["b"]],
  [`${MID_TURN} user d`, { api: "google-generative-ai" }, ["b", "c", "d"]],
  [`${MID_TURN} user change`, { api: "google-generative-ai" }, []],
  [MID_TURN, { compat: { allowEmptySignature: true } }, ["a", "b", "c"]],
  ["user unmarked user b", {}, ["b"]],
])("after %s, %j keeps the thinking of %j", (events, model, kept) => {
  expect(keptAfter(events, model)).toEqual(kept);
});

test("plain reasoning is not signed, and stays", () => {
  expect(keptAfter(MID_TURN, {}, "reasoning_content")).toEqual(["a", "b", "c"]);
});
