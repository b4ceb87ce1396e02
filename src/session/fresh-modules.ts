/**
 * A workaround. Pi caches extension modules, so a child would share module state with the root and its siblings, and
 * its shutdown could close their connections. A loader's second `reload()` empties that cache. REL02 pins this.
 */
import { isAbsolute } from "node:path";
import { DefaultResourceLoader, type Extension, SettingsManager } from "@earendil-works/pi-coding-agent";

export class FreshModules {
  readonly #loader: DefaultResourceLoader;
  #primed: Promise<void> | undefined;
  /** At first the cache holds the root's modules. */
  #inUse = true;

  constructor(agentDir: string) {
    const nothing = {
      noExtensions: true,
      noSkills: true,
      noPromptTemplates: true,
      noThemes: true,
      noContextFiles: true,
    };
    const settingsManager = SettingsManager.inMemory({}, { projectTrusted: false });
    this.#loader = new DefaultResourceLoader({ cwd: agentDir, agentDir, settingsManager, ...nothing });
  }

  /** Call before a load, and never during one. */
  async empty(): Promise<void> {
    if (!this.#inUse) return;
    this.#primed ??= this.#loader.reload();
    await this.#primed;
    await this.#loader.reload();
    this.#inUse = false;
  }

  /** Runs a load. One that finds no extension file leaves nothing in the cache to share. */
  async load<T>(load: () => Promise<T>, extensionsOf: (loaded: T) => Extension[]): Promise<T> {
    await this.empty();
    this.#inUse = true;
    const loaded = await load();
    this.#inUse = extensionsOf(loaded).some(({ resolvedPath }) => isAbsolute(resolvedPath));
    return loaded;
  }
}
