import type { Caller } from "./caller.ts";
import { quote } from "./errors.ts";
import type { Execution } from "./execution.ts";
import type { Answer, Dialog, Letter, Link, NoticeLevel, ToolCall, ToolResult, TurnEnd } from "./ports.ts";
import type { Progress } from "./types.ts";

/** An Execution's end of the way back from its session. Once closed, late callbacks change nothing. */
export class ExecutionLink implements Link {
  readonly #execution: Execution;
  readonly #caller: Caller;
  readonly #statusKeys = new Set<string>();
  #closed = false;

  constructor(execution: Execution, caller: Caller) {
    this.#execution = execution;
    this.#caller = caller;
  }

  async endTurn({ more }: TurnEnd): Promise<Letter[]> {
    await this.#caller.scope.takeTurn();
    return this.#execution.endTurn(more || this.#caller.hasMail) ? this.takeLetters() : [];
  }

  async runningChildren(): Promise<string[]> {
    return [...this.#caller.owned].map(({ agent }) => agent.name);
  }

  takeLetters(): Letter[] {
    return this.#caller.mailbox.take().map(this.#caller.scope.ports.toolbox.letter);
  }

  call(call: ToolCall, signal: AbortSignal): Promise<ToolResult> {
    return this.#caller.scope.ports.toolbox.call(this.#caller, call, AbortSignal.any([signal, this.#execution.signal]));
  }

  async dialog(dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    const execution = this.#execution;
    const answer = await execution.needingUser(() =>
      this.#caller.scope.ports.person.dialog(execution.agent.path, dialog, AbortSignal.any([signal, execution.signal])),
    );
    if (answer.timedOut)
      execution.notes.push(`The user did not answer ${quote(dialog.title)} in time, which counted as no.`);
    return answer;
  }

  notify(message: string, level: NoticeLevel): void {
    if (!this.#closed) this.#caller.scope.ports.person.notify(this.#execution.agent.path, message, level);
  }

  setStatus(key: string, text: string | undefined): void {
    if (this.#closed) return;
    this.#statusKeys.add(key);
    this.#caller.scope.ports.person.setStatus(this.#execution.agent.path, key, text);
  }

  progress(change: Partial<Progress>): void {
    if (this.#closed) return;
    Object.assign(this.#execution.progress, change);
    this.#caller.scope.changes.emit();
  }

  crashed(account: string): void {
    this.#execution.cancel({ by: "crash", account });
  }

  close(): void {
    for (const key of this.#statusKeys) this.setStatus(key, undefined);
    this.#closed = true;
  }
}
