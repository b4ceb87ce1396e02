/** The checks at the end of a task: its output schema and its role's `verify`. A failure sends it back to work. */

import { SUBMIT_RESULT } from "../../model/role.ts";
import type { OutputSchema, Progress } from "../../model/task.ts";
import type { Attached } from "../attached.ts";
import type { Command, CompileSchema, Judged, RunCommand } from "../ports.ts";

const MISFIT = "does not fit the schema";

const MAX_SENT_BACK = { result: 3, verify: 2 };

interface Requirements {
  schema?: OutputSchema;
  verify?: string;
}

export interface CheckPorts {
  attached: Attached;
  runCommand: RunCommand;
  compileSchema: CompileSchema;
}

export class Checks {
  readonly wanted: Requirements;
  /** The last valid result, unless the model has been told something since. */
  output: object | undefined;
  /** Whether the latest turn submitted a result, with no child still at work. */
  wasJustSubmitted = false;
  /** The `verify` command that passed, unless the model has run since. */
  verified: string | undefined;
  readonly #services: CheckPorts;
  readonly #end: (account: string) => void;
  readonly #sentBack = { result: 0, verify: 0 };
  /** The answers in words that were sent back, oldest first. */
  readonly #answers: Set<string>;
  #judge: ((value: unknown) => Judged) | undefined;
  /** The last result that was submitted, as JSON. */
  #tried: { result: string; judged: Judged } | undefined;

  constructor(services: CheckPorts, wanted: Requirements, end: (account: string) => void, earlierAnswers?: string[]) {
    this.#answers = new Set(earlierAnswers);
    this.#services = services;
    this.wanted = wanted;
    this.#end = end;
  }

  get hasFinalResult(): boolean {
    return this.wasJustSubmitted && this.output !== undefined;
  }

  /** With the last result that was tried, for the report of a task that ends without one. */
  get earlierAnswers(): string[] | undefined {
    const { result, judged = {} } = this.#tried ?? {};
    const answers = [
      ...this.#answers,
      ...(result ? ["output" in judged ? JSON.stringify(judged.output) : result] : []),
    ];
    return answers.length > 0 ? answers : undefined;
  }

  /** Rejects if the schema is bad. */
  async prepare(): Promise<void> {
    const { schema } = this.wanted;
    this.#judge = schema && (await this.#services.compileSchema(schema));
  }

  /** What the tool answers, unless the result fits. */
  faultIn(result: string): string | undefined {
    const judged = this.#judged(result);
    return "fault" in judged ? `Your result ${MISFIT}: ${judged.fault}. Call ${SUBMIT_RESULT} again.` : undefined;
  }

  /** Takes the result of a turn. The tool has told the model of any fault, and here that is counted. */
  submit(result: string): void {
    if (!this.#judge) return;
    const judged = this.#judged(result);
    this.output = "output" in judged ? judged.output : undefined;
    if ("fault" in judged) this.#maySendBack("result", `Its last result ${MISFIT}: ${judged.fault}.`);
  }

  /** `atEnd` and `verify` return what to tell the model: nothing if they pass, or if they end the task. */
  atEnd(): string[] {
    if (!this.#judge || this.output) return [];
    const reminder = `Your task ends only with a call to ${SUBMIT_RESULT}. Give your final result there now.`;
    return this.#maySendBack("result", `It gave no ${this.#tried ? "valid " : ""}result with ${SUBMIT_RESULT}.`)
      ? [reminder]
      : [];
  }

  async verify(
    where: Pick<Command, "cwd" | "target" | "worktree">,
    signal: AbortSignal,
    show: (change: Partial<Progress>) => void,
  ): Promise<string[]> {
    const { verify: command } = this.wanted;
    const { runCommand, attached } = this.#services;
    if (!command) return [];
    show({ activity: `verify ${command}` });
    const timeoutMs = attached.config.settings.verify_timeout_ms;
    const failure = await runCommand({
      command,
      ...where,
      timeoutMs,
      timeoutKey: "verify_timeout_ms",
      signal,
      show: (output) => show({ userCommand: { command, output } }),
    });
    show({ activity: "", userCommand: undefined });
    if (!failure) {
      this.verified = command;
      return [];
    }
    const account = `check \`${command}\` ${failure.cause}${failure.output ? `:\n${failure.output}` : "."}`;
    const reminder = `You are not done. Fix the cause, then answer again. The ${account}`;
    return this.#maySendBack("verify", `Its ${account}`) ? [reminder] : [];
  }

  /** Call with the answer that a check has sent back. A typed result replaces the one before it, so it is not kept. */
  keep(answer: string): void {
    if (answer && !this.output) this.#answers.add(answer);
  }

  /** A check can take a second, so the tool and the turn's end share one. */
  #judged(result: string): Judged {
    if (!result || !this.#judge) return { fault: "it is no whole JSON object" };
    if (this.#tried?.result !== result) this.#tried = { result, judged: this.#judge(JSON.parse(result)) };
    return this.#tried.judged;
  }

  /** Ends the task with `account` if it has been sent back too often. */
  #maySendBack(check: keyof typeof MAX_SENT_BACK, account: string): boolean {
    if (this.#sentBack[check]++ < MAX_SENT_BACK[check]) return true;
    this.#end(account);
    return false;
  }
}
