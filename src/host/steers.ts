/**
 * Whether a steer waits in the root's queue, which Pi does not show to an extension. `hasPendingMessages` counts
 * follow-ups too, and `input` announces a steer that a later hook may yet delay or consume. So both are needed.
 */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RootScope } from "../tree/scope.ts";

const RECHECK_MS = { first: 50, longest: 1_000 };

/** Returns the functions that remove the handlers and the timer. */
export function watchSteers(pi: ExtensionAPI, ctx: ExtensionContext, scope: RootScope): (() => void)[] {
  let steered = false;
  let hasFollowUps = ctx.hasPendingMessages();
  /** Steers announced, less one per turn. An estimate, so used only when follow-ups share the queue. */
  let unread = 0;
  let cancelTimer: (() => void) | undefined;
  const isQueued = (): boolean => !scope.closing && (hasFollowUps ? unread > 0 : steered) && ctx.hasPendingMessages();
  scope.root.hasQueuedSteer = isQueued;

  // No event says that a steer has passed the last hook.
  const check = (againInMs = RECHECK_MS.first): void => {
    cancelTimer?.();
    if (isQueued()) scope.changes.emit();
    else if (steered && !scope.closing && !ctx.isIdle())
      cancelTimer = scope.ports.clock.after(againInMs, () => check(Math.min(2 * againInMs, RECHECK_MS.longest)));
  };

  return [
    pi.on("input", ({ streamingBehavior }) => {
      if (streamingBehavior === "followUp") {
        hasFollowUps = true;
        if (!ctx.hasPendingMessages()) unread = 0;
      } else if (streamingBehavior === "steer") {
        steered = true;
        unread++;
        void scope.takeTurn().then(() => check());
      }
    }),
    pi.on("turn_start", () => {
      unread = Math.max(unread - 1, 0);
    }),
    pi.on("before_provider_request", () => check()),
    pi.on("agent_settled", () => {
      cancelTimer?.();
      // An abort other than Esc leaves the queue for the next run.
      if (ctx.hasPendingMessages()) return;
      steered = false;
      hasFollowUps = false;
      unread = 0;
    }),
    () => cancelTimer?.(),
  ];
}
