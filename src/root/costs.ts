/** Puts what each task spends into Pi's totals for the root session, once. Pi 1.4.0 has no way to do that. */
import { type ExtensionAPI, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { piUsage } from "../session/usage.ts";
import type { Fs } from "../shared/fs.ts";
import { usageIn } from "../store/histories.ts";
import { ROUNDING } from "../tree/budget.ts";
import { NO_USAGE, type PastTask, sum, type Usage } from "../tree/types.ts";
import { taskKey } from "../tree/unreported.ts";

function beyond(usage: Usage, ...counted: (Usage | undefined)[]): Usage {
  const rest = (key: keyof Usage): number => {
    const amount = usage[key] - Math.max(...counted.map((it) => it?.[key] ?? 0));
    return amount > ROUNDING ? amount : 0;
  };
  return {
    input: rest("input"),
    output: rest("output"),
    cacheRead: rest("cacheRead"),
    cacheWrite: rest("cacheWrite"),
    cost: rest("cost"),
  };
}

export class Costs {
  readonly #pi: ExtensionAPI;
  readonly #fs: Fs;
  readonly #sessionFile: string | undefined;
  /** The sums of the session file's usage entries, by note. Each of our notes names a task. */
  readonly #inFile = new Map<string | undefined, Usage>();
  /** What we have brought each task up to. Pi may not have written that to the file. */
  readonly #added = new Map<string, Usage>();
  #bytesRead = 0;

  constructor(pi: ExtensionAPI, fs: Fs, sessionFile: string | undefined) {
    this.#pi = pi;
    this.#fs = fs;
    this.#sessionFile = sessionFile;
  }

  /** Adds whatever of these tasks no life of the root, and no other window, has counted. */
  add(tasks: PastTask[]): void {
    if (!("appendUsage" in this.#pi)) return;
    this.#readOn();
    for (const { path, sessionFile, number, model, usage } of tasks) {
      const note = `${path.join(" > ")} (${taskKey(sessionFile, number)})`;
      const rest = beyond(usage, this.#inFile.get(note), this.#added.get(note));
      if (!model || Object.values(rest).every((amount) => amount === 0)) continue;
      this.#added.set(note, usage);
      this.#pi.appendUsage({ kind: "subagent", provider: model.provider, model: model.id, usage: piUsage(rest), note });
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
      if (entry.type === "usage")
        this.#inFile.set(entry.note, sum(this.#inFile.get(entry.note) ?? NO_USAGE, usageIn(entry)));
  }
}
