/**
 * Pi caches extension modules, so a child would share module state with the root and its siblings, and its shutdown
 * could close their connections. Pi has no call that empties the cache, but a loader's second `reload()` does so as a
 * side effect. Pinned by the REL02 scenario in features/abuse.feature.
 */
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { DefaultResourceLoader, type Extension, SettingsManager } from "@earendil-works/pi-coding-agent";
import { isUntestedPi, piHasChanged } from "./version.ts";

/** A loader that finds nothing but the extensions that it is given. */
function bareLoader(agentDir: string, additionalExtensionPaths: string[] = []): DefaultResourceLoader {
  return new DefaultResourceLoader({
    cwd: agentDir,
    agentDir,
    settingsManager: SettingsManager.inMemory({}, { projectTrusted: false }),
    additionalExtensionPaths,
    noExtensions: true,
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
    noContextFiles: true,
  });
}

/** Loads the marker extension as a child would, and says which evaluation of its module that was. */
async function markerEvaluation(agentDir: string): Promise<string> {
  const loader = bareLoader(agentDir, [fileURLToPath(new URL("module-marker.ts", import.meta.url))]);
  await loader.reload();
  return loader
    .getExtensions()
    .extensions.flatMap(({ flags }) => [...flags.keys()])
    .join();
}

export class FreshModules {
  /** Holds a warning once Pi has been found to have changed. */
  readonly warnings: string[] = [];
  readonly #agentDir: string;
  readonly #loader: DefaultResourceLoader;
  #prepared: Promise<void> | undefined;
  /** At first the cache holds the root's modules. */
  #inUse = true;

  constructor(agentDir: string) {
    this.#agentDir = agentDir;
    this.#loader = bareLoader(agentDir);
  }

  /** Call before a load, and never during one. */
  async empty(): Promise<void> {
    if (!this.#inUse) return;
    this.#prepared ??= this.#prepare();
    await this.#prepared;
    await this.#loader.reload();
    this.#inUse = false;
  }

  /** Runs a load on an empty cache. A load that finds no extension file leaves it empty for the next. */
  async load<T>(load: () => Promise<T>, extensionsOf: (loaded: T) => Extension[]): Promise<T> {
    await this.empty();
    this.#inUse = true;
    const loaded = await load();
    this.#inUse = extensionsOf(loaded).some(({ resolvedPath }) => isAbsolute(resolvedPath));
    return loaded;
  }

  /** Spends the first reload, which empties nothing. Only an untested Pi pays for the check that later ones do. */
  async #prepare(): Promise<void> {
    await this.#loader.reload();
    if (!isUntestedPi()) return;
    const before = await markerEvaluation(this.#agentDir);
    await this.#loader.reload();
    if (before !== (await markerEvaluation(this.#agentDir))) return;
    this.warnings.push(
      piHasChanged("how it caches extensions", "a subagent's extensions may share their state with its parent's"),
    );
  }
}
