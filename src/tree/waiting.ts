/** A caller's wait for its children, which takes their mail itself instead of having it delivered. */

import { callAborted } from "../model/errors.ts";
import type { Caller } from "./caller.ts";
import type { Changes } from "./changes.ts";
import type { Clock } from "./ports.ts";
import type { Mail } from "./types.ts";

export interface Wait {
  names?: string[];
  until: "any" | "all";
  timeoutMs?: number;
}

export type WaitEnd = "reports" | "question" | "message" | "timeout" | "nothing";

/** Mail that this does not return stays in the mailbox. */
export async function waitForMail(
  { clock, changes }: { clock: Clock; changes: Changes },
  { mailbox, owned, standing }: Caller,
  { names, until, timeoutMs }: Wait,
  signal: AbortSignal,
): Promise<{ end: WaitEnd; mail: Mail[] }> {
  const named = (name: string): boolean => names?.includes(name) ?? true;
  const wanted = (mail: Mail): boolean => mail.kind === "question" || named(mail.name);
  const endOf = (): WaitEnd | undefined => {
    const ready = mailbox.waiting.filter(wanted);
    const pending = [...owned].some(({ agent, isClaimed }) => !isClaimed && named(agent.name));
    if (ready.some(({ kind }) => kind === "question")) return "question";
    if (ready.length > 0 && (until === "any" || !pending)) return "reports";
    if (!pending) return "nothing";
    return standing.hasQueuedSteer() ? "message" : undefined;
  };
  const expiry = new AbortController();
  const cancelTimer = timeoutMs === undefined ? undefined : clock.after(timeoutMs, () => expiry.abort());
  const patience = AbortSignal.any([signal, expiry.signal]);
  // Another wait of the same turn may take the mail first, so the end is judged again at the instant of taking.
  while (!endOf() && !patience.aborted) await changes.until(() => endOf() !== undefined, { signal: patience });
  cancelTimer?.();
  if (signal.aborted) throw callAborted();
  const end = (!expiry.signal.aborted && endOf()) || "timeout";
  const mail = end === "reports" || end === "question" ? mailbox.take(wanted) : [];
  changes.emit();
  return { end, mail };
}
