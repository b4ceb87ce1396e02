// Errors as providers and Pi's adapters word them. The scenarios send the commonest through the real Pi.
import { expect, test } from "vitest";
import { limitIn } from "../src/child/provider-limits.ts";

const NOW = Date.parse("2026-03-01T12:00:00Z");
const read = (errorMessage, response?) => limitIn({ stopReason: "error", errorMessage }, response, NOW);

test.each([
  ["429 Rate limit reached on tokens per min (TPM). Please try again in 1.5s. Visit /account/billing", "rate", 1_500],
  ["429 Rate limit reached on tokens per min (TPM). Please try again in 4h36m54s.", "usage", 16_614_000],
  ["429 Rate limit reached. Please try again in 250ms.", "rate", 250],
  ['529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}', "rate", undefined],
  ["Throttling error: Too many tokens, please wait before trying again.", "rate", undefined],
  ["429 Resource exhausted. Please try again later.", "rate", undefined],
  ["Server requested 90s retry delay (max: 60s). 429 Too Many Requests", "rate", 90_000],
  ["You have hit your ChatGPT usage limit.", "rate", undefined],
  ["You have hit your ChatGPT usage limit (plus plan). Try again in ~12 min.", "usage", 750_000],
  ["Codex error: The usage limit has been reached", "usage", undefined],
  ["429 You exceeded your current quota, please check your plan and billing details.", "usage", undefined],
  ['429 {"error":{"code":"1308","message":"Plan limit reached for 5 hour."}}', "usage", undefined],
  ["402 Insufficient credits", "usage", undefined],
  [
    "400 You have reached your specified API usage limits. You will regain access on 2026-03-02 at 00:00 UTC.",
    "usage",
    43_200_000,
  ],
])("AWAY02.1: %s is a %s limit", (error, kind, waitMs) => {
  expect(read(error)).toMatchObject({ kind, waitMs });
});

test.each([
  "429 Request too large for this model on tokens per min (TPM): Limit 30000, Requested 51000.",
  "500 This model's maximum context length is 8192 tokens",
  "502 Bad gateway",
  "401 Invalid key",
])("no wait would help against %s", (error) => {
  expect(read(error)).toBeUndefined();
});

test.each([
  [{ "retry-after": "7" }, 7_000],
  [{ "retry-after": "7", "retry-after-ms": "6500" }, 6_500],
  [{ "retry-after": "Sun, 01 Mar 2026 12:00:30 GMT" }, 30_000],
  [{ "retry-after": "0" }, 100],
  [{ "retry-after": "soon" }, undefined],
])("AWAY01.2: the headers %j ask for a wait of %s ms", (headers, waitMs) => {
  expect(read("Slow down", { status: 429, headers })).toMatchObject({ kind: "rate", waitMs });
});

test("a report gives the provider's message without the JSON around it", () => {
  const body = { error: { message: JSON.stringify({ error: { code: 429, message: "Quota exceeded." } }, null, 2) } };
  expect(read(JSON.stringify(body)).error).toBe("Quota exceeded.");
});
