/**
 * Moves the root's mail into its conversation. Pi's steering queue is never used, because Esc empties it. A letter
 * goes in with `triggerTurn: false`, which Pi records whatever happens next, and we see to the answer ourselves.
 */
import type { BoundaryResult, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { roomIn } from "../tools/definition.ts";
import { wording } from "../tools/letters.ts";
import { sleep } from "../tree/changes.ts";
import type { Clock, Config, Letter } from "../tree/ports.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import { holdOpen, isHeadless } from "./hold.ts";
import { nextState, type RootEvent, type RootState } from "./root-state.ts";

/** Pi says that a compaction has ended a moment before it is idle, and says nothing if a branch summary fails. */
const RECHECK_MS = 50;
/** A compaction begins at once after the abort that it causes, unless another extension is slow to handle that. */
const COMPACTION_FOLLOWS_MS = 1_000;

/** Starts the turn that a compaction cut off, when the letters for it are already in the conversation. */
const REMINDER: Letter = {
  customType: "subagent-reminder",
  content: "[Subagent notice, not the user's words] A compaction cut off your answer to your subagents. Carry on.",
  display: false,
  details: {},
};

export class Delivery {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #supervisor: Supervisor;
  readonly #clock: Clock;
  readonly #config: Pick<Config, "toolset">;
  readonly #onEsc: () => void;
  #state: RootState;
  /** Letters are recorded that the model has not answered yet. */
  #unanswered = false;
  #roomBeforeLetters: number | undefined;
  #waking: Promise<void> | undefined;
  #abortTimers: (() => void)[] = [];

  constructor(
    pi: ExtensionAPI,
    ctx: ExtensionContext,
    supervisor: Supervisor,
    clock: Clock,
    config: Pick<Config, "toolset">,
    onEsc: () => void,
  ) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#supervisor = supervisor;
    this.#clock = clock;
    this.#config = config;
    this.#onEsc = onEsc;
    this.#state = ctx.signal ? "running" : "idle";
  }

  /** Returns the functions that remove the handlers. */
  listen(): (() => void)[] {
    const pi = this.#pi;
    return [
      this.#supervisor.changes.subscribe(() => this.#wake()),
      pi.on("agent_start", () => this.#on("runStarted")),
      pi.on("turn_end", ({ outcome, toolResults }, ctx) => {
        if (outcome !== "completed") return this.#on("turnFailed");
        this.#unanswered = false;
        this.#on("turnCompleted");
        return this.#atBoundary(ctx, toolResults.length === 0);
      }),
      pi.on("agent_before_settle", async (event, ctx) => {
        if (event.outcome === "completed") return this.#atBoundary(ctx, !event.continue);
        await holdOpen(ctx, this.#supervisor, () => false);
        return undefined;
      }),
      pi.on("agent_settled", ({ aborted }) => (aborted ? this.#onAbort() : this.#on("settled"))),
      pi.on("session_before_compact", () => this.#on("compactionStarted")),
      pi.on("session_compact", () => this.#onCompactionEnd()),
      pi.on("session_compact_failed", () => this.#onCompactionEnd()),
    ];
  }

  /** The user has written to one of the root's children, which counts as writing to the root. */
  userWrote(): void {
    this.#on("userWrote");
  }

  lockLost(): void {
    this.#on("lockLost");
  }

  /** Results that came too late for a turn stay with the session that asked for them. */
  close(): void {
    this.#cancelAbortTimers();
    if (this.#state !== "displaced") this.#send(this.#letters(), false);
  }

  #on(event: RootEvent): undefined {
    this.#state = nextState(this.#state, event);
    this.#wake();
    return undefined;
  }

  #onAbort(): void {
    this.#cancelAbortTimers();
    this.#abortTimers = [
      this.#clock.after(RECHECK_MS, () => this.#state === "aborted" && this.#onEsc()),
      this.#clock.after(COMPACTION_FOLLOWS_MS, () => this.#on("abortWasEsc")),
    ];
    this.#on("settledByAbort");
  }

  #cancelAbortTimers(): void {
    for (const cancel of this.#abortTimers) cancel();
  }

  #onCompactionEnd(): void {
    const wasPaused = this.#state === "paused" || this.#state === "compactingWhilePaused";
    this.#state = nextState(this.#state, "compactionEnded");
    this.#wake(this.#unanswered && !wasPaused);
  }

  async #atBoundary(ctx: ExtensionContext, wouldStop: boolean): Promise<BoundaryResult | undefined> {
    const supervisor = this.#supervisor;
    if (wouldStop && !this.#unanswered && !ctx.hasPendingMessages())
      await holdOpen(ctx, supervisor, () => supervisor.hasMail);
    if (supervisor.hasMail) await supervisor.gatherMail(ctx.signal);
    if (supervisor.closing || ctx.signal?.aborted) return undefined;
    this.#send(this.#letters(), false);
    return this.#unanswered ? { continue: true } : undefined;
  }

  /** Delivers between runs. With `remind`, it starts a turn even if there is no mail. */
  #wake(remind = false): void {
    const supervisor = this.#supervisor;
    // A headless Pi prints only its last message, so there a letter must never come after the answer.
    const takers: RootState[] = isHeadless(this.#ctx) ? ["idle"] : ["idle", "aborted", "paused"];
    const due = (): boolean => (supervisor.hasMail || remind) && takers.includes(this.#state) && !supervisor.closing;
    if (this.#waking || !due()) return;
    const deliver = async (): Promise<void> => {
      await supervisor.gatherMail();
      // By the next turn of the event loop, a compaction that caused the abort has begun.
      if (this.#state === "aborted") await sleep(this.#clock, 0);
      while (due() && !this.#ctx.isIdle()) await sleep(this.#clock, RECHECK_MS);
      this.#waking = undefined;
      if (due()) this.#send(supervisor.hasMail ? this.#letters() : [REMINDER], this.#state === "idle");
    };
    // Only a session that Pi has already torn down can throw here, and it has nobody left to tell.
    this.#waking = deliver().catch(() => undefined);
  }

  #letters(): Letter[] {
    const mail = this.#supervisor.takeMail();
    if (mail.length === 0) return [];
    const now = roomIn(this.#ctx);
    const before = this.#unanswered ? this.#roomBeforeLetters : now;
    this.#roomBeforeLetters = before;
    // Letters that pile up while the root is paused are read together, so they share one half of the room.
    const room = now && before ? Math.min(Math.max(2 * now - before, 0), now) : now;
    return wording.letters(mail, room, this.#config.toolset);
  }

  #send(letters: Letter[], startTurn: boolean): void {
    for (const letter of letters) {
      this.#unanswered = true;
      this.#pi.sendMessage(letter, { triggerTurn: startTurn && letter === letters.at(-1) });
    }
  }
}
