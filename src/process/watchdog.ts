/** Runs in a child's process, and sees to it that nothing of it outlives the root. */
import { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { Worker } from "node:worker_threads";
import { field } from "../shared/text.ts";
import { killGroups } from "./kill.ts";
import { ROOT_ALIVE_FD } from "./protocol.ts";

/**
 * The source of a worker thread that waits for the root to die. Being a thread of its own, it acts even when an
 * extension has blocked the main one.
 */
const WATCH = `
  const { parentPort, receiveMessageOnPort } = require("node:worker_threads");
  const { Socket } = require("node:net");
  new Socket({ fd: ${ROOT_ALIVE_FD} }).on("error", () => {}).resume().on("close", () => {
    for (let news; (news = receiveMessageOnPort(parentPort)); ) pids = news.message;
    (${killGroups})([...pids, process.pid]);
  });
  let pids = [];
  parentPort.on("message", (running) => { pids = running; });
`;

export class Watchdog {
  /**
   * The processes that the child has started. Pi gives each command a process group of its own, so killing our group
   * would miss them.
   */
  readonly #running = new Set<number>();
  onChange = (_pids: number[]): void => {};

  constructor() {
    const worker = new Worker(WATCH, { eval: true });
    const tell = (): void => {
      this.onChange([...this.#running]);
      worker.postMessage([...this.#running]);
    };
    subscribe("child_process", (message) => {
      const started = field(message, "process");
      if (!(started instanceof ChildProcess)) return;
      // Node announces a child process just before it has a pid, so we look a moment later.
      queueMicrotask(() => {
        const { pid } = started;
        if (pid === undefined) return;
        this.#running.add(pid);
        started.once("exit", () => this.#running.delete(pid) && tell());
        tell();
      });
    });
  }

  /** Ends this process and all that it has started. */
  killAll(): void {
    killGroups([...this.#running, process.pid]);
  }
}
