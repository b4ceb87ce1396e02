/** What we see of a task for ourselves: the evidence of what it did, and signs that it is in trouble. */
import type { Evidence, ToolUse } from "../../model/task.ts";
import type { Clock } from "../../shared/async.ts";

const MAX_FAILED = 3;
/** A report is stored in its parent's conversation, and a task can change a whole repository. */
const MAX_FILES = 500;

export class EvidenceLog {
  readonly #files: Set<string>;
  /** By file, the siblings that changed it. */
  readonly #byOthers = new Map<string, Set<string>>();
  #commands: number;
  #failed: string[];

  /** `before` is the evidence of the task that this one continues. */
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

const REPEATS = 5;
/** Enough to catch two calls that alternate. */
const RECENT_CALLS = 2 * REPEATS;
const SILENCE_MS = 5 * 60_000;

interface Watched {
  /** Whether the agent is waiting for the user, its children or its provider, which does not count as silence. */
  isExcused(): boolean;
  /** Called once for each kind of trouble. */
  tell(trouble: string): void;
  changed(): void;
}

/** Warns of an agent that repeats a tool call or has fallen silent. It never stops the agent. */
export class Trouble {
  readonly #clock: Clock;
  readonly #watched: Watched;
  readonly #told = new Set<"repeats" | "silence">();
  #recent: ToolUse[] = [];
  #lastSign = 0;
  #isSilent = false;
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock, watched: Watched) {
    this.#clock = clock;
    this.#watched = watched;
  }

  /** A few words for the agent's row in the UI. */
  get mark(): string | undefined {
    if (this.#isSilent) return `silent for ${Math.floor((this.#clock.now() - this.#lastSign) / 60_000)}m`;
    return this.#repeated && "repeating";
  }

  start(): void {
    this.#lastSign = this.#clock.now();
    this.#wait(SILENCE_MS);
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    this.#isSilent = false;
  }

  signOfLife(): void {
    this.#lastSign = this.#clock.now();
    if (this.#isSilent) this.#wait(SILENCE_MS);
    this.#isSilent = false;
  }

  toolEnded(use: ToolUse): void {
    this.#recent = [...this.#recent, use].slice(-RECENT_CALLS);
    const repeated = this.#repeated;
    if (repeated) this.#tell("repeats", `It has made one call ${REPEATS} times, with one result: ${repeated.label}`);
  }

  /** The call that is being repeated. It must be one of the last two, so the mark goes once the agent moves on. */
  get #repeated(): ToolUse | undefined {
    return this.#recent
      .slice(-2)
      .find(({ digest }) => this.#recent.filter((use) => use.digest === digest).length >= REPEATS);
  }

  /** `signOfLife` does not reset the timer. Instead, a timer that fires too early is set again for the rest. */
  #wait(ms: number): void {
    this.#cancelTimer = this.#clock.after(ms, () => {
      if (this.#watched.isExcused()) this.#lastSign = this.#clock.now();
      const rest = this.#lastSign + SILENCE_MS - this.#clock.now();
      if (rest > 0) return this.#wait(rest);
      this.#isSilent = true;
      this.#tell("silence", "It has been silent for 5 minutes.");
      this.#watched.changed();
    });
  }

  #tell(kind: "repeats" | "silence", trouble: string): void {
    if (!this.#told.has(kind)) this.#watched.tell(trouble);
    this.#told.add(kind);
  }
}
