/** Google's Gemini API, with the signatures of Gemini 3. */
import { USAGE } from "../model.ts";
import { sameMembers, textOf } from "./common.ts";
import { GOOGLE_SCHEMAS } from "./schemas.ts";

const partsWith = (content, key) => (content?.parts ?? []).filter((part) => part[key]);
const names = (content, key) => partsWith(content, key).map((part) => part[key].name);
const startsTurn = (content) => content.role === "user" && partsWith(content, "functionResponse").length === 0;

function thinkingOf({ generationConfig }) {
  const { includeThoughts, thinkingLevel = "on" } = generationConfig?.thinkingConfig ?? {};
  return includeThoughts ? thinkingLevel.toLowerCase() : "off";
}

function messagesOf(content) {
  const results = partsWith(content, "functionResponse").map((part) => part.functionResponse.response);
  if (results.length > 0) return results.map(({ output, error }) => ({ role: "tool", text: output ?? error }));
  const calls = names(content, "functionCall");
  return {
    role: content.role === "model" ? "assistant" : "user",
    text: textOf(content.parts.filter(({ thought }) => !thought)),
    calls: calls.length > 0 ? calls : undefined,
  };
}

export const google = {
  path: /:streamGenerateContent\b/,
  items: ({ contents }) => contents,

  read: (body, url) => ({
    model: /models\/([^:]*)/.exec(url)[1],
    thinking: thinkingOf(body),
    system: textOf(body.systemInstruction?.parts),
    tools: (body.tools?.[0].functionDeclarations ?? []).map(({ parametersJsonSchema, ...tool }) => ({
      ...tool,
      parameters: parametersJsonSchema,
    })),
    messages: body.contents.flatMap(messagesOf),
  }),

  /** A turn must keep its signatures even if the prompt changes during it. So only a finished turn's last one counts. */
  signed: (contents) =>
    contents.flatMap((content, next) => {
      if (!startsTurn(content)) return [];
      const at = contents.findLastIndex(({ role }, index) => index < next && role === "model");
      return partsWith(contents[at], "thoughtSignature").map((part) => ({ signature: part.thoughtSignature, at }));
    }),

  schemaRules: GOOGLE_SCHEMAS,

  rules: {
    "function calls and the responses that directly follow them must match": ({ contents }) =>
      [undefined, ...contents].some(
        (content, next) => !sameMembers(names(content, "functionCall"), names(contents[next], "functionResponse")),
      ),
    "a function call must follow the user or a function response": ({ contents }) =>
      contents.some((content, at) => names(content, "functionCall").length > 0 && contents[at - 1]?.role !== "user"),
    "in the current turn, each step's first function call needs its thought signature": (body) =>
      thinkingOf(body) !== "off" &&
      body.contents
        .slice(body.contents.findLastIndex(startsTurn) + 1)
        .some((content) => partsWith(content, "functionCall").some((part, at) => at === 0 && !part.thoughtSignature)),
    "no content may be empty": ({ contents }) => contents.some(({ parts }) => parts.length === 0),
  },

  writer(send) {
    const chunk = (parts, finishReason?, usageMetadata?) =>
      send({ candidates: [{ content: { role: "model", parts }, finishReason }], usageMetadata });
    // It goes on the first call, or else on the end of the text.
    let thoughtSignature;
    return {
      think(text, signature) {
        thoughtSignature = signature;
        chunk([{ text, thought: true }]);
      },
      text: (text) => chunk([{ text }]),
      call({ id, name, args }) {
        chunk([{ functionCall: { id, name, args }, thoughtSignature }]);
        thoughtSignature = undefined;
      },
      fail: (message) => send({ error: { code: 500, status: "INTERNAL", message } }),
      end({ cutOff }) {
        const usage = {
          promptTokenCount: USAGE.input,
          candidatesTokenCount: USAGE.output,
          totalTokenCount: USAGE.input + USAGE.output,
        };
        chunk(thoughtSignature ? [{ text: "", thoughtSignature }] : [], cutOff ? "MAX_TOKENS" : "STOP", usage);
      },
    };
  },
};
