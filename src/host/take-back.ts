/** Brings home what went on while a session was closed: the reports that are due, and the tasks that are not done. */
import { joined } from "../shared/figures.ts";
import { sleep } from "../tree/changes.ts";
import type { Continued, ContinueOrder } from "../tree/continuing.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import type { Clock } from "../tree/ports.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { Receipt } from "../tree/types.ts";
import { continuedText } from "../ui/continued.ts";
import type { Trees } from "./adoption.ts";

/** Longer than the other process may take to let go, and than its lock takes to go stale if it was killed. */
const PATIENCE_MS = 30_000;
const RETRY_MS = { first: 25, longest: 500 };

/** Continues the tasks that another process is handing over, as soon as it has released the lock. */
export async function continueWhenFree(
  supervisor: Supervisor,
  clock: Clock,
  order: () => Omit<ContinueOrder, "by">,
  signal: AbortSignal = new AbortController().signal,
): Promise<Continued[]> {
  const deadline = clock.now() + PATIENCE_MS;
  for (let ms = RETRY_MS.first; ; ms = Math.min(2 * ms, RETRY_MS.longest)) {
    try {
      return await supervisor.user.continue({ ...order(), by: "handover" }, signal);
    } catch (error) {
      if (!(error instanceof SubagentError && error.code === "ROOT_SCOPE_IN_USE") || clock.now() > deadline)
        throw error;
    }
    await sleep(clock, ms, signal);
  }
}

/** Tells the user how it went. Never rejects. */
export async function takeBack(
  supervisor: Supervisor,
  clock: Clock,
  { detached, log, wasAtWork }: NonNullable<Trees["absence"]>,
  receipts: () => Receipt[],
): Promise<void> {
  if (wasAtWork) supervisor.notify([], "Taking the agents back from the detached Pi…", "info");
  try {
    const done = await continueWhenFree(supervisor, clock, () => ({ receipts: receipts() }));
    if (detached.length === 0) return;
    const cutOff = supervisor
      .views()
      .filter(({ path, status }) => path.length === 1 && detached.includes(path.join()) && status === "interrupted");
    const faults = new Set([
      ...cutOff.map(({ last }) => last?.error ?? "The detached Pi ended without a word, so it was killed or crashed."),
      ...(!wasAtWork && done.some(({ is }) => is === "continued") ? ["It had not taken the work over."] : []),
    ]);
    const text = joined(["Back from the detached Pi.", continuedText(done), ...faults], " ");
    supervisor.notify([], faults.size > 0 ? `${text} Its log: ${log}` : text, faults.size > 0 ? "warning" : "info");
  } catch (error) {
    const text = `The agents could not be taken back. ${messageOf(error)} Then run /agents continue.`;
    supervisor.notify([], text, "warning");
  }
}
