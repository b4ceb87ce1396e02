/** What one task was seen to do. */
import type { Evidence, ToolUse } from "./types.ts";

const MAX_FAILED = 3;
/** A report is stored in its parent's conversation, and a task can change a whole repository. */
const MAX_FILES = 500;

export class EvidenceLog {
  readonly #files: Set<string>;
  /** By file, the siblings that changed it. */
  readonly #byOthers = new Map<string, Set<string>>();
  #commands: number;
  #failed: string[];

  /** `before` is that of the task that this one carries on. */
  constructor(before: Evidence | undefined) {
    this.#files = new Set(before?.filesChanged);
    this.#commands = before?.commands ?? 0;
    this.#failed = before?.failedCommands ?? [];
    for (const { file, agent } of before?.overlaps ?? []) this.siblingChanged(file, agent);
  }

  get evidence(): Evidence {
    const filesChanged = [...this.#files].slice(0, MAX_FILES);
    const overlaps = [...this.#files].flatMap((file) =>
      [...(this.#byOthers.get(file) ?? [])].map((agent) => ({ file, agent })),
    );
    return {
      filesChanged,
      commands: this.#commands,
      failedCommands: this.#failed,
      overlaps: overlaps.slice(0, MAX_FILES),
    };
  }

  toolEnded({ command, isError }: ToolUse): void {
    if (command === undefined) return;
    this.#commands++;
    if (isError) this.#failed = [...this.#failed, command].slice(-MAX_FAILED);
  }

  changed(file: string): void {
    this.#files.add(file);
  }

  siblingChanged(file: string, sibling: string): void {
    this.#byOthers.set(file, (this.#byOthers.get(file) ?? new Set<string>()).add(sibling));
  }
}

/** Gives the paths below the agent's directory as relative ones. */
export function relativeTo(cwd: string, evidence: Evidence): Evidence {
  const short = (file: string): string =>
    file.startsWith(cwd) && /[/\\]/.test(file[cwd.length] ?? "") ? file.slice(cwd.length + 1) : file;
  const overlaps = evidence.overlaps.map(({ file, agent }) => ({ file: short(file), agent }));
  return { ...evidence, filesChanged: evidence.filesChanged.map(short), overlaps };
}
