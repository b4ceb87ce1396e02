/** Running a task: the loop of runs, the checks between turns, steers, and the `Link` that the session calls. */
import { callAborted, messageOf, quote } from "../../model/errors.ts";
import { asNotice, ENTRY, type Letter } from "../../model/mail.ts";
import type { Status } from "../../model/status.ts";
import type { Progress, ToolUse } from "../../model/task.ts";
import { unlessAborted } from "../../shared/async.ts";
import type { Attached } from "../attached.ts";
import { tokensIn } from "../batches.ts";
import type { Tools } from "../ports.ts";
import type {
  Answer,
  Dialog,
  Link,
  ModelRequest,
  MountSpec,
  NoticeLevel,
  RequestEnd,
  RunInput,
  RunResult,
  Session,
  SteerResult,
  ToolCall,
  ToolResult,
  TurnEnd,
  Verdict,
} from "../session-port.ts";
import type { Enrolled, Execution, Mounted } from "./execution.ts";
import { endIfSpent, mayRequest, requestEnded } from "./gate.ts";

/** Runs the task, then whatever mail, steers and failed checks it causes, until no child and nothing unread is left. */
export async function runTask(
  execution: Execution,
  enrolled: Enrolled,
  { session, worktree }: Mounted,
): Promise<RunResult> {
  const { signal, limits, checks, caller, unread, task } = execution;
  const hasInput = (): boolean => isWakeDue(execution) || unread.waiting.length > 0;
  if (worktree) {
    // Setting a worktree up can take minutes, which is too long to find out that the model's quota is spent.
    if (execution.fallbackModels.length === 0 && endIfSpent(execution, session.facts.model)) signal.throwIfAborted();
    execution.enter("working");
    await worktree.prepare(execution.showProgress);
  }
  const news = task.continues ? await unlessAborted(task.continues.news, signal) : [];
  const first = [enrolled.prompt, ...(worktree?.news ?? []), ...news, ...giveWaiting(execution)];
  let input: RunInput = { task: [...first, ...limits.beforeTurn().map(asNotice)].join("\n\n") };
  let text = task.continues?.result ?? "";
  for (;;) {
    execution.enter("working");
    const run: RunResult = await session.run(input, signal);
    text = run.text || text;
    // Drop the text, or the input hook would consume it again in the next task.
    if (run.end === "consumed") unread.given = [];
    const isRefused = run.end === "failed" && limits.owesLastCall;
    if (run.end === "aborted" || (run.end === "failed" && !isRefused)) return { ...run, text };

    execution.enter("waiting");
    do {
      const hasNews = (): boolean => hasInput() || caller.ledger.hasMail || caller.owned.size === 0;
      await execution.services.changes.until(hasNews, { signal });
      await caller.gatherMail(signal);
      if (caller.ledger.hasMail && !hasInput() && !signal.aborted) await session.record(hold(execution));
    } while (!hasInput() && caller.owned.size > 0 && !signal.aborted);
    const faults = hasInput() || isRefused || signal.aborted ? [] : await check(execution, enrolled, run);
    const goesOn = (): boolean => hasInput() || isRefused || faults.length > 0;
    const notices = goesOn() ? [...faults, ...(await beforeTurn(execution))] : [];
    if (!goesOn() || signal.aborted)
      return checks.output ? { end: "answered", text: JSON.stringify(checks.output) } : { ...run, text };

    if (faults.length > 0) {
      checks.keep(run.text);
      void execution.checkpoint();
    }
    checks.output = undefined;
    checks.verified = undefined;
    const steers = giveWaiting(execution);
    input =
      steers.length > 0
        ? { task: [...steers, ...notices.map(asNotice)].join("\n\n") }
        : { letters: takeLetters(execution, notices) };
  }
}

function giveWaiting({ unread }: Execution): string[] {
  unread.given.push(...unread.waiting);
  return unread.waiting.splice(0);
}

