/** The session port over a Pi session in this process. */
import { setImmediate } from "node:timers/promises";
import type { AssistantMessage, ToolResultMessage } from "@earendil-works/pi-ai";
import type { AgentSession, AgentSessionEvent } from "@earendil-works/pi-coding-agent";
import type { ModelChoice } from "../model/agent.ts";
import { messageOf } from "../model/errors.ts";
import { asNotice, type Letter } from "../model/mail.ts";
import { SUBMIT_RESULT } from "../model/role.ts";
import { field } from "../shared/json.ts";
import { oneLine, textOf } from "../shared/text.ts";
import type { Closed, Link, RunInput, RunResult, Session, SessionFacts, SteerResult } from "../tree/session-port.ts";
import { reportActivity, reportStreams } from "./progress.ts";
import { isWorthRetrying } from "./provider-limits.ts";

const CARRY_ON: Letter = {
  customType: "subagent-carry-on",
  content: asNotice(
    "You were interrupted so that this conversation could be compacted. Carry on with your task. A tool call that was cut off may not have finished.",
  ),
  display: true,
  details: {},
};

/** Without a limit, an extension that compacts before every turn would keep the task going round for ever. */
const MAX_RUNS_WITHOUT_PROGRESS = 4;

interface Steps extends Pick<Session, "checkModel" | "changeModel"> {
  introduction: string;
  reportUsage(): void;
  /** Resolves to notes for the report. */
  dispose(): Promise<string[]>;
  /** Starts the extensions, if that is left to the first run. */
  start?: () => Promise<void>;
}

export class SdkSession implements Session {
  facts: SessionFacts;
  readonly checkModel: Session["checkModel"];
  readonly #changeModel: Steps["changeModel"];
  readonly #pi: AgentSession;
  readonly #link: Link;
  readonly #introduction: string;
  readonly #dispose: () => Promise<string[]>;
  readonly #reportUsage: () => void;
  readonly #closing = new AbortController();
  /**
   * The runs and steers that are under way. Closing waits for them all, even for one that is stuck in an input hook.
   */
  readonly #calls = new Set<Promise<unknown>>();
  /**
   * Steers that have left Pi's queue but that the model has not yet replied to. Pi takes steers from its queue even
   * after an abort, so leaving the queue does not prove that one was read.
   */
  #unanswered: string[] = [];
  /** Present until the extensions have started, with the steers that wait for that. */
  #unstarted: { start(): Promise<void>; steers: string[] } | undefined;
  #closed: Promise<Closed> | undefined;

  constructor(
    pi: AgentSession,
    facts: SessionFacts,
    link: Link,
    { dispose, checkModel, changeModel, introduction, reportUsage, start }: Steps,
  ) {
    this.#pi = pi;
    this.#link = link;
    this.#introduction = introduction;
    this.#unstarted = start && { start, steers: [] };
    this.facts = facts;
    this.#dispose = dispose;
    this.#changeModel = changeModel;
    this.checkModel = checkModel;
    this.#reportUsage = reportUsage;
    reportActivity(pi, link);
    reportStreams(pi, link);
    let queued: readonly string[] = [];
    pi.subscribe((event) => {
      if (event.type === "queue_update") {
        this.#unanswered.push(...queued.slice(0, Math.max(queued.length - event.steering.length, 0)));
        queued = event.steering;
      }
      if (event.type === "message_end" && event.message.role === "assistant" && event.message.content.length > 0) {
        this.#unanswered = [];
      }
    });
  }

  run(input: RunInput, signal: AbortSignal): Promise<RunResult> {
    return this.#track(this.#run(input, AbortSignal.any([signal, this.#closing.signal])));
  }

  async record(letters: Letter[]): Promise<void> {
    for (const letter of letters) await this.#track(this.#pi.sendCustomMessage(letter, { triggerTurn: false }));
  }

