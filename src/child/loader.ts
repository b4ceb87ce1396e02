/** Loads what a child needs before it has a session: settings, resources and a model runtime of its own. */
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import {
  type AgentSessionServices,
  createAgentSessionServices,
  DefaultResourceLoader,
  type EventBus,
  type ExtensionFactory,
  ModelRuntime,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { messageOf, SubagentError } from "../model/errors.ts";
import { importAfresh, sharingWarning, withPaths } from "../pi-compat/fresh-modules.ts";
import { Queue } from "../shared/async.ts";
import type { CheckModels, MountSpec } from "../tree/session-port.ts";
import { BUILTIN, type Plan, type Planned, planExtensions, type Wanted } from "./extensions.ts";
import type { HookDeadlines } from "./hooks.ts";
import type { Inheritance } from "./inheritance.ts";
import { addProviders, chooseModel, fallbackModels, requireKey } from "./models.ts";
import { childBus, type Modules, RoleSkills, resourceOptions, SpareModules } from "./resources.ts";

export function failIfAny(faults: string[]): void {
  if (faults.length === 0) return;
  const remedy = "A subagent does not run with part of its set-up missing. Ask the user to fix this, then try again.";
  throw new SubagentError("SUBAGENT_START_FAILED", `${faults.join("; ")}. ${remedy}`);
}

export interface Loaded {
  services: AgentSessionServices;
  /** The ids of the providers that it borrows from the root as code, which no other process could have. */
  borrowed: string[];
  plan: Plan;
  modules: Modules;
  /** For the report. */
  warnings: string[];
}

/** `trial` is absent for a built-in extension, and for one that is kept out. */
export interface Surveyed extends Planned {
  trial?: Trial;
}

export class ServiceLoader {
  readonly #inheritance: Inheritance;
  readonly #queue = new Queue();
  readonly #modules = new SpareModules();
  #spare: ModelRuntime | undefined;
  #forChecks: Promise<ModelRuntime> | undefined;

  constructor(inheritance: Inheritance) {
    this.#inheritance = inheritance;
  }

  /** Creates a model runtime ahead of the next load. It reads nothing of a project, and runs no extension. */
  warm(): Promise<void> {
    const prepare = async (): Promise<void> => {
      this.#spare ??= await this.#newRuntime();
    };
    // Whatever fails here fails again, and is reported, when a child is opened.
    return this.#inTurn(prepare).catch(() => undefined);
  }

  load(spec: MountSpec, link: ExtensionFactory, deadlines: HookDeadlines): Promise<Loaded> {
    return this.#inTurn(() => deadlines.loading(() => this.#load(spec, link)));
  }

  readonly checkModels: CheckModels = async (choice, patterns, afresh) => {
    const check = (runtime: ModelRuntime): void => {
      const chosen = choice?.pattern ? chooseModel(runtime, choice) : undefined;
      fallbackModels(runtime, patterns, chosen ? requireKey(runtime, chosen.model) : choice?.parentModel);
    };
    const fresh = async (): Promise<ModelRuntime> => {
      const runtime = await this.#newRuntime();
      await addProviders(runtime, await this.#inheritance.providers());
      return runtime;
    };
    // Checks share one runtime. A failed check is tried again on a new one, since the user may have logged in.
    if (afresh || !this.#forChecks) this.#forChecks = fresh();
    const used = this.#forChecks;
    return used.then(check).catch(() => {
      if (this.#forChecks === used) this.#forChecks = fresh();
      return this.#forChecks?.then(check);
    });
  };

  /** Loads each of a child's extensions by itself, to measure its load time and find shared state. */
  async survey(wanted: Wanted, deadlines: HookDeadlines): Promise<Surveyed[]> {
    const { agentDir } = this.#inheritance;
    const plan = await deadlines.loading(() => planExtensions(wanted, this.#inheritance, this.#settingsFor(wanted)));
    const trialOf = (path: string): Promise<Trial> => {
      const load = (): Promise<Trial> => tryLoading(path, agentDir, childBus({ path: ["trial"], role: wanted.role }));
      const trial = this.#inTurn(() => deadlines.loading(load));
      return trial.catch((error: unknown) => ({ error: messageOf(error) }));
    };
    const surveyed: Surveyed[] = [];
    for (const extension of plan.extensions) {
      const isTried = extension.keptOutBy === undefined && !extension.path.startsWith(BUILTIN);
      surveyed.push({ ...extension, trial: isTried ? await trialOf(extension.path) : undefined });
    }
    return surveyed;
  }

  /** We must pass our own settings manager. Without one, the SDK trusts the folder and runs its extensions. */
  #settingsFor({ cwd, trusted }: Wanted): SettingsManager {
    return SettingsManager.create(cwd, this.#inheritance.agentDir, { projectTrusted: trusted });
  }

  /** Many loads at once would stall the root, so they go one at a time with the event loop free in between. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.run(work);
    void this.#queue.run(() => setImmediate());
    return result;
  }

  /**
   * Every load refreshes its runtime, so a spare one is as up to date as a new one. The refresh at creation is still
   * needed: an extension's provider starts one that can overtake the load's, which then ends with no model known.
   */
  #newRuntime(): Promise<ModelRuntime> {
    const { agentDir } = this.#inheritance;
    return ModelRuntime.create({ authPath: join(agentDir, "auth.json"), modelsPath: join(agentDir, "models.json") });
  }

  async #load(spec: MountSpec, link: ExtensionFactory): Promise<Loaded> {
    const { agentDir } = this.#inheritance;
    const modelRuntime = this.#spare ?? (await this.#newRuntime());
    this.#spare = undefined;
    const settingsManager = this.#settingsFor(spec);
    const unreadable = (): string[] =>
      settingsManager
        .drainErrors()
        .map(({ scope, path, error }) => `Cannot read ${path ?? `the ${scope} settings`}: ${error.message}`);
    const plan = await planExtensions(spec, this.#inheritance, settingsManager);
    failIfAny([...unreadable(), ...plan.faults]);
    const skills = new RoleSkills(spec, this.#inheritance);
    const modules = this.#modules.take(spec);
    const resourceLoaderOptions = resourceOptions(spec, this.#inheritance, plan, skills, modules, link);
    const services = await createAgentSessionServices({
      cwd: spec.cwd,
      agentDir,
      modelRuntime,
      settingsManager: plan.settings,
      resourceLoaderOptions,
    });
    failIfAny([
      ...unreadable(),
      ...services.resourceLoader.getExtensions().errors.map(({ path, error }) => `Extension ${path}: ${error}`),
      ...services.diagnostics
        .filter(({ type }) => type === "error")
        .map(({ message }) => withPaths(message, plan.paths)),
    ]);
    const borrowed = await addProviders(modelRuntime, await this.#inheritance.providers());
    const warnings = [...(sharingWarning ? [sharingWarning] : []), ...skills.notes];
    return { services: { ...services, settingsManager }, borrowed, plan, modules, warnings };
  }
}

// Loads one extension by itself, for `/agents extensions`. No session is started, so none of its hooks runs.

type Trial = { ms: number; isShared: boolean } | { error: string };

async function tryLoading(file: string, agentDir: string, eventBus: EventBus): Promise<Trial> {
  let trial: Trial = { error: "It was not loaded." };
  const load: ExtensionFactory = async (pi) => {
    // Import twice: a file that jiti left to Node, and so is shared, gives the same function both times.
    const first = await importAfresh(file);
    const start = performance.now();
    const factory = await importAfresh(file);
    if (typeof factory !== "function") throw new Error("It exports no factory.");
    const isShared = first === factory;
    // A shared module's factory could overwrite what the root's copy keeps in it.
    if (!isShared) await factory(pi);
    trial = { ms: performance.now() - start, isShared };
  };
  const loader = new DefaultResourceLoader({
    cwd: agentDir,
    agentDir,
    settingsManager: SettingsManager.inMemory({}, { projectTrusted: false }),
    extensionFactories: [load],
    eventBus,
    noExtensions: true,
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
    noContextFiles: true,
  });
  await loader.reload();
  return loader.getExtensions().errors[0] ?? trial;
}
