/** Puts each task's cost into Pi's totals for the root session, once. Pi 1.4.0 has no way to do that. */
import type { ExtensionAPI, ExtensionContext, FileEntry } from "@earendil-works/pi-coding-agent";
import { piUsage } from "../session/usage.ts";
import type { Fs } from "../shared/fs.ts";
import type { PastTask } from "../tree/types.ts";
import { taskKey } from "../tree/unreported.ts";
import { entriesOnDisk } from "./session-file.ts";

/** The note of a usage entry names its task, which is how a later life of the root knows that it was counted. */
function noteOf({ path, sessionFile, number }: PastTask): string {
  return `${path.join(" > ")} (${taskKey(sessionFile, number)})`;
}

function notesIn(entries: FileEntry[]): (string | undefined)[] {
  return entries.map((entry) => (entry.type === "usage" ? entry.note : undefined));
}

export class Costs {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #fs: Fs;
  readonly #counted = new Set<string | undefined>();

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#fs = fs;
  }

  /** For a task that has just ended here. While this window was suspended, another may have counted it as cut off. */
  add(task: PastTask): void {
    const file = this.#ctx.sessionManager.getSessionFile();
    if (!this.#isDue(task)) return;
    const onDisk = file && this.#fs.existsSync(file) ? this.#fs.readFileSync(file) : undefined;
    if (!onDisk?.includes(JSON.stringify(noteOf(task)))) this.#append(task);
  }

  #append(task: PastTask): void {
    const { model, usage } = task;
    if (!model || !this.#isDue(task)) return;
    const note = noteOf(task);
    this.#counted.add(note);
    this.#pi.appendUsage({ kind: "subagent", provider: model.provider, model: model.id, usage: piUsage(usage), note });
  }

  /** Adds what a crash kept from being counted. Another window may have done so, and only the file shows that. */
  async addMissing(tasks: PastTask[]): Promise<void> {
    const learn = (entries: FileEntry[]): void => {
      for (const note of notesIn(entries)) this.#counted.add(note);
    };
    learn(this.#ctx.sessionManager.getEntries());
    if (!tasks.some((task) => this.#isDue(task))) return;
    learn(await entriesOnDisk(this.#fs, this.#ctx));
    for (const task of tasks) this.#append(task);
  }

  #isDue(task: PastTask): boolean {
    const hasUsage = Object.values(task.usage).some((amount) => amount > 0);
    return hasUsage && "appendUsage" in this.#pi && !this.#counted.has(noteOf(task));
  }
}
