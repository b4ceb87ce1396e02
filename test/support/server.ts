import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { USAGE } from "./model.ts";

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
const isSystem = ({ role }) => role === "system" || role === "developer";

function fieldsOf(body, headers) {
  return {
    body,
    model: body.model,
    thinking: body.reasoning_effort ?? "off",
    apiKey: headers.authorization?.replace("Bearer ", ""),
    system: body.messages
      .filter(isSystem)
      .map(({ content }) => textOf(content))
      .join("\n"),
    tools: (body.tools ?? []).map((tool) => tool.function),
    messages: body.messages
      .filter((message) => !isSystem(message))
      .map(({ role, content, tool_calls }) => ({
        role,
        text: textOf(content),
        calls: tool_calls?.map((call) => call.function.name),
      })),
  };
}

async function complete(model, request, response) {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const send = (chunk) => {
    if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  };
  const delta = (fields, finish_reason = null) => send({ choices: [{ index: 0, delta: fields, finish_reason }] });

  const reply = await model.ask(fieldsOf(await json(request), request.headers), gone.signal, (content) =>
    delta({ content }),
  );
  if (!reply) return;
  if (reply.error && !reply.text) {
    response.writeHead(reply.status ?? 400, { "content-type": "application/json" });
    return response.end(JSON.stringify({ error: { message: reply.error } }));
  }
  if (reply.thinking) delta({ reasoning_content: reply.thinking });
  if (reply.text) delta({ content: reply.text });
  if (reply.error) send({ error: { message: reply.error } });
  for (const [index, { id, name, args }] of (reply.calls ?? []).entries()) {
    delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(args) } }] });
  }
  delta({}, reply.cutOff ? "length" : reply.calls ? "tool_calls" : "stop");
  send({ choices: [], usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output } });
  response.end("data: [DONE]\n\n");
}

/** Serves a ScriptedModel on loopback, in OpenAI's chat format. `GET /pause/NAME` waits at a named pause. */
export async function serveModel(model, pauses?) {
  const server = createServer((request, response) => {
    const pause = /^\/pause\/(.*)/.exec(request.url)?.[1];
    const work = pause
      ? pauses.reach(decodeURIComponent(pause)).then(() => response.end())
      : complete(model, request, response);
    // A Pi that is killed leaves half a request.
    work.catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
