import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { CODEX_KEY } from "./wire/codex.ts";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url)).replace(/[/\\]$/, "");

/** The Pi under test: the current one, or the oldest supported with `PI_UNDER_TEST=baseline`. */
export const PI_PACKAGE = join(
  REPOSITORY,
  "node_modules",
  process.env.PI_UNDER_TEST === "baseline" ? "pi-baseline" : "@earendil-works/pi-coding-agent",
);
export const PI_CLI = join(PI_PACKAGE, "dist/bundle/cli.js");

const allPids = () => (fs.existsSync("/proc") ? fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : []);

const cost = { input: 5, output: 50, cacheRead: 0, cacheWrite: 0 };

/** A temporary home and project for a real Pi, with an environment built from nothing and one scripted provider. */
export class Sandbox {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pst-")));
  home = join(this.root, "home/user");
  agentDir = join(this.home, ".pi/agent");
  cwd = join(this.root, "work/app");
  env;
  /** The ids of the Pis that this process has started here, until it hears of their exit. */
  started = new Set();
  /** Processes that were there before the sandbox are none of its own, unless one now runs its Pi. */
  #older = new Set(allPids());

  /** The package is installed from this checkout, unless `packages` says otherwise. */
  constructor(modelUrl, { packages = [REPOSITORY] } = {}) {
    // One temporary folder for all runs keeps Pi's cache of compiled TypeScript warm.
    const shared = join(REPOSITORY, "node_modules/.cache/pi-tmp");
    for (const directory of [this.cwd, shared]) fs.mkdirSync(directory, { recursive: true });
    this.env = {
      PATH: [dirname(process.execPath), process.env.PATH].join(":"),
      HOME: this.home,
      TMPDIR: shared,
      LANG: "C.UTF-8",
      PI_CODING_AGENT_DIR: this.agentDir,
      PI_OFFLINE: "1",
      SCRIPTED_URL: modelUrl,
      // The mutant that `npm run mutate` has switched on, if any.
      __STRYKER_ACTIVE_MUTANT__: process.env.__STRYKER_ACTIVE_MUTANT__ ?? "",
    };
    const models = [
      { id: "large", reasoning: true, cost },
      { id: "small", reasoning: true, cost },
      { id: "plain", reasoning: false, cost },
    ];
    // The header tells one conversation from another.
    const compat = { sendSessionAffinityHeaders: true };
    const provider = { baseUrl: `${modelUrl}/v1`, api: "openai-completions", compat };
    this.merge("models.json", {
      providers: {
        scripted: { ...provider, apiKey: "scripted-key", models },
        keyless: { ...provider, models: [{ id: "locked" }] },
      },
    });
    this.merge("settings.json", {
      packages,
      defaultProvider: "scripted",
      defaultModel: "large",
      defaultThinkingLevel: "medium",
      retry: { enabled: false, provider: { maxRetries: 0 } },
      quietStartup: true,
    });
  }

  write(path, content) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
  }

  /** Sets keys in one of the JSON files in Pi's agent directory. */
  merge(name, values) {
    const path = join(this.agentDir, name);
    const old = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")) : {};
    this.write(path, JSON.stringify({ ...old, ...values }));
  }

  /** Replaces the scripted provider's models with what `change` makes of them. With none, the provider goes. */
  changeModels(change) {
    const { scripted, ...others } = JSON.parse(fs.readFileSync(join(this.agentDir, "models.json"), "utf8")).providers;
    const models = change(scripted.models);
    this.merge("models.json", {
      providers: models.length > 0 ? { ...others, scripted: { ...scripted, models } } : others,
    });
  }

  /** Makes the scripted provider speak another of Pi's APIs. */
  speak(api) {
    const url = this.env.SCRIPTED_URL;
    const baseUrl = api === "anthropic-messages" ? url : `${url}/v1`;
    this.changeModels((models) => models.map((model) => ({ ...model, api, baseUrl })));
    if (api !== "openai-codex-responses") return;
    this.merge("auth.json", { scripted: { type: "api_key", key: CODEX_KEY } });
    this.merge("settings.json", { transport: "sse" });
  }

  /** The processes that work in this sandbox. Where there is no /proc, none are found. */
  occupants() {
    return allPids().flatMap((pid) => {
      if (this.#older.has(pid) && !this.started.has(pid)) return [];
      try {
        if (!`${fs.readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${this.root}/`)) return [];
        return { pid, name: fs.readFileSync(`/proc/${pid}/comm`, "utf8").trim() };
      } catch {
        // It has ended, or is another user's.
        return [];
      }
    });
  }

  /** The ids of the detached Pis. No other Pi has its errors thrown away. */
  detached() {
    const isDetached = ({ pid, name }) => {
      try {
        return /^(pi|node)$/.test(name) && fs.readlinkSync(`/proc/${pid}/fd/2`) === "/dev/null";
      } catch {
        return false;
      }
    };
    return this.occupants()
      .filter(isDetached)
      .map(({ pid }) => Number(pid));
  }

  remove() {
    fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
