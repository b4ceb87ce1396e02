/** Runs in a child's process, and sees to it that nothing of it outlives the root. */
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import { loginsSaved, whenLoginsSaved } from "../pi-compat/logins.ts";
import { killGroups } from "./kill.ts";
import { openPipe } from "./pipe.ts";
import { ROOT_ALIVE_FD } from "./protocol.ts";
import { trackProcesses } from "./tracking.ts";

/**
 * The source of a worker thread that waits for the root to die. Being a thread of its own, it acts even when an
 * extension has blocked the main one.
 */
const WATCH = `
  const { workerData: port, receiveMessageOnPort } = require("node:worker_threads");
  let watched = { pids: [], agentDir: "" };
  const kill = (...more) => {
    for (let news; (news = receiveMessageOnPort(port)); ) watched = news.message;
    (${killGroups})([...watched.pids, ...more]);
  };
  (${openPipe})(${ROOT_ALIVE_FD}).on("error", () => {}).resume().on("close", () => {
    kill();
    (${whenLoginsSaved})(watched.agentDir, () => kill(process.pid));
  });
  port.on("message", (news) => { watched = news; });
`;

export class Watchdog {
  readonly #port: MessagePort;
  /** The processes that this one has started, and the folder with its logins once it has a session. */
  readonly #watched: { pids: number[]; agentDir: string } = { pids: [], agentDir: "" };
  onChange = (_pids: number[]): void => {};

  constructor() {
    // On Bun, a worker cannot read what is still waiting in its `parentPort`.
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    new Worker(WATCH, { eval: true, workerData: port2, transferList: [port2] });
    trackProcesses((pids) => {
      this.#port.postMessage(Object.assign(this.#watched, { pids }));
      this.onChange(pids);
    });
  }

  /** From now on this process is not ended while it may be refreshing a login there. */
  guardLogins(agentDir: string): void {
    this.#port.postMessage(Object.assign(this.#watched, { agentDir }));
  }

  loginsSaved(): Promise<void> {
    return loginsSaved(this.#watched.agentDir);
  }

  /** Ends all that this process has started, and then the process. */
  killAll(): void {
    killGroups(this.#watched.pids);
    whenLoginsSaved(this.#watched.agentDir, () => killGroups([...this.#watched.pids, process.pid]));
  }
}
