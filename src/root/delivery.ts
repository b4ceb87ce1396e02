/**
 * Moves the root's mail into its conversation. Pi's steering queue is never used, because Esc empties it. A letter
 * goes in with `triggerTurn: false`, which Pi records whatever happens next, and we start the answering turn.
 */
import {
  type BoundaryResult,
  type ExtensionAPI,
  type ExtensionCommandContext,
  type ExtensionContext,
  parseSessionEntries,
} from "@earendil-works/pi-coding-agent";
import type { RootScope } from "../lifetime/session-tree.ts";
import { asNotice, ENTRY, type Letter } from "../model/mail.ts";
import { nextState, type RootEvent, type RootState } from "../model/root-state.ts";
import { type Clock, sleep } from "../shared/async.ts";
import { type Fs, ifMissing } from "../shared/fs.ts";
import { roomIn } from "../tools/definition.ts";
import type { Ledger } from "../tree/ledger.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { Caller } from "../tree/task/execution.ts";
import { holdOpen, isHeadless } from "./headless.ts";
import type { Notices } from "./notices.ts";

/** Pi says that a compaction has ended a moment before it is idle, and says nothing if a branch summary fails. */
const RECHECK_MS = 50;
/** A compaction begins at once after the abort that it causes, unless another extension is slow to handle that. */
const COMPACTION_FOLLOWS_MS = 1_000;

/** Starts the turn that a compaction cut off, when the letters for it are already in the conversation. */
const REMINDER: Letter = {
  customType: "subagent-reminder",
  content: asNotice("A compaction cut off your answer to your subagents. Carry on."),
  display: false,
  details: {},
};

export class Delivery {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #supervisor: Supervisor;
  readonly #clock: Clock;
  readonly #caller: Caller;
  readonly #notices: Notices;
  readonly #ledger: Ledger;
  /** Letters that need no answer, and wait for a moment at which they can be recorded. */
  readonly #news: Letter[] = [];
  #state: RootState;
  #isStopped = false;
  /** Letters are recorded that the model has not answered yet. */
  #unanswered = false;
  #roomBeforeLetters: number | undefined;
  #waking: Promise<void> | undefined;
  #delay: Promise<void> | undefined;
  #abortTimers: (() => void)[] = [];

