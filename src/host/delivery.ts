/**
 * Moves the root's mail into its conversation. Pi's steering queue is never used, because Esc empties it. A letter
 * goes in with `triggerTurn: false`, which Pi records whatever happens next, and we see to the answer ourselves.
 */
import type { BoundaryResult, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sleep } from "../tree/changes.ts";
import type { RootScope } from "../tree/scope.ts";
import { holdOpen, isHeadless } from "./hold.ts";

/** Pi says that a compaction has ended a moment before it is idle, and says nothing if a branch summary fails. */
const RECHECK_MS = 50;

export class Delivery {
  readonly #pi: ExtensionAPI;
  readonly #ctx: ExtensionContext;
  readonly #scope: RootScope;
  readonly #unsubscribe: () => void;
  #running: boolean;
  #compacting = false;
  /** The count of the user's tasks when the root's last run was aborted or failed. */
  #mutedAt: number | undefined;
  /** Letters are recorded that no model request has carried yet. */
  #unanswered = false;
  #waking = false;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, scope: RootScope) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#scope = scope;
    this.#running = ctx.signal !== undefined;
    this.#unsubscribe = scope.changes.subscribe(() => this.#wake());
  }

  /** After an abort or a failure, mail starts no turn until the user writes. */
  get #muted(): boolean {
    return this.#mutedAt === this.#scope.userMessages;
  }

  /** Returns the functions that remove the handlers. */
  listen(): (() => void)[] {
    const pi = this.#pi;
    const compacting = (value: boolean) => (): void => {
      this.#compacting = value;
      this.#wake();
    };
    return [
      pi.on("agent_start", () => {
        this.#running = true;
      }),
      pi.on("turn_start", () => {
        this.#unanswered = false;
      }),
      pi.on("turn_end", ({ outcome, toolResults }, ctx) => {
        this.#mutedAt = outcome === "completed" ? undefined : this.#scope.userMessages;
        return this.#muted ? undefined : this.#atBoundary(ctx, toolResults.length === 0);
      }),
      pi.on("agent_before_settle", async (event, ctx) => {
        if (event.outcome === "completed") return this.#atBoundary(ctx, !event.continue);
        await holdOpen(ctx, this.#scope, () => false);
        return undefined;
      }),
      pi.on("agent_settled", ({ aborted }) => {
        this.#running = false;
        if (aborted) this.#mutedAt = this.#scope.userMessages;
        this.#wake();
      }),
      pi.on("session_before_compact", compacting(true)),
      pi.on("session_compact", compacting(false)),
      pi.on("session_compact_failed", compacting(false)),
    ];
  }

  /** Results that came too late for a turn stay with the session that asked for them. */
  close(): void {
    this.#unsubscribe();
    this.#send(false);
  }

  async #atBoundary(ctx: ExtensionContext, wouldStop: boolean): Promise<BoundaryResult | undefined> {
    const { root } = this.#scope;
    if (wouldStop && !this.#unanswered && !ctx.hasPendingMessages())
      await holdOpen(ctx, this.#scope, () => root.hasMail);
    if (root.hasMail) await root.awaitMail(ctx.signal);
    if (this.#scope.closing || ctx.signal?.aborted) return undefined;
    this.#send(false);
    return this.#unanswered ? { continue: true } : undefined;
  }

  #wake(): void {
    const { root, ports } = this.#scope;
    const due = (): boolean => root.hasMail && !this.#running && !this.#compacting && !this.#scope.closing;
    // A headless Pi prints only its last message, so there a letter must never come after the answer.
    if (this.#waking || !due() || (this.#muted && isHeadless(this.#ctx))) return;
    this.#waking = true;
    const deliver = async (): Promise<void> => {
      await root.awaitMail();
      while (due() && !this.#ctx.isIdle()) await sleep(ports.clock, RECHECK_MS);
      this.#waking = false;
      if (due()) this.#send(!this.#muted);
    };
    // Only a session that Pi has already torn down can throw here, and it has nobody left to tell.
    deliver().catch(() => undefined);
  }

  #send(wake: boolean): void {
    const letters = this.#scope.root.mailbox.take().map(this.#scope.ports.toolbox.letter);
    for (const letter of letters) {
      this.#unanswered = true;
      this.#pi.sendMessage(letter, { triggerTurn: wake && letter === letters.at(-1) });
    }
  }
}
