import { anthropic } from "./anthropic.ts";
import { codex } from "./codex.ts";
import { completions } from "./completions.ts";
import { google } from "./google.ts";
import { responses } from "./responses.ts";

/** By Pi's name for each API. */
export const FORMATS = {
  "openai-completions": completions,
  "openai-responses": responses,
  "openai-codex-responses": codex,
  "anthropic-messages": anthropic,
  "google-generative-ai": google,
};

/** An HTTP request as the fields of a ScriptedModel's request. */
export function fieldsOf(url, headers, body) {
  const [api, format] = Object.entries(FORMATS).find(([, { path }]) => path.test(url));
  return {
    api,
    body,
    apiKey: headers.authorization?.replace("Bearer ", "") ?? headers["x-api-key"] ?? headers["x-goog-api-key"],
    session: headers["x-session-affinity"] ?? body.prompt_cache_key,
    ...format.read(body, url),
  };
}
