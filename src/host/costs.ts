/** Puts each task's cost into Pi's totals for the root session, once. Pi 1.4.0 has no way to do that. */
import { type ExtensionAPI, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { piUsage } from "../session/usage.ts";
import type { Fs } from "../shared/fs.ts";
import type { PastTask } from "../tree/types.ts";
import { taskKey } from "../tree/unreported.ts";

export class Costs {
  readonly #pi: ExtensionAPI;
  readonly #fs: Fs;
  readonly #sessionFile: string | undefined;
  /** The notes of the session's usage entries. Each of ours names its task. */
  readonly #counted = new Set<string | undefined>();
  #bytesRead = 0;

  constructor(pi: ExtensionAPI, fs: Fs, sessionFile: string | undefined) {
    this.#pi = pi;
    this.#fs = fs;
    this.#sessionFile = sessionFile;
  }

  /** Adds those of these tasks that no life of the root, and no other window, has counted. */
  add(tasks: PastTask[]): void {
    if (!("appendUsage" in this.#pi)) return;
    this.#readOn();
    for (const { path, sessionFile, number, model, usage } of tasks) {
      const note = `${path.join(" > ")} (${taskKey(sessionFile, number)})`;
      if (!model || this.#counted.has(note) || Object.values(usage).every((amount) => amount === 0)) continue;
      this.#counted.add(note);
      this.#pi.appendUsage({
        kind: "subagent",
        provider: model.provider,
        model: model.id,
        usage: piUsage(usage),
        note,
      });
    }
  }

  /** Only the file shows what another window has counted. A session can be large, so this reads just what is new. */
  #readOn(): void {
    const fs = this.#fs;
    if (!this.#sessionFile || !fs.existsSync(this.#sessionFile)) return;
    const added = Buffer.alloc(Math.max(fs.statSync(this.#sessionFile).size - this.#bytesRead, 0));
    const file = fs.openSync(this.#sessionFile, "r");
    try {
      fs.readSync(file, added, 0, added.length, this.#bytesRead);
    } finally {
      fs.closeSync(file);
    }
    this.#bytesRead += added.lastIndexOf("\n") + 1;
    const lines = added.toString().split("\n");
    for (const entry of parseSessionEntries(lines.filter((line) => line.includes('"type":"usage"')).join("\n")))
      if (entry.type === "usage") this.#counted.add(entry.note);
  }
}
