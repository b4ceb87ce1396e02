/** A new extension instance adopts the trees that the last one kept, and takes back a closed session's work. */
import { resolve } from "node:path";
import { type KeptTree, TREE_VERSION } from "../machine/system.ts";
import type { Identity } from "../model/agent.ts";
import { forUser, SubagentError } from "../model/errors.ts";
import type { RootConfig } from "../settings/config.ts";
import { type Clock, sleep } from "../shared/async.ts";
import { joined } from "../shared/figures.ts";
import { isSamePath, realPathOf } from "../shared/fs.ts";
import { readAtWork } from "../store/at-work.ts";
import { endAbsence, findAbsence } from "../store/away.ts";
import { receiptsOf } from "../store/receipts.ts";
import type { StoreHost } from "../store/store.ts";
import type { Continued, ContinueOrder } from "../tree/continue.ts";
import type { NoticeLevel } from "../tree/session-port.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import { continuedText } from "../ui/rows.ts";
import { stoppedText } from "./leaving.ts";
import { type RootScope, SessionTree, storeHostOf } from "./session-tree.ts";

const isAdoptable = (tree: KeptTree): tree is SessionTree => tree.version === TREE_VERSION;

async function claimAbsence(
  { supervisor, root }: SessionTree,
  host: StoreHost,
  cwd: string,
): Promise<RootScope["absence"]> {
  const { fs, agentDir } = host;
  const absence = root && (await findAbsence(fs, agentDir, root));
  if (!root || !absence) return undefined;
  await supervisor.refresh();
  const wasAtWork = supervisor.views().some(({ status }) => status === "elsewhere");
  const atWork = (await readAtWork(host, cwd)).find((tree) => tree.root.sessionId === root.sessionId);
  supervisor.pacing.takeOver(atWork?.usageLimits ?? []);
  return (await endAbsence(fs, absence)) ? { ...absence, wasAtWork } : undefined;
}

export async function adoptTrees(scope: Omit<RootScope, "own" | "others">, config: RootConfig): Promise<RootScope> {
  const { ctx, ui, system, backend } = scope;
  const found = [...system.lasting.trees];
  for (const tree of found) tree.claim();
  for (const tree of found.filter((tree) => !isAdoptable(tree))) {
    const count = await tree.stop();
    const cause = "pi-subagent-tree was updated, and the new version cannot take over running agents.";
    if (count > 0) ui.notify([], `${cause} ${stoppedText(count)}`, "warning");
  }

  const { sessionManager } = ctx;
  const file = sessionManager.getSessionFile();
  const root = file ? { sessionId: sessionManager.getSessionId(), sessionFile: resolve(file) } : undefined;
  const kept = found.filter(isAdoptable);
  const real = (identity: Identity | undefined): string => realPathOf(system.fs, identity?.sessionFile ?? "");
  const isOwn = ({ root: other }: SessionTree): boolean =>
    other?.sessionId === root?.sessionId && isSamePath(system.fs, real(other), real(root));
  const own = kept.find(isOwn) ?? new SessionTree(system, backend, root, config);
  config.succeed(own.config);
  own.config = config;
  const { attached, lifetime, caller } = own.supervisor;
  config.voice = {
    dialog: (path, dialog) => attached.dialog(path, dialog, lifetime.signal),
    notify: (...notice) => attached.notify(...notice),
  };
  if (caller.ledger.hasMail) caller.ledger.dropArrived(receiptsOf(ctx));
  caller.ledger.settle(() => receiptsOf(ctx));
  const claimed = scope.isOnlyLooking ? undefined : claimAbsence(own, storeHostOf(system, backend), ctx.cwd);
  const absence = await claimed?.catch((error: unknown) => {
    ui.notify([], `Subagents: ${forUser(error)}`, "warning");
    return undefined;
  });
  return { ...scope, own, others: kept.filter((tree) => tree !== own), absence };
}

// Taking a tree back after its session was closed: due reports are delivered, and unfinished tasks continued.

/** Longer than the other process may take to release the lock, or its lock to go stale if it was killed. */
const PATIENCE_MS = 30_000;
const RETRY_MS = { first: 25, longest: 500 };

/** Continues the tasks that another process is handing over, as soon as it has released the lock. */
export async function continueWhenFree(
  supervisor: Supervisor,
  clock: Clock,
  order: Omit<ContinueOrder, "by">,
  signal: AbortSignal = new AbortController().signal,
): Promise<Continued[]> {
  const deadline = clock.now() + PATIENCE_MS;
  for (let ms = RETRY_MS.first; ; ms = Math.min(2 * ms, RETRY_MS.longest)) {
    try {
      return await supervisor.user.continue({ ...order, by: "handover" }, signal);
    } catch (error) {
      if (!(error instanceof SubagentError && error.code === "ROOT_SCOPE_IN_USE") || clock.now() > deadline)
        throw error;
    }
    await sleep(clock, ms, signal);
  }
}

/** Tells the user how it went. Never rejects. */
export async function takeBack(
  { ctx, system, own }: RootScope,
  { detached, log, wasAtWork }: NonNullable<RootScope["absence"]>,
): Promise<void> {
  const { supervisor } = own;
  const tell = (text: string, level: NoticeLevel): void => supervisor.attached.notify([], text, level);
  if (wasAtWork) tell("Taking the agents back from the detached Pi…", "info");
  try {
    const done = await continueWhenFree(supervisor, system.clock, { receipts: () => receiptsOf(ctx) });
    if (detached.length === 0) return;
    own.wasDetached = supervisor.slots.count > 0;
    const cutOff = supervisor
      .views()
      .filter(({ path, status }) => path.length === 1 && detached.includes(path.join()) && status === "interrupted");
    const faults = new Set([
      ...cutOff.map(({ last }) => last?.error ?? "The detached Pi ended without a word, so it was killed or crashed."),
      ...(!wasAtWork && done.some(({ is }) => is === "continued") ? ["It had not taken the work over."] : []),
    ]);
    const text = joined(["Back from the detached Pi.", continuedText(done), ...faults], " ");
    tell(faults.size > 0 ? `${text} Its log: ${log}` : text, faults.size > 0 ? "warning" : "info");
  } catch (error) {
    const text = `The agents could not be taken back. ${forUser(error)} Then run /agents continue.`;
    tell(text, "warning");
  }
}
