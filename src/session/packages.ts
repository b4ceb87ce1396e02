/** Finds the packages that a child loads among those that are installed already. */
import { type DefaultPackageManager, type PackageSource, SettingsManager } from "@earendil-works/pi-coding-agent";
import { quietPackageManager, temporaryInstall } from "../pi-compat/packages.ts";

/** Pi's rule for what it must fetch. */
export const isRemote = (source: string): boolean => /^(npm|git|github|https?|ssh):/.test(source.trim());

const sourceOf = (entry: PackageSource): string => (typeof entry === "string" ? entry : entry.source);

function usersInstall(manager: DefaultPackageManager, settings: SettingsManager, source: string): string | undefined {
  const isUsers = settings.getGlobalSettings().packages?.some((entry) => sourceOf(entry) === source);
  return isUsers ? manager.getInstalledPath(source, "user") : undefined;
}

/** A source that is installed already becomes its directory, which Pi reads without going to the network. */
export function located(manager: DefaultPackageManager, settings: SettingsManager, source: string): string {
  if (!isRemote(source)) return source;
  return usersInstall(manager, settings, source) ?? temporaryInstall(manager, source) ?? source;
}

/** A copy of the settings without these packages, for a loader that would otherwise try to install them. */
export function withoutPackages(settings: SettingsManager, sources: string[]): SettingsManager {
  if (sources.length === 0) return settings;
  const scopes = { global: settings.getGlobalSettings(), project: settings.getProjectSettings() };
  const textOf = (scope: keyof typeof scopes): string => {
    const packages = scopes[scope].packages?.filter((entry) => !sources.includes(sourceOf(entry)));
    return JSON.stringify({ ...scopes[scope], packages });
  };
  return SettingsManager.fromStorage(
    { withLock: (scope, read) => void read(textOf(scope)) },
    { projectTrusted: settings.isProjectTrusted() },
  );
}

/** `pi update` does not know of a package that only a role names. So the root fetches each once, as Pi does for `-e`. */
export class RolePackages {
  readonly #agentDir: string;
  readonly #fetched = new Map<string, Promise<unknown>>();

  /** `rootHas` are the root's own `-e` sources. */
  constructor(agentDir: string, rootHas: string[]) {
    this.#agentDir = agentDir;
    for (const source of rootHas) this.#fetched.set(source, Promise.resolve());
  }

  /** Never rejects: a package that is still missing is reported by the child that needs it. */
  async fetchOnce(sources: string[]): Promise<void> {
    for (const source of sources.filter(isRemote)) {
      if (!this.#fetched.has(source))
        this.#fetched.set(
          source,
          this.#fetch(source).catch(() => undefined),
        );
      await this.#fetched.get(source);
    }
  }

  async #fetch(source: string): Promise<void> {
    const agentDir = this.#agentDir;
    const settingsManager = SettingsManager.create(agentDir, agentDir, { projectTrusted: false });
    const manager = quietPackageManager({ cwd: agentDir, agentDir, settingsManager });
    if (!usersInstall(manager, settingsManager, source))
      await manager.resolveExtensionSources([source], { temporary: true });
  }
}
