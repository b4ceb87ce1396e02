/** The life of a detached Pi: a second Supervisor on the same store, which continues the tasks and ends with them. */
import type { Backend } from "../host/backend.ts";
import { RootConfig, type Voice } from "../host/config.ts";
import { TREE_VERSION } from "../host/kept.ts";
import { createSupervisor } from "../host/session-tree.ts";
import type { System } from "../host/system.ts";
import { continueWhenFree } from "../host/take-back.ts";
import { duration } from "../shared/figures.ts";
import { watchAbsence } from "../store/away.ts";
import { messageOf } from "../tree/errors.ts";
import type { Config, TreeEvent } from "../tree/ports.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import { continuedText } from "../ui/continued.ts";
import { Log } from "./log.ts";
import type { Orders } from "./orders.ts";

function record(log: Log, event: TreeEvent): void {
  if (event.is === "notice") log.add(event.path, event.message);
  else if (event.is === "lock-lost") log.add([], event.message);
  else if (event.is === "finished") {
    const { outcome, error } = event.task.ending ?? {};
    log.add(event.task.path, `${outcome}${error ? `: ${error}` : ""}`);
  }
}

/** Nobody is there, so every question is answered no, and whatever would be shown goes to the log. */
function unattended({ root, origin }: Orders, system: System, backend: Backend, log: Log): Supervisor {
  const voice: Voice = {
    notify: (path, message) => log.add(path, message),
    async dialog(path, { title }) {
      log.add(path, `Answered no: ${title}`);
      return {};
    },
  };
  const config: Config = Object.assign(new RootConfig(origin, system, voice), { isDetached: true });
  const supervisor = createSupervisor(system, backend, root, config);
  supervisor.attach({
    config,
    mount: backend.mount,
    // This Pi loads none of the user's extensions, so only a child's own session knows every provider.
    checkModels: async () => undefined,
    dialog: voice.dialog,
    announce: (event) => record(log, event),
    hasQueuedSteer: () => false,
    leavesWithinMs: () => 0,
  });
  return supervisor;
}

async function work(orders: Orders, system: System, backend: Backend, log: Log, quit: AbortSignal): Promise<void> {
  const { absence, timeoutMs } = orders;
  const { fs, agentDir, clock } = system;
  const supervisor = unattended(orders, system, backend, log);
  const ended = new AbortController();
  const end = (reason: string, how: () => Promise<void> = () => supervisor.close(reason)): void => {
    if (ended.signal.aborted) return;
    log.add([], reason);
    void how();
    ended.abort();
  };
  const limit = `The detached Pi reached its time limit of ${duration(timeoutMs)} (detached_timeout_ms).`;
  const cancelLimit = clock.after(timeoutMs, () => end(limit));
  quit.addEventListener("abort", () => end("The detached Pi was told to stop."));
  let stopWatching: (() => void) | undefined;
  try {
    stopWatching = watchAbsence(fs, agentDir, absence, () =>
      end("The session was resumed.", () => supervisor.handOver()),
    );
    const paths = absence.detached.map((name) => [name]);
    log.add([], continuedText(await continueWhenFree(supervisor, clock, () => ({ paths }), ended.signal)));
    await supervisor.changes.until(() => supervisor.quiet, { signal: ended.signal });
    end("The work is done.");
  } catch (error) {
    end(`The detached Pi could not go on: ${messageOf(error)}`);
  } finally {
    cancelLimit();
    stopWatching?.();
    await supervisor.close();
  }
}

/** Resolves once the lock is released. Reports stay in the histories for the resume. Never rejects. */
export async function runDetached(orders: Orders, system: System, backend: Backend, quit: AbortSignal): Promise<void> {
  const log = new Log(system.fs, orders.absence.log);
  if (orders.version !== TREE_VERSION) return log.add([], "pi-subagent-tree was updated. Resume the session to go on.");
  await work(orders, system, backend, log, quit).catch((error: unknown) => log.add([], messageOf(error)));
  await system.loginsSaved();
}
