import fs from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { FakeSdk } from "../fakes/sdk.ts";
import { PI_PACKAGE, REPOSITORY } from "./sandbox.ts";

// The adapter runs in this process, on the SDK of the Pi under test.
vi.doMock("@earendil-works/pi-coding-agent", () => import(join(PI_PACKAGE, "dist/bundle/index.js")));

function inheritance(sandbox) {
  return {
    agentDir: sandbox.agentDir,
    commandLine: {
      extensions: [join(REPOSITORY, "test/fixtures/probe.ts")],
      noExtensions: false,
      noMcp: false,
      flags: [],
    },
    providers: async () => ({ configs: [], native: [], keys: [] }),
    themes: {},
  };
}

/** Makes this process's environment the sandbox's, and no more. */
export function enter({ env }) {
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) vi.stubEnv(name, env[name]);
  return () => vi.unstubAllEnvs();
}

export const ADAPTERS = {
  fake: ({ model, pauses }) => new FakeSdk({ disk: fs, model, pauses }),

  async "in process"({ sandbox }) {
    const close = enter(sandbox);
    const { createEventBus, DefaultResourceLoader } = await import("@earendil-works/pi-coding-agent");
    const eventBus = createEventBus();
    let inProcess;
    eventBus.on("adapter", (loaded) => {
      inProcess = loaded;
    });
    const additionalExtensionPaths = [join(REPOSITORY, "test/fixtures/in-process.ts")];
    const { cwd, agentDir } = sandbox;
    await new DefaultResourceLoader({ cwd, agentDir, eventBus, additionalExtensionPaths, noExtensions: true }).reload();
    return { ...inProcess(inheritance(sandbox)), close };
  },

  async "in its own process (ISO01)"({ sandbox }) {
    const close = enter(sandbox);
    const { inOwnProcess } = await import("../../src/process/mount.ts");
    return { mount: inOwnProcess(inheritance(sandbox), { emit() {} }), close };
  },
};
