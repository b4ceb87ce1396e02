/** The Responses API as a ChatGPT login reaches it. */
import { responses } from "./responses.ts";

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "scripted" } };

/** Pi reads an account's id from the key, so this one has the shape of a JWT. It is made up and unsigned. */
export const CODEX_KEY = `e30.${btoa(JSON.stringify(claims))}.unsigned`;

export const codex = {
  ...responses,
  path: /\/codex\/responses$/,
  rules: {
    ...responses.rules,
    "a request must be streamed and not stored": ({ stream, store }) => stream !== true || store !== false,
  },
};