  async steer(text: string): Promise<SteerResult> {
    if (this.#unstarted && !this.#closed) {
      this.#unstarted.steers.push(text);
      this.#link.progress({ steers: [...this.#unstarted.steers] });
      return { is: "queued" };
    }
    // An idle Pi would also answer "queued", but would start nothing and keep the text for some later prompt.
    if (!this.#pi.isStreaming || this.#closed) return { is: "not-streaming" };
    try {
      return { is: await this.#track(this.#pi.steer(text, undefined, { source: "extension" })) };
    } catch (error) {
      return { is: "refused", reason: messageOf(error) };
    }
  }

  async changeModel(choice: ModelChoice): Promise<SessionFacts> {
    this.facts = await this.#track(this.#changeModel(choice));
    return this.facts;
  }

  close(): Promise<Closed> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #run(input: RunInput, signal: AbortSignal): Promise<RunResult> {
    if (signal.aborted) return { end: "aborted", text: "" };
    const record = new RunRecord();
    const abort = (): void => void this.#pi.abort().catch(() => undefined);
    const unsubscribe = this.#pi.subscribe((event) => {
      // Pi forgets an abort that comes before a run or a compaction has started, so it is repeated then.
      if (signal.aborted && (event.type === "agent_start" || event.type === "compaction_start")) abort();
      record.observe(event);
    });
    signal.addEventListener("abort", abort);
    try {
      if (this.#unstarted) await this.#start(this.#unstarted.start, this.#unstarted.steers);
      return { ...(await this.#runToEnd(input, record, signal)), text: record.text };
    } catch (error) {
      return { end: "failed", text: record.text, error: messageOf(error) };
    } finally {
      unsubscribe();
      signal.removeEventListener("abort", abort);
    }
  }

  /** Starts the extensions, then queues the steers that waited for them. Pi keeps those for the next prompt. */
  async #start(start: () => Promise<void>, steers: string[]): Promise<void> {
    await start();
    for (let [text] = steers; text !== undefined; [text] = steers) {
      await this.#pi.steer(text, undefined, { source: "extension" });
      steers.shift();
    }
    this.#unstarted = undefined;
  }

  /** Takes as many of Pi's runs as it needs: each compaction that an extension asks for aborts one. */
  async #runToEnd(first: RunInput, record: RunRecord, signal: AbortSignal): Promise<Omit<RunResult, "text">> {
    // During a compaction Pi would refuse a task, and would run letters on the history that is being replaced.
    if (this.#pi.isCompacting) await this.#rest();
    for (let input = first; !signal.aborted; input = { letters: [CARRY_ON] }) {
      const { consumed } = await this.#send(input);
      await this.#rest();
      if (signal.aborted || record.interruption === "abort") break;
      const done = !record.interruption || (record.finished && this.#pi.pendingMessageCount === 0);
      if (done) return record.end ?? { end: consumed ? "consumed" : "empty" };
      if (record.runsSinceProgress >= MAX_RUNS_WITHOUT_PROGRESS) {
        return { end: "failed", error: "An extension keeps compacting its conversation before it can take a turn." };
      }
    }
    return { end: "aborted" };
  }

  /** The name is not in the system prompt, which siblings share. */
  #introduced(task: string): string {
    const knowsName = this.#pi.messages.some(
      (message) => message.role === "user" && textOf(message.content).startsWith(this.#introduction),
    );
    return knowsName ? task : `${this.#introduction}\n\n${task}`;
  }

  /** `consumed` says that an input hook took the task. */
  async #send(input: RunInput): Promise<{ consumed: boolean }> {
    let consumed = false;
    if ("task" in input) {
      await this.#pi.prompt(this.#introduced(input.task), {
        expandPromptTemplates: false,
        source: "extension",
        streamingBehavior: "followUp",
        preflightResult: (disposition) => {
          consumed = disposition === "handled";
        },
      });
    } else {
      const last = input.letters.at(-1);
      for (const letter of input.letters) await this.#pi.sendCustomMessage(letter, { triggerTurn: letter === last });
    }
    return { consumed };
  }

  /**
   * Waits out the runs and compactions that the child's extensions start. Pi looks idle for an instant between one of
   * those and the next, so it must still be idle a turn of the event loop later.
   */
  async #rest(): Promise<void> {
    do {
      await this.#pi.waitForIdle();
      await setImmediate();
    } while (!this.#pi.isIdle);
  }

  async #close(): Promise<Closed> {
    this.#closing.abort();
    await Promise.allSettled([this.#pi.abort(), ...this.#calls]);
    const unreadSteers = [...this.#unanswered, ...this.#pi.getSteeringMessages(), ...(this.#unstarted?.steers ?? [])];
    const notes = await this.#dispose();
    this.#reportUsage();
    return { unreadSteers, notes };
  }

  async #track<T>(call: Promise<T>): Promise<T> {
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }
}

