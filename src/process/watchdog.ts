/** Runs in a child's process, and sees to it that nothing of it outlives the root. */
import { MessageChannel, Worker } from "node:worker_threads";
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
  (${openPipe})(${ROOT_ALIVE_FD}).on("error", () => {}).resume().on("close", () => {
    for (let news; (news = receiveMessageOnPort(port)); ) pids = news.message;
    (${killGroups})([...pids, process.pid]);
  });
  let pids = [];
  port.on("message", (running) => { pids = running; });
`;

export class Watchdog {
  #running: number[] = [];
  onChange = (_pids: number[]): void => {};

  constructor() {
    // On Bun, a worker cannot read what is still waiting in its `parentPort`.
    const { port1, port2 } = new MessageChannel();
    new Worker(WATCH, { eval: true, workerData: port2, transferList: [port2] });
    trackProcesses((pids) => {
      this.#running = pids;
      this.onChange(pids);
      port1.postMessage(pids);
    });
  }

  /** Ends this process and all that it has started. */
  killAll(): void {
    killGroups([...this.#running, process.pid]);
  }
}
