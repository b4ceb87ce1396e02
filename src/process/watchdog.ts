/** Runs in a child's process, and kills that process and its commands when the root dies. */

import type { Socket } from "node:net";
import { MessageChannel, type MessagePort, Worker } from "node:worker_threads";
import { loginsSaved, whenLoginsSaved } from "../pi-compat/logins.ts";
import { killGroups, trackProcesses } from "./processes.ts";
import { ROOT_ALIVE_FD } from "./protocol.ts";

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

  /** After this call, a kill waits for any login refresh in `agentDir` to be saved. */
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

/**
 * Opens a pipe that this process inherited. Bun 1.3 reads one only through `connect`, which Node refuses. A file stream
 * would suit both, but its pending read keeps Node from exiting.
 * It uses only globals, because the watchdog runs a copy of its source.
 */
export function openPipe(fd: number): Socket {
  const net = process.getBuiltinModule("node:net");
  return process.versions.bun ? net.connect({ fd, path: "" }) : new net.Socket({ fd });
}
