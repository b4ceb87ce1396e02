/** The session port over a Pi process of the child's own. */
import type { EventBus } from "@earendil-works/pi-coding-agent";
import { HookDeadlines } from "../session/hooks.ts";
import type { Inheritance } from "../session/inheritance.ts";
import { messageOf } from "../tree/errors.ts";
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
import type { ModelChoice } from "../tree/types.ts";
import { PiProcess } from "./child-process.ts";
import { announceLaunch } from "./launch.ts";
import { type LinkMethods, portable } from "./protocol.ts";

/** Longer than the deadlines inside the child, which can name the extension at fault. */
const MOUNT_MS = 60_000;
const CLOSE_MS = 7_000;
const STOP_MS = 5_000;

/** The child's latest reply and queued steers, kept in the root so that a report can give them if the process dies. */
interface LastHeard {
  text: string;
  steers: string[];
}

function methodsOf(link: Link, heard: LastHeard, dialog: Link["dialog"]): LinkMethods {
  return {
    dialog,
    endTurn: (turn) => link.endTurn(turn),
    runningChildren: () => link.runningChildren(),
    mayUseTools: () => link.mayUseTools(),
    toolEnded: (use) => link.toolEnded(use),
    call: (call, signal) => link.call(call, signal),
    notify: ({ message, level }) => link.notify(message, level),
    setStatus: ({ key, text }) => link.setStatus(key, text),
    progress(change) {
      heard.text = change.draft?.text || heard.text;
      heard.steers = change.steers ?? heard.steers;
      link.progress(change);
    },
  };
}

export function inOwnProcess(inheritance: Inheritance, events: Pick<EventBus, "emit">): Mount {
  const { agentDir, commandLine } = inheritance;
  return async (spec, link, signal) => {
    signal.throwIfAborted();
    // Before any await, since a reload would put an end to `events`.
    const added = announceLaunch(events);
    const extensions = [...commandLine.extensions, ...added.extensions];
    const mounting = {
      spec,
      inheritance: await portable({ ...inheritance, commandLine: { ...commandLine, extensions } }),
    };

    const heard: LastHeard = { text: "", steers: [] };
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

  steer(text: string): Promise<SteerResult> {
    return this.#child.channel.call("steer", text).catch(() => ({ is: "not-streaming" }));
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
      return { unreadSteers: this.#heard.steers, notes: this.#crashed ? [] : [messageOf(error)] };
    } finally {
      await this.#child.quit();
    }
  }
}
