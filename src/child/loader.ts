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
import { skipNextRefresh } from "../pi-compat/model-runtime.ts";
import { Queue } from "../shared/async.ts";
import type { CheckModels, MountSpec } from "../tree/session-port.ts";
import { BUILTIN, type Plan, type Planned, planExtensions, type Wanted } from "./extensions.ts";
import { HookDeadlines } from "./hooks.ts";
import type { Inheritance, Providers } from "./inheritance.ts";
import { addProviders, chooseModel, fallbackModels, requireKey } from "./models.ts";
import {
  childBus,
  filesOf,
  type Imports,
  importInto,
  type Modules,
  RoleSkills,
  resourceOptions,
  SpareModules,
} from "./resources.ts";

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

/** The part of a load that runs no extension's factory, and so can come before it is known that a child is wanted. */
interface Groundwork {
  /** What `settingsManager` and `plan` were made for. */
  wanted: string;
  modelRuntime: ModelRuntime;
  providers: Providers;
  settingsManager: SettingsManager;
  plan: Plan;
  imports: Imports;
}

const keyOf = ({ cwd, trusted, excludeExtensions, role }: Wanted): string =>
  JSON.stringify([cwd, trusted, excludeExtensions, role.extensions, role.excludeExtensions ?? []]);

export class ServiceLoader {
  readonly #inheritance: Inheritance;
  readonly #queue = new Queue();
  readonly #modules = new SpareModules();
  readonly #prepared = new Set<Groundwork>();
  #loads = 0;
  #forChecks: Promise<ModelRuntime> | undefined;

  constructor(inheritance: Inheritance) {
    this.#inheritance = inheritance;
  }

  /** Gets ready for one more child, until the signal is aborted. Never rejects: a fault comes up again in its load. */
  prepare(wanted: Wanted, signal: AbortSignal): void {
    const loadsBefore = this.#loads;
    const prepare = async (): Promise<void> => {
      // A load that is waiting must not stand behind guesses.
      if (this.#loads !== loadsBefore) return;
      const groundwork = await this.#groundwork(wanted);
      const isSpare = this.#modules.countIn(wanted.cwd) > this.#prepared.size;
      for (const file of isSpare ? [] : filesOf(groundwork.plan)) await importInto(groundwork.imports, file);
      signal.throwIfAborted();
      this.#prepared.add(groundwork);
      signal.addEventListener("abort", () => this.#prepared.delete(groundwork));
    };
    this.#inTurn(() => new HookDeadlines(signal).loading(prepare)).catch(() => undefined);
  }

  load(spec: MountSpec, link: ExtensionFactory, deadlines: HookDeadlines): Promise<Loaded> {
    this.#loads++;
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

  #newRuntime(): Promise<ModelRuntime> {
    const { agentDir } = this.#inheritance;
    return ModelRuntime.create({ authPath: join(agentDir, "auth.json"), modelsPath: join(agentDir, "models.json") });
  }

  /** Of `earlier`, it keeps whatever suits this child. */
  async #groundwork(wanted: Wanted, earlier?: Groundwork): Promise<Groundwork> {
    if (earlier?.wanted === keyOf(wanted)) return earlier;
    const { modelRuntime = await this.#newRuntime(), providers = await this.#inheritance.providers() } = earlier ?? {};
    const settingsManager = this.#settingsFor(wanted);
    const plan = await planExtensions(wanted, this.#inheritance, settingsManager);
    const imports = earlier?.imports ?? new Map();
    return { wanted: keyOf(wanted), modelRuntime, providers, settingsManager, plan, imports };
  }

  async #load(spec: MountSpec, link: ExtensionFactory): Promise<Loaded> {
    const { agentDir } = this.#inheritance;
    const [prepared] = this.#prepared;
    if (prepared) this.#prepared.delete(prepared);
    const { modelRuntime, providers, settingsManager, plan, imports } = await this.#groundwork(spec, prepared);
    const unreadable = settingsManager
      .drainErrors()
      .map(({ scope, path, error }) => `Cannot read ${path ?? `the ${scope} settings`}: ${error.message}`);
    failIfAny([...unreadable, ...plan.faults]);
    const skills = new RoleSkills(spec, this.#inheritance);
    const modules = this.#modules.take(spec, imports);
    const resourceLoaderOptions = resourceOptions(spec, this.#inheritance, plan, skills, modules, link);
    skipNextRefresh(modelRuntime);
    const services = await createAgentSessionServices({
      cwd: spec.cwd,
      agentDir,
      modelRuntime,
      settingsManager: plan.settings,
      resourceLoaderOptions,
    });
    failIfAny([
      ...services.resourceLoader.getExtensions().errors.map(({ path, error }) => `Extension ${path}: ${error}`),
      ...services.diagnostics
        .filter(({ type }) => type === "error")
        .map(({ message }) => withPaths(message, plan.paths)),
    ]);
    const borrowed = await addProviders(modelRuntime, providers);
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
