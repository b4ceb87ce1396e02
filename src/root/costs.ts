/** Puts what each task spends into Pi's totals for the root session, once. Pi 1.4.0 has no way to do that. */
import type { ExtensionAPI, FileEntry } from "@earendil-works/pi-coding-agent";
import { beyond, keyOf, NO_USAGE, type PastTask, piUsage, sum, type Usage } from "../model/task.ts";
import type { Fs } from "../shared/fs.ts";
import { usageIn } from "../store/histories.ts";
import { Tail } from "../store/tail.ts";

export class Costs {
  readonly #pi: ExtensionAPI;
  /** Only the session's file shows what another window has counted. */
  readonly #newEntries: () => FileEntry[];
  /** The sums of that file's usage entries, by note. Each of our notes names a task. */
  readonly #inFile = new Map<string | undefined, Usage>();
  /** By note, the usage that we have given Pi so far. Pi may not have written it to the file. */
  readonly #added = new Map<string, Usage>();

  constructor(pi: ExtensionAPI, fs: Fs, sessionFile = "") {
    const tail = new Tail(fs, sessionFile);
    this.#pi = pi;
    this.#newEntries = () => (fs.existsSync(sessionFile) ? tail.next('"type":"usage"') : []);
  }

  /** Adds the part of each task's usage that no extension instance, in this window or another, has counted. */
  add(tasks: PastTask[]): void {
    if (!("appendUsage" in this.#pi)) return;
    try {
      for (const entry of this.#newEntries())
        if (entry.type === "usage")
          this.#inFile.set(entry.note, sum(this.#inFile.get(entry.note) ?? NO_USAGE, usageIn(entry)));
      for (const task of tasks) this.#add(task);
    } catch {
      // The session cannot be written at present. Its next prompt brings every task up to date.
    }
  }

  #add(task: PastTask): void {
    const { path, model, usage } = task;
    const note = `${path.join(" > ")} (${keyOf(task)})`;
    const [inFile = NO_USAGE, added = NO_USAGE] = [this.#inFile.get(note), this.#added.get(note)];
    const rest = beyond(usage, sum(inFile, beyond(added, inFile)));
    if (!model || Object.values(rest).every((amount) => amount === 0)) return;
    this.#pi.appendUsage({ kind: "subagent", provider: model.provider, model: model.id, usage: piUsage(rest), note });
    this.#added.set(note, usage);
  }
}
