/** The life of a detached Pi: a second Supervisor on the same store, which continues the tasks and ends with them. */
import type { Backend } from "../machine/backend.ts";
import { type System, TREE_VERSION } from "../machine/system.ts";
import { messageOf } from "../model/errors.ts";
import type { Orders } from "../process/detach.ts";
import { RootConfig, type Voice } from "../settings/config.ts";
import { duration } from "../shared/figures.ts";
import type { Fs } from "../shared/fs.ts";
import { oneLine, pathLabel } from "../shared/text.ts";
import { watchAbsence } from "../store/away.ts";
import type { Config, TreeEvent } from "../tree/ports.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import { continuedText } from "../ui/rows.ts";
import { continueWhenFree } from "./adoption.ts";
import { createSupervisor } from "./session-tree.ts";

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
    model: () => undefined,
    leafId: () => "",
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
    log.add([], continuedText(await continueWhenFree(supervisor, clock, { paths }, ended.signal)));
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

const MAX_BYTES = 256 * 1024;
const MAX_LINE = 1_000;

/** What a detached Pi did, one line for each event. Each detach of a session starts the file anew. */
export class Log {
  readonly #fs: Fs;
  readonly #file: string;
  #bytes = 0;

  constructor(fs: Fs, file: string) {
    this.#fs = fs;
    this.#file = file;
  }

  add(path: string[], text: string): void {
    if (this.#bytes >= MAX_BYTES) return;
    const flag = this.#bytes === 0 ? "w" : "a";
    const line = `${new Date().toISOString()} ${path.length > 0 ? `[${pathLabel(path)}] ` : ""}${oneLine(text, MAX_LINE)}\n`;
    this.#bytes += Buffer.byteLength(line);
    try {
      this.#fs.writeFileSync(this.#file, this.#bytes < MAX_BYTES ? line : "The log is full.\n", { mode: 0o600, flag });
    } catch {
      // The work matters more than its log.
    }
  }
}
