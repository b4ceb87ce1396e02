/** Pi's own clients read the endings that no scenario gives on each API. */
import { complete } from "@earendil-works/pi-ai/compat";
import { afterAll, describe, expect, test } from "vitest";
import { ScriptedModel } from "./support/model.ts";
import { serveModel } from "./support/server.ts";
import { CODEX_KEY } from "./support/wire/codex.ts";
import { FORMATS } from "./support/wire/formats.ts";

const scripted = new ScriptedModel();
const server = await serveModel(scripted);
afterAll(() => server.close());

describe.each(Object.keys(FORMATS))("%s", (api) => {
  const baseUrl = api === "anthropic-messages" ? server.url : `${server.url}/v1`;
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const model = { id: "large", provider: "scripted", api, baseUrl, cost, input: ["text"], maxTokens: 100 };

  test.each([
    [{ text: "Half", cutOff: true }, "length"],
    [{ text: "Half", error: "Not today" }, "error"],
  ])("%j ends with %s", async (reply, stopReason) => {
    scripted.script = () => reply;
    const messages = [{ role: "user", content: "Go.", timestamp: 0 }];
    const message = await complete(
      model,
      { messages },
      { apiKey: CODEX_KEY, transport: "sse", maxRetries: 0, env: {} },
    );
    expect(message).toMatchObject({ stopReason, content: [{ text: "Half" }] });
    expect(message.errorMessage ?? "").toContain(reply.error ?? "");
  });
});
