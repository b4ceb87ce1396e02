/** Loads what a child needs before it has a session: settings, resources and a model runtime of its own. */

import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import {
  type AgentSessionServices,
  createAgentSessionServices,
  type ExtensionFactory,
  ModelRuntime,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { FreshModules } from "../pi-compat/fresh-modules.ts";
import { Queue } from "../shared/async.ts";
import { SubagentError } from "../tree/errors.ts";
import type { MountSpec } from "../tree/ports.ts";
import type { HookDeadlines } from "./hooks.ts";
import type { Inheritance } from "./inheritance.ts";
import { addProviders } from "./models.ts";
import { resourceOptions } from "./resources.ts";

export function failIfAny(faults: string[]): void {
  if (faults.length === 0) return;
  const remedy = "A subagent does not run with part of its set-up missing. Ask the user to fix this, then try again.";
  throw new SubagentError("SUBAGENT_START_FAILED", `${faults.join("; ")}. ${remedy}`);
}

export class ServiceLoader {
  readonly #inheritance: Inheritance;
  readonly #modules: FreshModules;
  readonly #queue = new Queue();
  #spare: ModelRuntime | undefined;

  constructor(inheritance: Inheritance) {
    this.#inheritance = inheritance;
    this.#modules = new FreshModules(inheritance.agentDir);
  }

  /** Holds a warning if this Pi cannot give each child modules of its own. */
  get warnings(): string[] {
    return this.#modules.warnings;
  }

  /** Does ahead of time what any load would begin with. It reads nothing of a project, and runs no extension. */
  warm(): Promise<void> {
    const prepare = async (): Promise<void> => {
      await this.#modules.empty();
      this.#spare ??= await this.#newRuntime(true);
    };
    // Whatever fails here fails again, and is reported, when a child is opened.
    return this.#inTurn(prepare).catch(() => undefined);
  }

  load(spec: MountSpec, link: ExtensionFactory, deadlines: HookDeadlines): Promise<AgentSessionServices> {
    const extensionsOf = ({ resourceLoader }: AgentSessionServices) => resourceLoader.getExtensions().extensions;
    return this.#inTurn(() => deadlines.loading(() => this.#modules.load(() => this.#load(spec, link), extensionsOf)));
  }

  /** Many loads at once would stall the root, so they go one at a time with the event loop free in between. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.run(work);
    void this.#queue.run(() => setImmediate());
    return result;
  }

  /** Every load refreshes its runtime, so a spare one that was made earlier is as up to date as a new one. */
  #newRuntime(refreshOnCreate: boolean): Promise<ModelRuntime> {
    const { agentDir } = this.#inheritance;
    return ModelRuntime.create({
      authPath: join(agentDir, "auth.json"),
      modelsPath: join(agentDir, "models.json"),
      refreshOnCreate,
    });
  }

  async #load(spec: MountSpec, link: ExtensionFactory): Promise<AgentSessionServices> {
    const { agentDir } = this.#inheritance;
    const modelRuntime = this.#spare ?? (await this.#newRuntime(false));
    this.#spare = undefined;
    // We must pass our own settings manager. Without one, the SDK trusts the folder and runs its extensions.
    const settingsManager = SettingsManager.create(spec.cwd, agentDir, { projectTrusted: spec.trusted });
    const resourceLoaderOptions = resourceOptions(spec, this.#inheritance, link);
    const services = await createAgentSessionServices({
      cwd: spec.cwd,
      agentDir,
      modelRuntime,
      settingsManager,
      resourceLoaderOptions,
    });
    failIfAny([
      ...settingsManager
        .drainErrors()
        .map(({ scope, path, error }) => `Cannot read ${path ?? `the ${scope} settings`}: ${error.message}`),
      ...services.resourceLoader.getExtensions().errors.map(({ path, error }) => `Extension ${path}: ${error}`),
      ...services.diagnostics.filter(({ type }) => type === "error").map(({ message }) => message),
    ]);
    await addProviders(modelRuntime, await this.#inheritance.providers());
    return services;
  }
}
