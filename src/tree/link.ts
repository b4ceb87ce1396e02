import type { Attached } from "./attached.ts";
import { quote } from "./errors.ts";
import type { Answer, Dialog, Letter, Link, NoticeLevel, ToolCall, ToolResult, Tools, TurnEnd } from "./ports.ts";
import type { Progress } from "./types.ts";

/** An Execution, as its session reaches it. */
export interface LinkedTask {
  readonly signal: AbortSignal;
  endTurn(turn: TurnEnd): Promise<Letter[]>;
  runningChildren(): string[];
  /** Shows the agent as needing the user until the question is answered. */
  needingUser<T>(question: () => Promise<T>): Promise<T>;
  addNote(note: string): void;
  showProgress(change: Partial<Progress>): void;
  crashed(account: string): void;
}

/** The way back from one session. Once it is closed, late callbacks change nothing. */
export class ExecutionLink implements Link {
  readonly #task: LinkedTask;
  readonly #path: string[];
  readonly #tools: Tools;
  readonly #attached: Attached;
  readonly #statusKeys = new Set<string>();
  #closed = false;

  constructor(task: LinkedTask, path: string[], tools: Tools, attached: Attached) {
    this.#task = task;
    this.#path = path;
    this.#tools = tools;
    this.#attached = attached;
  }

  endTurn(turn: TurnEnd): Promise<Letter[]> {
    return this.#task.endTurn(turn);
  }

  async runningChildren(): Promise<string[]> {
    return this.#task.runningChildren();
  }

  call(call: ToolCall, signal: AbortSignal): Promise<ToolResult> {
    return this.#tools.call(call, AbortSignal.any([signal, this.#task.signal]));
  }

  async dialog(dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    const cancelled = AbortSignal.any([signal, this.#task.signal]);
    const answer = await this.#task.needingUser(() => this.#attached.dialog(this.#path, dialog, cancelled));
    if (answer.timedOut)
      this.#task.addNote(`The user did not answer ${quote(dialog.title)} in time, which counted as no.`);
    return answer;
  }

  notify(message: string, level: NoticeLevel): void {
    if (!this.#closed) this.#attached.announce({ is: "notice", path: this.#path, message, level });
  }

  setStatus(key: string, text: string | undefined): void {
    if (this.#closed) return;
    this.#statusKeys.add(key);
    this.#attached.announce({ is: "status", path: this.#path, key, text });
  }

  progress(change: Partial<Progress>): void {
    this.#task.showProgress(change);
  }

  crashed(account: string): void {
    this.#task.crashed(account);
  }

  close(): void {
    for (const key of this.#statusKeys) this.setStatus(key, undefined);
    this.#closed = true;
  }
}
