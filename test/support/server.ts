import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { signatureOf } from "./wire/common.ts";
import { FORMATS, fieldsOf } from "./wire/formats.ts";
import { refusalOf } from "./wire/limits.ts";

async function bodyOf(request) {
  const bytes = await buffer(request);
  return JSON.parse(request.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes);
}

async function complete(model, request, response) {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const send = (data, event?) => {
    if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });
    const line = `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
    response.write(event ? `event: ${event}\n${line}` : line);
  };
  const fields = fieldsOf(request.url, request.headers, await bodyOf(request));
  const format = FORMATS[fields.api];
  const writer = format.writer(send, model.requests.length);
  const signs = model.signsThinking && fields.thinking !== "off";
  const think = (thinking?) => {
    if (signs && !response.headersSent)
      writer.think(thinking ?? "Hmm.", signatureOf(fields, format.items(fields.body)));
    else if (thinking) writer.think(thinking);
  };

  const reply = await model.ask(fields, gone.signal, (piece) => {
    think();
    if (typeof piece === "string") writer.text(piece);
    else writer.part(piece);
  });
  if (!reply) return;
  const refusal = !response.headersSent && refusalOf(reply, fields.api);
  if (refusal) {
    response.writeHead(refusal.status, { "content-type": "application/json", ...refusal.headers });
    return response.end(JSON.stringify(refusal.body));
  }
  think(reply.thinking);
  if (reply.text) writer.text(reply.text);
  for (const call of reply.calls ?? []) writer.call(call);
  if (reply.error) writer.fail(reply.error, reply.isBilled);
  else writer.end(reply);
  response.end();
}

/** Serves a ScriptedModel on loopback, in each format of `wire/`. `GET /pause/NAME` waits at a named pause. */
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