  constructor({ pi, ctx, system: { clock }, own: { supervisor } }: RootScope, notices: Notices, state: RootState) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#supervisor = supervisor;
    this.#clock = clock;
    this.#caller = supervisor.caller;
    this.#notices = notices;
    this.#ledger = supervisor.caller.ledger;
    this.#state = state;
  }

  get state(): RootState {
    return this.#state;
  }

  /** Whether the root is doing nothing, and no mail is about to change that. */
  get isAtRest(): boolean {
    const isIdle = this.#state === "idle" && !this.#unanswered && !this.#isWakeDue;
    return !this.#ledger.hasMail && (isIdle || this.#state === "paused");
  }

  get #isWakeDue(): boolean {
    // Pi's estimate of the room reads the whole conversation, so it is asked only when there is mail to fit.
    return this.#caller.isWakeDue(this.#ledger.hasMail ? roomIn(this.#ctx) : undefined);
  }

  /** Returns the functions that remove the handlers. */
  listen(): (() => void)[] {
    const pi = this.#pi;
    return [
      this.#supervisor.changes.subscribe(() => this.#wake()),
      pi.on("agent_start", () => this.#on("runStarted")),
      pi.on("message_end", ({ message }) => void (message.role === "user" && this.#caller.batches.forget())),
      pi.on("turn_end", ({ outcome, toolResults }, ctx) => {
        if (outcome !== "completed") return this.#on("turnFailed");
        this.#unanswered = false;
        this.#caller.batches.turnEnded(toolResults.length > 0);
        this.#on("turnCompleted");
        return this.#atBoundary(ctx, toolResults.length === 0);
      }),
      pi.on("agent_before_settle", async (event, ctx) => {
        if (event.outcome === "completed") return this.#atBoundary(ctx, !event.continue);
        await holdOpen(ctx, this.#supervisor, () => false);
        return undefined;
      }),
      pi.on("agent_settled", ({ aborted }) => {
        this.#notices.checkArrivals();
        return aborted ? this.#onAbort() : this.#on("settled");
      }),
      pi.on("session_before_compact", () => this.#on("compactionStarted")),
      pi.on("session_compact", () => this.#onCompactionEnd()),
      pi.on("session_compact_failed", () => this.#onCompactionEnd()),
    ];
  }

  sessionStarted(): void {
    this.#clock.after(0, () => this.#on("started"));
  }

  /** Leaves the mail where it is for a moment, in which another extension may take it. */
  delay(ms: number): void {
    const delay = sleep(this.#clock, ms).then(() => {
      if (this.#delay === delay) this.#delay = undefined;
    });
    this.#delay = delay;
  }

  /** The user has written to one of the root's children, which counts as writing to the root. */
  userWrote(): void {
    this.#on("userWrote");
  }

  /** Records a letter that the model reads with its next request. It starts no turn, and prolongs none. */
  inform(letter: Letter): void {
    this.#news.push(letter);
    this.#wake();
  }

  lockLost(): void {
    this.#on("lockLost");
  }

  /** `pi -p` exits when a command returns. This keeps one from returning until the root has answered its reports. */
  async holdCommand(ctx: ExtensionCommandContext): Promise<void> {
    if (!isHeadless(ctx)) return;
    await holdOpen(ctx, this.#supervisor, () => false);
    await this.#waking;
    if (!this.#supervisor.closing) await ctx.waitForIdle();
  }

  /** This extension instance is ending, so from now on mail starts no turn and Pi's context is left alone. */
  stop(): void {
    if (this.#state !== "displaced") this.#recordNews();
    this.#isStopped = true;
    this.#cancelAbortTimers();
  }

  /** Results that came too late for a turn stay with the session that asked for them. */
  recordLateMail(): void {
    if (this.#state !== "displaced") this.#deliver("later");
  }

  #on(event: RootEvent): undefined {
    this.#state = nextState(this.#state, event);
    this.#wake();
    this.#supervisor.alertIfDone();
    return undefined;
  }

  #onAbort(): void {
    this.#cancelAbortTimers();
    this.#abortTimers = [
      this.#clock.after(RECHECK_MS, () => this.#state === "aborted" && this.#notices.afterEsc()),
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
    this.#supervisor.alertIfDone();
  }

  async #atBoundary(ctx: ExtensionContext, wouldStop: boolean): Promise<BoundaryResult | undefined> {
    const supervisor = this.#supervisor;
    if (isHeadless(ctx) && wouldStop && !this.#unanswered && !ctx.hasPendingMessages()) {
      // Pi records nothing while this handler waits, so here the reports that start no turn stay in the ledger.
      const room = roomIn(ctx);
      await holdOpen(ctx, supervisor, () => this.#caller.isWakeDue(room));
    }
    if (this.#ledger.hasMail) {
      await this.#gather(ctx.signal);
      // Another extension took the mail meanwhile, and a headless Pi must still wait for the other agents.
      if (!this.#ledger.hasMail) return this.#atBoundary(ctx, wouldStop);
    }
    if (supervisor.closing || this.#isStopped || ctx.signal?.aborted) return undefined;
    this.#deliver(wouldStop && !this.#unanswered && !this.#isWakeDue ? "held" : "now");
    return this.#unanswered ? { continue: true } : undefined;
  }

  async #gather(signal?: AbortSignal): Promise<void> {
    await this.#supervisor.caller.gatherMail(signal);
    while (this.#delay && this.#ledger.hasMail) await this.#delay;
  }

  /** Delivers between runs. With `remind`, it starts a turn even if there is no mail. */
  #wake(remind = false): void {
    if (this.#isStopped) return;
    const supervisor = this.#supervisor;
    // A headless Pi prints only its last message, so there a letter must never come after the answer.
    const takers: RootState[] = isHeadless(this.#ctx) ? ["idle"] : ["idle", "aborted", "paused"];
    const newsTakers: RootState[] = isHeadless(this.#ctx) ? ["awaitingPrompt"] : [...takers, "running"];
    if (newsTakers.includes(this.#state)) this.#recordNews();
    const isOpen = (): boolean => !supervisor.closing && !this.#isStopped;
    const hasNews = (): boolean =>
      this.#ledger.hasMail || remind || (this.#state === "idle" && !this.#unanswered && this.#isWakeDue);
    const due = (): boolean => hasNews() && takers.includes(this.#state) && isOpen();
    if (this.#waking || !due()) return;
    const deliver = async (): Promise<void> => {
      await this.#gather();
      // By the next turn of the event loop, a compaction that caused the abort has begun.
      if (this.#state === "aborted") await sleep(this.#clock, 0);
      while (due() && !this.#ctx.isIdle()) await sleep(this.#clock, RECHECK_MS);
      this.#waking = undefined;
      if (!due()) return;
      const startsTurn = this.#state === "idle" && (remind || this.#isWakeDue);
      if (remind && !this.#ledger.hasMail) this.#send([REMINDER], startsTurn);
      else this.#deliver(startsTurn ? "now" : this.#state === "idle" ? "held" : "later", startsTurn);
      if (!startsTurn) this.#notices.checkArrivals();
      supervisor.alertIfDone();
    };
    // Only a session that Pi has already torn down can throw here, and it has nobody left to tell.
    this.#waking = deliver().catch(() => undefined);
  }

  #recordNews(): void {
    for (const letter of this.#news.splice(0)) this.#pi.sendMessage(letter, { triggerTurn: false });
  }

  #deliver(read: "now" | "held" | "later", startTurn = false): void {
    const letters = this.#caller.takeLetters(this.#ledger.hasMail ? this.#roomForLetters() : undefined, read);
    this.#unanswered ||= letters.length > 0 && read !== "held";
    this.#send(letters, startTurn);
  }

  #roomForLetters(): number | undefined {
    const now = roomIn(this.#ctx);
    const before = this.#unanswered ? this.#roomBeforeLetters : now;
    this.#roomBeforeLetters = before;
    // Letters that pile up while the root is paused are read together, so they share one half of the room.
    return now && before ? Math.min(Math.max(2 * now - before, 0), now) : now;
  }

  #send(letters: Letter[], startTurn: boolean): void {
    for (const letter of letters) this.#pi.sendMessage(letter, { triggerTurn: startTurn && letter === letters.at(-1) });
  }
}

/**
 * To resume the session that is already open, Pi reads its file first and closes the old instance afterwards. Mail
 * recorded at that close is then in the file, but neither on screen nor in the context. This records it again.
 */
export async function recoverMail(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs): Promise<void> {
  const loaded = new Set(ctx.sessionManager.getEntries().map(({ id }) => id));
  const file = ctx.sessionManager.getSessionFile();
  const onDisk = file && (await fs.promises.readFile(file, "utf8").catch(ifMissing));
  for (const entry of parseSessionEntries(onDisk ?? "")) {
    if (entry.type !== "custom_message" || loaded.has(entry.id)) continue;
    const { customType, content, display, details } = entry;
    if (customType === ENTRY.report || customType === ENTRY.question)
      pi.sendMessage({ customType, content, display, details }, { triggerTurn: false });
  }
}
