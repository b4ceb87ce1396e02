/**
 * Whether a steer waits in the root's queue, which Pi does not show to an extension. `hasPendingMessages` counts
 * follow-ups too, and `input` announces a steer that a later hook may yet delay or consume. So both are needed.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Clock } from "../shared/async.ts";

const RECHECK_MS = { first: 50, longest: 1_000 };

export class QueuedSteers {
  readonly #ctx: ExtensionContext;
  readonly #onQueued: () => void;
  readonly #clock: Clock;
  #steered = false;
  #hasFollowUps: boolean;
  /** Steers announced, less one per turn. An estimate, so used only when follow-ups share the queue. */
  #unread = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(ctx: ExtensionContext, clock: Clock, onQueued: () => void) {
    this.#ctx = ctx;
    this.#onQueued = onQueued;
    this.#clock = clock;
    this.#hasFollowUps = ctx.hasPendingMessages();
  }

  isQueued(): boolean {
    return (this.#hasFollowUps ? this.#unread > 0 : this.#steered) && this.#ctx.hasPendingMessages();
  }

  /** Returns the functions that remove the handlers and the timer. */
  listen(pi: ExtensionAPI): (() => void)[] {
    return [
      pi.on("input", ({ streamingBehavior }) => {
        if (streamingBehavior === "followUp") {
          this.#hasFollowUps = true;
          if (!this.#ctx.hasPendingMessages()) this.#unread = 0;
        } else if (streamingBehavior === "steer") {
          this.#steered = true;
          this.#unread++;
          this.#checkAfter(0);
        }
      }),
      pi.on("turn_start", () => {
        this.#unread = Math.max(this.#unread - 1, 0);
      }),
      pi.on("before_provider_request", () => void (this.#steered && this.#checkAfter(0))),
      pi.on("agent_settled", () => {
        this.#cancelTimer?.();
        // An abort other than Esc leaves the queue for the next run.
        if (this.#ctx.hasPendingMessages()) return;
        this.#steered = false;
        this.#hasFollowUps = false;
        this.#unread = 0;
      }),
      () => this.#cancelTimer?.(),
    ];
  }

  /** No event says that a steer has passed the last hook, so this keeps looking, less and less often. */
  #checkAfter(ms: number): void {
    this.#cancelTimer?.();
    this.#cancelTimer = this.#clock.after(ms, () => {
      if (this.isQueued()) this.#onQueued();
      else if (!this.#ctx.isIdle()) this.#checkAfter(Math.min(2 * ms || RECHECK_MS.first, RECHECK_MS.longest));
    });
  }
}
