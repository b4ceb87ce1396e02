import { type ExtensionAPI, SettingsManager, type ToolInfo } from "@earendil-works/pi-coding-agent";
import { BUILTIN_TOOLS } from "../model/role.ts";

/** What Pi switches on when `defaultTools` is not set. */
export const USUAL_TOOLS = ["read", "bash", "edit", "write"];

/** The tools that a session starts with. Whether an extension's tool is `defaultActive` cannot be seen from here. */
export function startingTools(pi: ExtensionAPI): string[] {
  const { defaultTools } = pi.getSettings();
  const builtins = (defaultTools && SettingsManager.inMemory({ defaultTools }).getDefaultTools()) ?? USUAL_TOOLS;
  const startsOn = ({ name, exposure }: ToolInfo): boolean =>
    BUILTIN_TOOLS.includes(name) ? builtins.includes(name) : exposure === "direct" || exposure === "model-only";
  return pi
    .getAllTools()
    .filter(startsOn)
    .map(({ name }) => name);
}

export function switchedOffIn(pi: ExtensionAPI): string[] {
  const active = pi.getActiveTools();
  return startingTools(pi).filter((name) => !active.includes(name));
}
