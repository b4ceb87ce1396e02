/**
 * Pi writes a new session's file only with its first message, and an extension cannot ask for it sooner. So we write
 * the file, and have the session manager open it with `setSessionFile`, which the type given to extensions leaves out.
 * Pinned by the REC05.2 scenarios.
 */

import { dirname } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { piHasChanged } from "./rules.ts";

/** Does nothing if Pi has saved the session, or would have. `beforeSaving` may add entries. */
export function saveIfUnsaved(fs: Fs, manager: ExtensionContext["sessionManager"], beforeSaving: () => void): void {
  const file = manager.getSessionFile();
  if (!file || fs.existsSync(file) || manager.getEntries().some(({ type }) => type === "message")) return;
  const open: unknown = Reflect.get(manager, "setSessionFile");
  if (typeof open !== "function") throw new Error(piHasChanged("how it saves sessions", "this one is not saved yet"));
  beforeSaving();
  const lines = [manager.getHeader(), ...manager.getEntries()].map((entry) => `${JSON.stringify(entry)}\n`);
  fs.mkdirSync(dirname(file), { recursive: true });
  try {
    fs.writeFileSync(file, lines.join(""));
    open.call(manager, file);
  } catch (error) {
    // Pi would refuse to create its own file beside half of ours.
    fs.rmSync(file, { force: true });
    throw error;
  }
}