/** Resolves to what the model is told, if the task is not done after all. */
async function check(execution: Execution, { target }: Enrolled, { end }: RunResult): Promise<string[]> {
  const { signal, checks, caller } = execution;
  if (end === "consumed") return [];
  const missing = checks.atEnd();
  if (missing.length > 0 || signal.aborted || !checks.wanted.verify || !(checks.output || end === "answered"))
    return missing;
  execution.isVerifying = true;
  execution.enter("working");
  try {
    return await checks.verify(
      { cwd: (caller.powers?.worktree ?? target).cwd, target, worktree: caller.powers?.worktree },
      signal,
      execution.showProgress,
    );
  } catch (error) {
    // A stop must not lose the answer that was being checked.
    if (signal.aborted) return [];
    throw error;
  } finally {
    execution.isVerifying = false;
  }
}

/** At a cost cap, first wait for the children's last calls, so that this agent's last call has their reports. */
async function beforeTurn({ limits, signal, caller, services }: Execution): Promise<string[]> {
  if (limits.budget.reached) await services.changes.until(() => caller.owned.size === 0, { signal });
  return signal.aborted ? [] : limits.beforeTurn();
}

const isWakeDue = ({ caller, room }: Execution): boolean => caller.isWakeDue(room);

/** Takes the reports that start no turn. No turn tells us the room that they leave, so it is estimated. */
function hold(execution: Execution): Letter[] {
  const { caller, room } = execution;
  execution.room = room && room - tokensIn(caller.ledger.waiting);
  return caller.takeLetters(room, "held");
}

function takeLetters({ caller, room }: Execution, notices: string[]): Letter[] {
  return [
    ...caller.takeLetters(room, "now"),
    ...notices.map((text) => ({ customType: ENTRY.reminder, content: asNotice(text), display: true, details: {} })),
  ];
}

async function endTurn(execution: Execution, { more, calledTool, room, submitted }: TurnEnd): Promise<Letter[]> {
  const { signal, limits, checks, caller } = execution;
  const { changes, lifetime, takeTurn } = execution.services;
  await takeTurn();
  if (execution.isOpen && submitted !== undefined) checks.submit(submitted);
  checks.wasJustSubmitted = submitted !== undefined && caller.owned.size === 0;
  if (execution.isOpen) limits.turnEnded(checks.hasFinalResult);
  // During a hand-over, pause here: between two turns, the abort loses no work.
  if (more && !lifetime.startsTurns) await changes.until(() => signal.aborted);
  if (!execution.isOpen) return [];
  execution.room = room;
  caller.batches.turnEnded(calledTool);
  const goesOn = more || isWakeDue(execution);
  const notices = goesOn ? await beforeTurn(execution) : [];
  if (caller.ledger.hasMail || caller.hasQueuedSteer) checks.output = undefined;
  if (goesOn || caller.owned.size > 0) void execution.checkpoint();
  changes.emit();
  return signal.aborted || !goesOn ? [] : takeLetters(execution, notices);
}

/** Stores the steer, and then queues it. Resolves to undefined if the task is in no state to be steered. */
export async function steer(execution: Execution, text: string, signal: AbortSignal): Promise<SteerResult | undefined> {
  const { unread, agent } = execution;
  if (!execution.enrolled || execution.signal.aborted) return undefined;
  let result: SteerResult | undefined;
  unread.offered.push(text);
  try {
    await unlessAborted(execution.checkpoint(), signal);
    const session = execution.isVerifying ? undefined : execution.mounted?.session;
    // An input hook can hold a steer for ever, and the caller must stay free to leave.
    if (session && agent.status === "working") result = await unlessAborted(session.steer(text), signal);
    const isAnswered = result && result.is !== "not-streaming";
    if (isAnswered || (session && !execution.hasAsked) || execution.signal.aborted) return result;
    unread.waiting.push(text);
    execution.services.changes.emit();
    return { is: "queued" };
  } catch (error) {
    throw signal.aborted ? callAborted() : error;
  } finally {
    unread.offered.splice(unread.offered.indexOf(text), 1);
    void execution.checkpoint();
  }
}

/** One session's calls back into the tree. Once it is closed, late callbacks change nothing. */
export class ExecutionLink implements Link {
  readonly #execution: Execution;
  readonly #tools: Tools;
  readonly #path: string[];
  readonly #attached: Attached;
  readonly #statusKeys = new Set<string>();
  #sessionId = "";
  #state: "starting" | "open" | "closed" = "starting";

