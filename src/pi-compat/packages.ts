/**
 * Pi has no public way to find a `-e` package without fetching it again, and Pi 1.4.0 none to keep an install's output
 * off the terminal. Both take a method of its package manager that the types hide. Pinned by the EXT04.1 scenarios in
 * features/extensions.feature, and by test/integration/pi-compat.test.ts.
 */
import { DefaultPackageManager, type SettingsManager } from "@earendil-works/pi-coding-agent";
import { field } from "../shared/json.ts";

/** A package manager whose installs write nothing to the terminal. */
export function quietPackageManager(options: {
  cwd: string;
  agentDir: string;
  settingsManager: SettingsManager;
  builtinExtensions?: string[];
}): DefaultPackageManager {
  const manager = new DefaultPackageManager({ ...options, commandOutput: "capture" });
  const capturing: unknown = Reflect.get(manager, "runCommandCapture");
  if (field(manager, "commandOutput") !== "capture" && capturing) Object.assign(manager, { runCommand: capturing });
  return manager;
}

/** Where Pi installed a package given to `-e` or a role. Undefined if Pi has changed, so it is fetched again. */
export function temporaryInstall(manager: DefaultPackageManager, source: string): string | undefined {
  try {
    const path: unknown = Reflect.apply(manager.getInstalledPath, manager, [source, "temporary"]);
    return typeof path === "string" ? path : undefined;
  } catch {
    return undefined;
  }
}