// Works out from Pi's events how one run of the session port ended.

type End = Omit<RunResult, "text">;

function answerOf({ content }: AssistantMessage | ToolResultMessage): string {
  const text = textOf(content);
  return text.trim() ? text : "";
}

function endOf(reply: AssistantMessage): End {
  if (reply.stopReason === "error")
    return { end: "failed", error: reply.errorMessage, retryable: isWorthRetrying(reply) };
  if (reply.stopReason === "aborted") return { end: "aborted" };
  if (reply.stopReason === "length") return { end: "cut-off" };
  if (answerOf(reply)) return { end: "answered" };
  return { end: reply.content.some((part) => part.type !== "text") ? "non-text" : "empty" };
}

function endByTools(results: ToolResultMessage[]): End {
  const failure = results.find(({ isError }) => isError);
  if (!failure) return { end: "answered" };
  const cause = oneLine(answerOf(failure), 2_000) || "it gave no reason";
  return { end: "failed", error: `The tool ${failure.toolName} ended the run with an error: ${cause}` };
}

class RunRecord {
  /** The latest answer of this run. Pi's own "last assistant text" can be that of an earlier task. */
  text = "";
  /** How the latest turn ended. Undefined until the model has replied. */
  end: End | undefined;
  /** Whether the latest turn left the model nothing to do: it was a final reply, or its tools ended the run. */
  finished = false;
  /** Why Pi's latest run was cut short, if it was. */
  interruption: "abort" | "compaction" | undefined;
  /** How many of Pi's runs have ended since the model last got through a turn. */
  runsSinceProgress = 0;
  readonly #calls = new TerminatingCalls();

  observe(event: AgentSessionEvent): void {
    if (event.type === "tool_execution_end") this.#calls.toolEnded(event);
    if (event.type === "turn_start") this.finished = false;
    if (event.type === "turn_end" && event.message.role === "assistant")
      this.#endTurn(event.message, event.toolResults);
    if (event.type === "agent_settled") {
      this.interruption = event.aborted ? "abort" : undefined;
      this.runsSinceProgress++;
    }
    // `ctx.compact()` aborts the run and starts once that has settled, so only the order tells it from a plain abort.
    if (event.type === "compaction_start" && event.reason === "manual" && this.interruption) {
      this.interruption = "compaction";
    }
  }

  #endTurn(reply: AssistantMessage, results: ToolResultMessage[]): void {
    const { terminates } = this.#calls.turnEnded(results);
    const answers = results.filter(({ isError, toolName }) => !isError && toolName !== SUBMIT_RESULT);
    const toolTexts = terminates ? answers.map(answerOf) : [];
    this.text = toolTexts.filter(Boolean).join("\n\n") || answerOf(reply) || this.text;
    this.end = terminates ? endByTools(results) : endOf(reply);
    if (reply.stopReason === "error" || reply.stopReason === "aborted") return;
    this.finished = terminates || results.length === 0;
    this.runsSinceProgress = 0;
  }
}

/** Remembers which tool results had `terminate: true`. Pi shows that flag when a tool ends, and not in its message. */
export class TerminatingCalls {
  readonly #ids = new Set<string>();

  toolEnded({ toolCallId, result }: { toolCallId: string; result: unknown }): void {
    if (field(result, "terminate") === true) this.#ids.add(toolCallId);
  }

  /** Call once at the end of each turn. Pi ends the run only if every result of the turn asked for that. */
  turnEnded(results: ToolResultMessage[]): { terminates: boolean } {
    const terminates = results.length > 0 && results.every(({ toolCallId }) => this.#ids.has(toolCallId));
    this.#ids.clear();
    return { terminates };
  }
}
