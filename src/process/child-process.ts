/**
 * The root's handle on one child's Pi process. It starts the process, says how it ended, and kills it if it will not
 * end.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { Duplex } from "node:stream";
import { whenLoginsSaved } from "../pi-compat/logins.ts";
import { inert, oneLine } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import { Channel } from "./channel.ts";
import { killGroups } from "./kill.ts";
import { piArguments } from "./launch.ts";
import { CHANNEL_FD, type ChildMethods, type LinkMethods, type RootMethods } from "./protocol.ts";

const STDERR_CHARACTERS = 2_000;
/**
 * How long to wait for the last output after an exit. A process that the child started can keep the pipes open for
 * ever.
 */
const DRAIN_MS = 200;

export class PiProcess {
  readonly channel: Channel<ChildMethods>;
  /** Resolves to how it ended, once it and all that it started are gone. */
  readonly ended: Promise<string>;
  readonly #process: ChildProcess;
  readonly #agentDir: string;
  #started: number[] = [];
  #stderr = "";
  #killedFor: string | undefined;

  constructor(cwd: string, agentDir: string, addedEnv: NodeJS.ProcessEnv, link: LinkMethods) {
    const args = [...piArguments(new URL("bridge.ts", import.meta.url)), "--mode", "rpc", "--no-approve"];
    const child = spawn(process.execPath, args, {
      cwd,
      env: { ...process.env, PI_CODING_AGENT_DIR: agentDir, ...addedEnv },
      stdio: ["pipe", "ignore", "pipe", "overlapped", "overlapped"],
      // On Windows too: there it would otherwise die with the root, before it could kill its commands.
      detached: true,
      windowsHide: true,
    });
    this.#process = child;
    this.#agentDir = agentDir;
    const end = Promise.withResolvers<string>();
    child.on("error", (error) => end.resolve(`could not start: ${messageOf(error)}`));
    const pipe = child.stdio?.[CHANNEL_FD];
    if (!(pipe instanceof Duplex)) throw new Error("The system has no room for another process");
    for (const stream of child.stdio) stream?.on("error", () => {});
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_CHARACTERS);
    });

    const methods: RootMethods = {
      ...link,
      running: (pids) => {
        this.#started = pids;
      },
    };
    this.channel = new Channel(pipe, methods, (junk) =>
      this.kill(`sent something that is no message (${oneLine(junk, 80)})`),
    );
    child.on("exit", (code, signal) => {
      const done = (): void => end.resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`);
      const timer = setTimeout(done, DRAIN_MS);
      child.on("close", () => {
        clearTimeout(timer);
        done();
      });
    });
    this.ended = end.promise.then((how) => this.#cleanUp(how));
  }

  kill(reason: string): void {
    whenLoginsSaved(this.#agentDir, () => {
      this.#killedFor ??= `${reason}, and was killed`;
      const { pid, exitCode, signalCode } = this.#process;
      if (pid && exitCode === null && signalCode === null) killGroups([pid]);
    });
  }

  /** Kills the process unless the work settles within `ms`, counted from the abort if there is a signal. */
  async orKill<T>(work: Promise<T>, ms: number, signal?: AbortSignal): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const start = (): void => {
      timer = setTimeout(() => this.kill(`did not stop within ${ms / 1000} s`), ms);
    };
    if (!signal || signal.aborted) start();
    signal?.addEventListener("abort", start);
    try {
      return await work;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", start);
    }
  }

  /** Pi quits when its input ends. */
  quit(): Promise<string> {
    this.#process.stdin?.end();
    return this.ended;
  }

  #cleanUp(how: string): string {
    const { pid, stdio } = this.#process;
    if (pid) killGroups([...this.#started, pid]);
    for (const stream of stdio) stream?.destroy();
    const stderr = inert(this.#stderr).trim();
    const account = `Its process ${this.#killedFor ?? how}${stderr ? `. The end of its stderr:\n${stderr}` : ""}`;
    this.channel.close(new Error(account));
    return account;
  }
}
