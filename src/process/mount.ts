/** The session port over a Pi process of the child's own. */
import { type ChildProcess, spawn } from "node:child_process";
import { Duplex } from "node:stream";
import type { EventBus } from "@earendil-works/pi-coding-agent";
import { HookDeadlines } from "../child/hooks.ts";
import type { Inheritance } from "../child/inheritance.ts";
import type { ModelChoice } from "../model/agent.ts";
import { messageOf } from "../model/errors.ts";
import type { Letter } from "../model/mail.ts";
import { whenLoginsSaved } from "../pi-compat/logins.ts";
import { inert, oneLine } from "../shared/text.ts";
import type {
  Closed,
  Link,
  Mount,
  RunInput,
  RunResult,
  Session,
  SessionFacts,
  SteerResult,
} from "../tree/session-port.ts";
import { Channel } from "./channel.ts";
import { killGroups } from "./processes.ts";
import {
  announceLaunch,
  CHANNEL_FD,
  type ChildMethods,
  type LinkMethods,
  piArguments,
  portable,
  type RootMethods,
} from "./protocol.ts";

/** Longer than the deadlines inside the child, which can name the extension at fault. */
const MOUNT_MS = 60_000;
const CLOSE_MS = 7_000;
const STOP_MS = 5_000;

/** The child's latest reply, kept in the root so that a report can give it if the process dies. */
interface LastHeard {
  text: string;
}

function methodsOf(link: Link, heard: LastHeard, dialog: Link["dialog"]): LinkMethods {
  return {
    dialog,
    endTurn: (turn) => link.endTurn(turn),
    runningChildren: () => link.runningChildren(),
    status: () => link.status(),
    mayRequest: (request, signal) => link.mayRequest(request, signal),
    requestEnded: (end) => link.requestEnded(end),
    mayUseTools: () => link.mayUseTools(),
    faultIn: (result) => link.faultIn(result),
    toolEnded: (use) => link.toolEnded(use),
    call: (call, signal) => link.call(call, signal),
    notify: ({ message, level }) => link.notify(message, level),
    setStatus: ({ key, text }) => link.setStatus(key, text),
    progress(change) {
      heard.text = change.draft?.text || heard.text;
      link.progress(change);
    },
  };
}

export function inOwnProcess(inheritance: Inheritance, events: Pick<EventBus, "emit">): Mount {
  const { agentDir, commandLine } = inheritance;
  return async (spec, link, signal) => {
    signal.throwIfAborted();
    // Before any await, since a reload invalidates `events`.
    const added = announceLaunch(events);
    const extensions = [...commandLine.extensions, ...added.extensions];
    const mounting = {
      spec,
      inheritance: await portable({ ...inheritance, commandLine: { ...commandLine, extensions } }),
    };

    const heard: LastHeard = { text: "" };
    const deadlines = new HookDeadlines(signal);
    const methods = methodsOf(link, heard, deadlines.watch(link));
    const child = new PiProcess(spec.worktree?.cwd ?? spec.cwd, agentDir, added.env, methods);
    try {
      const mount = (): Promise<SessionFacts> => child.channel.call("mount", mounting, signal);
      const facts = await child.orKill(deadlines.within(MOUNT_MS, "Starting its process", mount), STOP_MS, signal);
      return new ProcessSession(child, facts, link, heard);
    } catch (error) {
      child.kill("did not start");
      await child.ended;
      throw error;
    }
  };
}

class ProcessSession implements Session {
  facts: SessionFacts;
  readonly #child: PiProcess;
  readonly #heard: LastHeard;
  #signal: AbortSignal | undefined;
  #crashed = false;
  #closed: Promise<Closed> | undefined;

  constructor(child: PiProcess, facts: SessionFacts, link: Link, heard: LastHeard) {
    this.#child = child;
    this.facts = facts;
    this.#heard = heard;
    void child.ended.then((account) => {
      this.#crashed = !this.#stopping;
      if (this.#crashed) link.crashed(account);
    });
  }

  get #stopping(): boolean {
    return this.#closed !== undefined || this.#signal?.aborted === true;
  }

  async run(input: RunInput, signal: AbortSignal): Promise<RunResult> {
    if (signal.aborted) return { end: "aborted", text: "" };
    this.#signal = signal;
    this.#heard.text = "";
    try {
      return await this.#child.orKill(this.#child.channel.call("run", input, signal), STOP_MS, signal);
    } catch (error) {
      const { text } = this.#heard;
      return this.#stopping ? { end: "aborted", text } : { end: "failed", text, error: messageOf(error) };
    }
  }

  record(letters: Letter[]): Promise<void> {
    return this.#child.channel.call("record", letters);
  }

  steer(text: string): Promise<SteerResult> {
    return this.#child.channel.call("steer", text).catch(() => ({ is: "not-streaming" }));
  }

  checkModel(choice: ModelChoice): Promise<void> {
    return this.#child.channel.call("checkModel", choice);
  }

  async changeModel(choice: ModelChoice): Promise<SessionFacts> {
    this.facts = await this.#child.channel.call("changeModel", choice);
    return this.facts;
  }

  close(): Promise<Closed> {
    this.#closed ??= this.#child.orKill(this.#close(), CLOSE_MS);
    return this.#closed;
  }

  async #close(): Promise<Closed> {
    try {
      return await this.#child.channel.call("close", null);
    } catch (error) {
      return { notes: this.#crashed ? [] : [messageOf(error)] };
    } finally {
      await this.#child.quit();
    }
  }
}

// The root's handle on one child's Pi process. It starts the process, says how it ended, and kills it if it will not
// end.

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
    const args = [...piArguments(new URL("./bridge.ts", import.meta.url)), "--mode", "rpc", "--no-approve"];
    const child = spawn(process.execPath, args, {
      cwd,
      env: { ...process.env, PI_CODING_AGENT_DIR: agentDir, ...addedEnv },
      stdio: ["pipe", "ignore", "pipe", "overlapped", "overlapped"],
      // Detached on Windows too, or it would die with the root before it could kill its commands.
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
