/** The checks at the end of a task: its output schema and its role's `verify`. A failure sends it back to work. */

import type { OutputSchema, Progress } from "../../model/task.ts";
import type { Attached } from "../attached.ts";
import type { Command, CompileSchema, RunCommand } from "../ports.ts";

export const SUBMIT_RESULT = "submit_result";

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
  /** The `verify` command that passed, unless the model has run since. */
  verified: string | undefined;
  /** The answers in words that were sent back, oldest first. */
  earlierAnswers: string[] | undefined;
  readonly #services: CheckPorts;
  readonly #end: (account: string) => void;
  readonly #sentBack = { result: 0, verify: 0 };
  #faultIn: ((value: unknown) => string | undefined) | undefined;

  constructor(services: CheckPorts, wanted: Requirements, end: (account: string) => void, earlierAnswers?: string[]) {
    this.earlierAnswers = earlierAnswers;
    this.#services = services;
    this.wanted = wanted;
    this.#end = end;
  }

  /** Rejects if the schema is bad. */
  async prepare(): Promise<void> {
    const { schema } = this.wanted;
    this.#faultIn = schema && (await this.#services.compileSchema(schema));
  }

  /** `submit`, `atEnd` and `verify` return what to tell the model: nothing if they pass, or if they end the task. */
  submit(value: unknown): string[] {
    if (!this.#faultIn) return [];
    const fault = this.#faultIn(value);
    this.output = !fault && typeof value === "object" && value !== null ? value : undefined;
    if (this.output) return [];
    const cause = `does not fit the schema: ${fault}`;
    return this.#sendBack("result", `Your result ${cause}. Call ${SUBMIT_RESULT} again.`, `Its last result ${cause}.`);
  }

  atEnd(): string[] {
    if (!this.#faultIn || this.output) return [];
    const reminder = `Your task ends only with a call to ${SUBMIT_RESULT}. Give your final result there now.`;
    return this.#sendBack("result", reminder, `It gave no result with ${SUBMIT_RESULT}.`);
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
    return this.#sendBack(
      "verify",
      `You are not done. Fix the cause, then answer again. The ${account}`,
      `Its ${account}`,
    );
  }

  /** Call with the answer that a check has sent back. A typed result replaces the one before it, so it is not kept. */
  keep(answer: string): void {
    if (answer && !this.output) this.earlierAnswers = [...new Set([...(this.earlierAnswers ?? []), answer])];
  }

  #sendBack(check: keyof typeof MAX_SENT_BACK, reminder: string, account: string): string[] {
    if (this.#sentBack[check]++ < MAX_SENT_BACK[check]) return [reminder];
    this.#end(account);
    return [];
  }
}
