import { quote } from "../model/errors.ts";
import type { Attached } from "./attached.ts";
import type { Caller } from "./caller.ts";
import type { Cancellation } from "./ending.ts";
import type { TaskLimits } from "./limits.ts";
import type { Observer } from "./observer.ts";
import type { Tools } from "./ports.ts";
import type {
  Answer,
  Dialog,
  Letter,
  Link,
  MountSpec,
  NoticeLevel,
  Session,
  ToolCall,
  ToolResult,
  TurnEnd,
} from "./session-port.ts";
import type { Progress, ToolUse } from "./types.ts";

/** An Execution, as its session reaches it. */
export interface LinkedTask {
  readonly signal: AbortSignal;
  readonly caller: Caller | undefined;
  readonly limits: Pick<TaskLimits, "isLastCall" | "budget">;
  readonly observer: Pick<Observer, "needingUser" | "showProgress" | "toolEnded">;
  readonly work: Pick<Link, "endTurn">;
  addNote(note: string): void;
  cancel(cancellation: Cancellation): void;
}

/** The way back from one session. Once it is closed, late callbacks change nothing. */
export class ExecutionLink implements Link {
  readonly #task: LinkedTask;
  readonly #path: string[];
  readonly #tools: Tools;
  readonly #attached: Attached;
  readonly #statusKeys = new Set<string>();
  #sessionId: string | undefined;
  #isStarting = true;
  #closed = false;

  constructor(task: LinkedTask, path: string[], tools: Tools, attached: Attached) {
    this.#task = task;
    this.#path = path;
    this.#tools = tools;
    this.#attached = attached;
  }

  /** Opens the session at this link's other end. Other extensions hear of it before any of its own can start. */
  async mount(spec: MountSpec): Promise<Session> {
    this.#sessionId = spec.history.sessionId;
    this.#announceSession(true);
    const session = await this.#attached.mount(spec, this, this.#task.signal);
    this.#isStarting = false;
    return session;
  }

  endTurn(turn: TurnEnd): Promise<Letter[]> {
    return this.#task.work.endTurn(turn);
  }

  async runningChildren(): Promise<string[]> {
    return this.#task.caller?.runningChildren ?? [];
  }

  async mayUseTools(): Promise<boolean> {
    return !this.#task.limits.isLastCall;
  }

  toolEnded(use: ToolUse): void {
    if (!this.#closed) this.#task.observer.toolEnded(use);
  }

  call(call: ToolCall, signal: AbortSignal): Promise<ToolResult> {
    return this.#tools.call(call, AbortSignal.any([signal, this.#task.signal]));
  }

  async dialog(dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    const cancelled = AbortSignal.any([signal, this.#task.signal]);
    const answer = await this.#task.observer.needingUser(() => this.#attached.dialog(this.#path, dialog, cancelled));
    if (answer.timedOut)
      this.#task.addNote(`The user did not answer ${quote(dialog.title)} in time, which counted as no.`);
    if (!this.#attached.config.isDetached) return answer;
    this.#task.addNote(`Nobody was there to answer ${quote(dialog.title)} in the detached Pi, which counted as no.`);
    return { ...answer, unattended: true };
  }

  notify(message: string, level: NoticeLevel): void {
    if (this.#closed || (this.#isStarting && !this.#attached.isNewAtStart(message))) return;
    this.#attached.announce({ is: "notice", path: this.#path, message, level });
  }

  setStatus(key: string, text: string | undefined): void {
    if (this.#closed) return;
    this.#statusKeys.add(key);
    this.#attached.announce({ is: "status", path: this.#path, key, text });
  }

  progress(change: Partial<Progress>): void {
    if (!this.#closed) this.#task.observer.showProgress(change);
  }

  crashed(account: string): void {
    this.#task.cancel({ by: "crash", account });
  }

  close(): void {
    for (const key of this.#statusKeys) this.setStatus(key, undefined);
    this.#announceSession(false);
    this.#closed = true;
  }

  #announceSession(isOpen: boolean): void {
    const sessionId = this.#sessionId;
    if (sessionId && !this.#closed) this.#attached.announce({ is: "session", isOpen, sessionId, path: this.#path });
  }
}
