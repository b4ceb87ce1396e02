/**
 * Which reports need not wake their parent. A batch is the tasks of one model reply. A parent that answers one of a
 * batch's reports without calling a tool is only waiting for the rest, and each wake would cost it a whole request.
 */
import { BYTES_PER_TOKEN, type Mail } from "../model/mail.ts";
import type { Changes } from "./changes.ts";

/** Less than a provider's prompt cache lasts. */
const MAX_HOLD_MS = 4 * 60_000;

/** What a report takes beside its answer, in tokens. */
const REPORT_TOKENS = 150;

/** Stands for the batch of a report that is due a wake as soon as it is no longer held. */
const NEVER_AWAITED = "";

interface Parent {
  changes: Changes;
  /** Whether a task of this batch is live or queued. */
  isAtWork(batch: string): boolean;
  wakesForEach(): boolean;
}

export class Batches {
  #turns = 0;
  readonly #parent: Parent;
  /** Those that the model has shown it is waiting for. */
  readonly #awaited = new Set<string>();
  /** Those whose reports the model's next request has. */
  readonly #read = new Set<string>();
  /** Those among `#read` whose reports started no turn. */
  readonly #held = new Set<string>();
  #heldTokens = 0;
  /** While this is true, every report is held. */
  #holdsAll: (() => boolean) | undefined;

  constructor(parent: Parent) {
    this.#parent = parent;
  }

  /** The batch of the tasks that the model's latest reply starts. */
  get current(): string {
    return `turn ${this.#turns}`;
  }

  /** Whether reports that started no turn must now be answered. */
  get isWakeDue(): boolean {
    return !this.#holdsAll?.() && [...this.#held].some((batch) => !this.#isAwaited(batch));
  }

  /**
   * Whether this mail can be recorded without a turn. `room` is the tokens left in the parent's context window. Held
   * reports leave it room for as much again, since only a turn lets it compact.
   */
  canHold(mail: readonly Mail[], room = Number.POSITIVE_INFINITY): boolean {
    const isAwaited = (piece: Mail): boolean =>
      piece.kind === "report" &&
      (this.#holdsAll?.() || (piece.outcome === "completed" && this.#isAwaited(piece.batch)));
    const fits = (): boolean => mail.length === 0 || this.#heldTokens + 2 * tokensIn(mail) < room;
    return !this.isWakeDue && mail.every(isAwaited) && fits();
  }

  /** Call with all mail that goes into the conversation as letters. */
  recorded(mail: Mail[], isHeld: boolean): void {
    for (const piece of mail) {
      if (piece.kind !== "report") continue;
      if (piece.batch) this.#read.add(piece.batch);
      if (isHeld) this.#held.add((piece.outcome === "completed" && piece.batch) || NEVER_AWAITED);
    }
    if (isHeld) this.#heldTokens += tokensIn(mail);
  }

  /** For tasks that are ending for one cause, so that their reports cost one wake. */
  holdWhile(areEnding: () => boolean): void {
    if (this.#holdsAll) return;
    this.#holdsAll = areEnding;
    void this.#parent.changes
      .until(() => !areEnding(), { timeoutMs: MAX_HOLD_MS })
      .then(() => {
        this.#holdsAll = undefined;
        this.#parent.changes.emit();
      });
  }

  turnEnded(calledTool: boolean): void {
    const awaited = calledTool || this.#parent.wakesForEach() ? [] : [...this.#awaited, ...this.#read];
    this.forget();
    for (const batch of awaited.filter(this.#parent.isAtWork)) this.#awaited.add(batch);
    const turn = ++this.#turns;
    const isOver = (): boolean => this.#turns !== turn || ![...this.#awaited].some(this.#parent.isAtWork);
    void this.#parent.changes.until(isOver, { timeoutMs: MAX_HOLD_MS }).then((inTime) => {
      if (inTime) return;
      this.#awaited.clear();
      this.#parent.changes.emit();
    });
  }

  /** The model's next reply says nothing about whether it is waiting, as when it answers the user. */
  forget(): void {
    for (const batches of [this.#awaited, this.#read, this.#held]) batches.clear();
    this.#heldTokens = 0;
  }

  #isAwaited(batch: string | undefined): boolean {
    return batch !== undefined && this.#awaited.has(batch) && this.#parent.isAtWork(batch);
  }
}

export function tokensIn(mail: readonly Mail[]): number {
  const texts = mail.flatMap((piece) =>
    piece.kind === "report" ? [piece.result, ...(piece.earlierAnswers ?? [])] : [],
  );
  return mail.length * REPORT_TOKENS + Buffer.byteLength(texts.join("")) / BYTES_PER_TOKEN;
}
