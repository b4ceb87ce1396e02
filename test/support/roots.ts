import fs from "node:fs";
import { join } from "node:path";
import { FakePi } from "../fakes/pi.ts";
import { Screen } from "../fakes/ui.ts";
import { enter } from "./adapters.ts";
import { PI_PACKAGE, Sandbox } from "./sandbox.ts";
import { serveModel } from "./server.ts";

/** A root Pi, fake or real: the `api` and `ctx` that an extension gets, and what a user can do. */
export const ROOTS = {
  fake(model) {
    const session = { sessionId: "root", sessionFile: "" };
    const pi = new FakePi({ disk: fs, model, screen: new Screen(), session, cwd: "/work/app" });
    return {
      api: pi.api,
      ctx: pi.ctx,
      prompt: (text, behavior) => pi.prompt(text, behavior),
      abort: () => pi.abort(),
      escape: () => pi.escape(),
      compact: () => pi.compact(),
      close: () => pi.escape(),
    };
  },

  async real(model) {
    const server = await serveModel(model);
    const sandbox = new Sandbox(server.url, { packages: [] });
    // Pi will not compact a conversation that is shorter than the part it keeps.
    sandbox.merge("settings.json", { compaction: { keepRecentTokens: 1 } });
    const leave = enter(sandbox);
    const sdk = await import(join(PI_PACKAGE, "dist/bundle/index.js"));
    const given = {};
    const extension = (api) => {
      given.api = api;
      api.on("session_start", (_event, ctx) => {
        given.ctx = ctx;
      });
    };
    const consumer = (api) =>
      api.on("input", ({ text }) => ({ action: text.includes("[consume]") ? "handled" : "continue" }));
    const { cwd, agentDir } = sandbox;
    const resourceLoaderOptions = { extensionFactories: [extension, consumer] };
    const services = await sdk.createAgentSessionServices({ cwd, agentDir, resourceLoaderOptions });
    const sessionManager = sdk.SessionManager.inMemory(cwd);
    const { session } = await sdk.createAgentSessionFromServices({ services, sessionManager, noTools: "builtin" });
    await session.bindExtensions({ mode: "rpc" });
    const pressEscape = () => {
      session.clearQueue();
      return session.abort();
    };
    return {
      ...given,
      // As over RPC, this resolves once the text is taken, and not when its run ends.
      prompt: (text, streamingBehavior = "steer") =>
        new Promise((preflightResult, reject) => {
          session.prompt(text, { source: "rpc", streamingBehavior, preflightResult }).catch(reject);
        }),
      abort: () => session.abort(),
      escape: pressEscape,
      compact: () => session.compact().catch(() => undefined),
      async close() {
        await pressEscape();
        session.dispose();
        leave();
        server.close();
        sandbox.remove();
      },
    };
  },
};
