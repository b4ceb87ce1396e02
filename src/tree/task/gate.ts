/** The gate that every paid request of a task passes: turns, retries, fallbacks and summaries alike. */

import { type ModelRef, nameOf } from "../../model/agent.ts";
import { ADVICE } from "../../model/errors.ts";
import { MAX_TIMEOUT_MS } from "../../model/role.ts";
import { timeOfDay } from "../../shared/figures.ts";
import type { Hold, Refusing } from "../pacing.ts";
import type { ModelRequest, RequestEnd, Verdict } from "../session-port.ts";
import type { Execution } from "./execution.ts";

const REFUSED: Verdict = { is: "refused" };

export async function mayRequest(execution: Execution, request: ModelRequest, aborted: AbortSignal): Promise<Verdict> {
  const { unread, limits, signal, requests, services } = execution;
  const { id, isTurn, model } = request;
  const modelBefore = execution.progress.model;
  if (isTurn && unread.given.splice(0).length > 0 && execution.lastCheckpoint) void execution.checkpoint();
  // Wait for the checkpoints before spending more, so that a kill cannot lose what counts against a cap.
  await Promise.all(execution.chain.map(({ lastCheckpoint }) => lastCheckpoint));
  const holdOf = (): Hold | undefined => services.pacing.holdOf(model, execution);
  try {
    for (let hold = holdOf(); hold; hold = holdOf()) {
      const { model: modelNow } = execution.progress;
      if (signal.aborted || aborted.aborted) return REFUSED;
      if (isTurn && modelNow && modelNow !== modelBefore) return { is: "switch", model: nameOf(modelNow) };
      const verdict = atUsageLimit(execution, request);
      if (verdict) return verdict;
      await wait(execution, request, hold, AbortSignal.any([signal, aborted]));
    }
  } finally {
    if (requests.held.delete(id)) execution.showProgress({});
  }
  // An extension may still call a model while the session of a finished task shuts down.
  const isOver = isTurn ? signal.aborted : execution.cancellation !== undefined;
  if (isOver || !limits.allows(isTurn, execution.progress.usage.cost)) return REFUSED;
  requests.sent.set(id, services.pacing.send(model, execution));
  return { is: "send" };
}

/** Returns whether the request should pass the gate again. */
export function requestEnded({ requests, services }: Execution, { id, isServed, limit }: RequestEnd): boolean {
  const { pacing, changes } = services;
  const sent = requests.sent.get(id);
  if (!sent) return false;
  requests.sent.delete(id);
  const again = limit !== undefined && pacing.refused(sent, limit);
  if (!limit) pacing[isServed ? "served" : "dropped"](sent);
  changes.emit();
  return again;
}

/** Ends the task if this model's quota is spent, and no reset is awaited. Returns whether it did. */
export function endIfSpent(execution: Execution, model: ModelRef): boolean {
  const { services, owner } = execution;
  const { pacing, attached } = services;
  const spent = pacing.spent(nameOf(model));
  if (!spent || (spent.isAwaited && attached.config.settings.on_usage_limit === "wait")) return false;
  execution.cancel({ by: "quota", reason: `${spent.cause} ${ADVICE.continueLater}` });
  // A task that has not opened yet has no known model.
  const endsToo = ({ waitsFor, spending: { model } }: Execution): boolean =>
    model ? pacing.hasUsageLimit(model) : !waitsFor;
  owner.batches.holdWhile(() => [...owner.owned].some(endsToo));
  return true;
}

/** Undefined if the request is to wait. */
function atUsageLimit(execution: Execution, { model, isTurn, spares }: ModelRequest): Verdict | undefined {
  const { pacing } = execution.services;
  const spent = pacing.spent(nameOf(model));
  if (!spent) return undefined;
  // The turn that follows a summary meets the limit too, and can pause or change its model.
  if (!isTurn) return REFUSED;
  const spare = spares.find((name) => !pacing.spent(name));
  if (spare) return { is: "switch", model: spare, cause: spent.cause };
  if (endIfSpent(execution, model)) return REFUSED;
  announcePause(execution, spent);
  return undefined;
}

function announcePause({ services: { attached } }: Execution, spent: Refusing): void {
  if (spent.isAnnounced) return;
  spent.isAnnounced = true;
  const summary = `${spent.cause} Its agents are paused until ${timeOfDay(spent.until)}.`;
  attached.notify([], `${summary} To move them: /agents continue all --model MODEL`, "warning");
  attached.announce({ is: "alert", event: "paused", summary });
}

/** Resolves when the request's case may have changed. */
async function wait(execution: Execution, request: ModelRequest, hold: Hold, signal: AbortSignal): Promise<void> {
  const { requests, services, progress } = execution;
  const { clock, changes, pacing, attached } = services;
  const { id, model, spares } = request;
  const { spent } = hold;
  const resets = spent ? spares.flatMap((name) => pacing.spent(name)?.until ?? []) : [];
  const until = hold.until && Math.min(hold.until, ...resets);
  const { settings } = attached.config;
  const hasChanged = (): boolean => {
    const now = pacing.holdOf(model, execution);
    const isSame = now !== undefined && now.until === hold.until && now.spent === spent;
    return !isSame || execution.progress.model !== progress.model || attached.config.settings !== settings;
  };
  const when = until === undefined ? "" : ` until ${timeOfDay(until)}`;
  const text = spent ? `paused${when}: usage limit of ${spent.model}` : `waiting for ${model.provider}: rate limit`;
  const isNews = requests.held.get(id) !== text;
  requests.held.set(id, text);
  if (isNews) changes.emit();

  // A pause can last hours, and the leads above would reach their time limits waiting for it.
  const restarts = (spent ? execution.chain : [execution]).map(({ limits }) => limits.stopClock());
  const timeoutMs = until === undefined ? undefined : Math.min(until - clock.now(), MAX_TIMEOUT_MS);
  const isOver = !(await changes.until(hasChanged, { signal, timeoutMs })) && !signal.aborted;
  for (const restart of restarts) restart();
  if (isOver && until) pacing.reached(until);
}
