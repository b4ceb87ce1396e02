/**
 * OpenAI's Responses API makes every argument required unless a tool says `strict: false`, which Pi leaves unsaid for
 * a ChatGPT login and for custom providers. So we amend our tools in the request itself, at no cost to other APIs.
 */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { field, listAt } from "../shared/text.ts";
import { SUBMIT_RESULT } from "../tree/checks.ts";
import { GIT_READ } from "../tree/role.ts";
import { ARGUMENTS } from "./specs.ts";

const OUR_TOOLS = [...Object.keys(ARGUMENTS), SUBMIT_RESULT, GIT_READ];

/** A copy, because the schema in a request is the one that Pi checks calls against. */
function withNulls(parameters: unknown): object {
  const required = listAt(parameters, "required");
  const properties = Object.entries(field(parameters, "properties") ?? {}).map(([key, schema]) => [
    key,
    required.includes(key) ? schema : { anyOf: [schema, { type: "null" }] },
  ]);
  return Object.assign({}, parameters, { properties: Object.fromEntries(properties) });
}

/** Only the Responses API has a function's name beside its type. */
function isOursAndUndecided(tool: unknown): tool is object {
  const isOurs = field(tool, "type") === "function" && OUR_TOOLS.includes(String(field(tool, "name")));
  return isOurs && typeof field(tool, "strict") !== "boolean";
}

/** Returns the function that removes the handler. */
export function keepArgumentsOptional(pi: ExtensionAPI): () => void {
  return pi.on("before_provider_request", ({ payload }, { model }) => {
    // Some models are given their tools among the messages.
    const tools = [payload, ...listAt(payload, "input")].flatMap((holder) => listAt(holder, "tools"));
    const refusesStrict = field(model?.compat, "supportsStrictMode") === false;
    for (const tool of tools.filter(isOursAndUndecided)) {
      // A null would not fit the caller's schema.
      if (refusesStrict && field(tool, "name") === SUBMIT_RESULT) continue;
      Object.assign(tool, refusesStrict ? { parameters: withNulls(field(tool, "parameters")) } : { strict: false });
    }
  });
}
