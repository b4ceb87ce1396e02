/** The life of a detached Pi: a second Supervisor on the same store, which continues the tasks and ends with them. */
import type { Backend } from "../machine/backend.ts";
import { type System, TREE_VERSION } from "../machine/system.ts";
import { messageOf } from "../model/errors.ts";
import type { Orders } from "../process/detach.ts";
import { Alerts } from "../root/alerts.ts";
import { RootConfig, type Voice } from "../settings/config.ts";
import { duration } from "../shared/figures.ts";
import type { Fs } from "../shared/fs.ts";
import { oneLine, pathLabel } from "../shared/text.ts";
import { watchAbsence } from "../store/away.ts";
import type { Alert, Config, TreeEvent } from "../tree/ports.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import { continuedText } from "../ui/rows.ts";
import { continueWhenFree } from "./adoption.ts";
import { createSupervisor } from "./session-tree.ts";
import { Showing } from "./showing.ts";

function record(log: Log, event: TreeEvent): void {
  if (event.is === "notice") log.add(event.path, event.message);
  else if (event.is === "lock-lost") log.add([], event.message);
  else if (event.is === "finished") {
    const { outcome, error } = event.task.ending ?? {};
    log.add(event.task.path, `${outcome}${error ? `: ${error}` : ""}`);
  }
}

/** Nobody is there, so every question is answered no, and whatever would be shown goes to the log. */
function unattended({ root, origin }: Orders, system: System, backend: Backend, log: Log, alerts: Alerts): Supervisor {
  /** Each question is answered at once, so an agent that asks a hundred would call a hundred times. */
  const haveAsked = new Set<string>();
  const alert = (event: Alert): void => {
    const asker = event.path && JSON.stringify(event.path);
    if (!asker || !haveAsked.has(asker)) alerts.send(event, root.sessionId, config.settings);
    if (asker) haveAsked.add(asker);
  };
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
    announce: (event) => (event.is === "alert" ? alert(event) : record(log, event)),
    // This Pi gives that alert itself, with the reason why it ends.
    isAtRest: () => false,
    model: () => undefined,
    leafId: () => "",
    hasQueuedSteer: () => false,
    leavesWithinMs: () => 0,
  });
  return supervisor;
}

async function work(orders: Orders, system: System, backend: Backend, log: Log, quit: AbortSignal): Promise<void> {
  const { root, label, origin, absence, timeoutMs } = orders;
  const { fs, agentDir, clock } = system;
  const alerts = new Alerts(backend, undefined, (fault) => log.add([], fault));
  const supervisor = unattended(orders, system, backend, log, alerts);
  const about = { cwd: origin.cwd, label, pid: backend.pid, isDetached: true };
  const showing = new Showing(supervisor, system, root, () => about);
  supervisor.pacing.takeOver(orders.usageLimits);
  const ended = new AbortController();
  /** Why it ended, unless that was the user's own doing. */
  let news: string | undefined;
  const end = (reason: string, how: "by itself" | "stopped" | "resumed" = "by itself"): void => {
    if (ended.signal.aborted) return;
    log.add([], `${reason}.`);
    if (how === "by itself") news = reason;
    void (how === "resumed" ? supervisor.handOver() : supervisor.close(`${reason}.`));
    ended.abort();
  };
  const limit = `The detached Pi reached its time limit of ${duration(timeoutMs)} (detached_timeout_ms)`;
  const cancelLimit = clock.after(timeoutMs, () => end(limit));
  quit.addEventListener("abort", () => end("The detached Pi was told to stop", "stopped"));
  let stopWatching: (() => void) | undefined;
  try {
    stopWatching = watchAbsence(fs, agentDir, absence, (how) =>
      end(how === "resumed" ? "The session was resumed" : "The user stopped the detached Pi", how),
    );
    const paths = absence.detached.map((name) => [name]);
    log.add([], continuedText(await continueWhenFree(supervisor, clock, { paths }, ended.signal)));
    await supervisor.changes.until(() => supervisor.quiet, { signal: ended.signal });
    end("The agents have finished");
  } catch (error) {
    end(`The detached Pi could not go on: ${messageOf(error).replace(/\.$/, "")}`);
  } finally {
    cancelLimit();
    stopWatching?.();
    await supervisor.close();
    if (news) supervisor.attached.announce(supervisor.doneAlert(news));
    await Promise.all([showing.written, alerts.sent]);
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
