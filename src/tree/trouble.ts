/** Notices an agent that goes round in a circle, or has fallen silent. It stops neither. */
import type { Clock } from "./ports.ts";
import type { ToolUse } from "./types.ts";

const REPEATS = 5;
/** Wide enough for a circle of two calls. */
const RECENT_CALLS = 2 * REPEATS;
const SILENCE_MS = 5 * 60_000;

interface Watched {
  /** Whether it is waiting for the user or for its children, which is no silence of its own. */
  isExcused(): boolean;
  /** Called once for each kind of trouble. */
  tell(trouble: string): void;
  changed(): void;
}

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

  /** For its row. */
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

  /** Only while it is still at it: one of its last two calls must be the one. */
  get #repeated(): ToolUse | undefined {
    return this.#recent
      .slice(-2)
      .find(({ digest }) => this.#recent.filter((use) => use.digest === digest).length >= REPEATS);
  }

  /** One timer serves many signs of life: when it fires early, it is set again for the rest. */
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