  constructor(execution: Execution, tools: Tools) {
    this.#execution = execution;
    this.#tools = tools;
    this.#path = execution.agent.path;
    this.#attached = execution.services.attached;
  }

  /** Mounts the session. It is announced first, so the root's extensions know of it before the child's start. */
  async mount(spec: MountSpec): Promise<Session> {
    this.#sessionId = spec.history.sessionId;
    this.#attached.announce({ is: "session", isOpen: true, sessionId: this.#sessionId, path: this.#path });
    const session = await this.#attached.mount(spec, this, this.#execution.signal);
    this.#state = "open";
    return session;
  }

  endTurn(turn: TurnEnd): Promise<Letter[]> {
    return endTurn(this.#execution, turn).catch((error: unknown) => this.#fail(error, []));
  }

  mayRequest(request: ModelRequest, signal: AbortSignal): Promise<Verdict> {
    return mayRequest(this.#execution, request, signal).catch((error: unknown) => this.#fail(error, { is: "refused" }));
  }

  async requestEnded(end: RequestEnd): Promise<boolean> {
    return requestEnded(this.#execution, end);
  }

  async mayUseTools(): Promise<boolean> {
    return !this.#execution.limits.lastCallAt;
  }

  async faultIn(result: string): Promise<string | undefined> {
    return this.#execution.checks.faultIn(result);
  }

  async runningChildren(): Promise<string[]> {
    return this.#execution.caller.runningChildren;
  }

  async status(): Promise<Status | undefined> {
    return this.#execution.caller.statusForResults();
  }

  toolEnded(use: ToolUse): void {
    const execution = this.#execution;
    if (this.#state === "closed") return;
    execution.evidence.toolEnded(use);
    if (use.file) execution.noteChanged([use.file]);
    execution.trouble.toolEnded(use);
    execution.services.changes.emit();
  }

  call(call: ToolCall, signal: AbortSignal): Promise<ToolResult> {
    const { powers } = this.#execution.caller;
    if (powers && call.switchedOff) powers.switchedOff = call.switchedOff;
    return this.#tools.call(call, AbortSignal.any([signal, this.#execution.signal]));
  }

  async dialog(dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    const execution = this.#execution;
    const { notes, trouble, services } = execution;
    execution.openDialogs++;
    services.changes.emit();
    const answer = await this.#attached.dialog(this.#path, dialog, AbortSignal.any([signal, execution.signal]));
    execution.openDialogs--;
    trouble.signOfLife();
    services.changes.emit();
    if (answer.timedOut) notes.push(`The user did not answer ${quote(dialog.title)} in time, which counted as no.`);
    if (!this.#attached.config.isDetached) return answer;
    notes.push(`Nobody was there to answer ${quote(dialog.title)} in the detached Pi, which counted as no.`);
    return { ...answer, unattended: true };
  }

  notify(message: string, level: NoticeLevel): void {
    const isShown = this.#state === "starting" ? this.#attached.isNewAtStart(message) : this.#state === "open";
    if (isShown) this.#attached.notify(this.#path, message, level);
  }

  setStatus(key: string, text: string | undefined): void {
    if (this.#state === "closed") return;
    this.#statusKeys.add(key);
    this.#attached.announce({ is: "status", path: this.#path, key, text });
  }

  progress(change: Partial<Progress>): void {
    if (this.#state !== "closed") this.#execution.showProgress(change);
  }

  crashed(reason: string): void {
    this.#execution.cancel({ by: "crash", reason });
  }

  close(): void {
    if (this.#state === "closed") return;
    // A process that died may have been in mid-request.
    for (const id of this.#execution.requests.sent.keys()) requestEnded(this.#execution, { id, isServed: false });
    for (const key of this.#statusKeys) this.setStatus(key, undefined);
    this.#attached.announce({ is: "session", isOpen: false, sessionId: this.#sessionId, path: this.#path });
    this.#state = "closed";
  }

  /** Fails the task. If the error reached Pi, Pi would only log it and go on with no limit checked. */
  #fail<T>(error: unknown, answer: T): T {
    this.#execution.cancel({ by: "fault", reason: `Its work could not be checked: ${messageOf(error)}` });
    return answer;
  }
}
