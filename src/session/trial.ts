/** Loads one extension by itself, for `/agents extensions`. No session is started, so none of its hooks runs. */
import {
  DefaultResourceLoader,
  type EventBus,
  type ExtensionFactory,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { importAfresh } from "../pi-compat/fresh-modules.ts";

export type Trial = { ms: number; isShared: boolean } | { error: string };

export async function tryLoading(file: string, agentDir: string, eventBus: EventBus): Promise<Trial> {
  let trial: Trial = { error: "It was not loaded." };
  const load: ExtensionFactory = async (pi) => {
    // The loader does not say which files it left to Node. Such a file gives the same function twice.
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
