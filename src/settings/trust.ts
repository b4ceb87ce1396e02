import { unlessAborted } from "../shared/async.ts";
import type { Answer, Dialog } from "../tree/session-port.ts";

/** What Pi knows about trust. */
export interface TrustPolicy {
  /** Whether the folder has files of Pi's own that need trust. */
  hasPiResources(directory: string): boolean;
  /** From `--approve`, a saved decision or the default policy. Undefined means that the user must be asked. */
  decided(directory: string): boolean | undefined;
  remember(directory: string): void;
}

const NO = "Do not trust";
const SESSION = "Trust for this session";
const ALWAYS = "Trust and remember, for Pi too";

/**
 * The user's consent for folders, for one extension instance.
 * Pi trusts a folder that has no Pi resources. We don't count that as consent.
 */
export class Trust {
  readonly policy: TrustPolicy;
  readonly #ask: (dialog: Dialog) => Promise<Answer>;
  readonly #answers = new Map<string, boolean>();
  readonly #questions = new Map<string, Promise<boolean>>();

  constructor(policy: TrustPolicy, ask: (dialog: Dialog) => Promise<Answer>) {
    this.policy = policy;
    this.#ask = ask;
  }

  /** Takes over a verdict that Pi reached for the root. */
  adopt(directory: string, trusted: boolean): void {
    this.#answers.set(directory, trusted);
  }

  /** The answers that hold for this extension instance, whether or not Pi has saved them. */
  get answers(): [string, boolean][] {
    return [...this.#answers];
  }

  known(directory: string): boolean | undefined {
    return this.#answers.get(directory) ?? this.policy.decided(directory);
  }

  /** Asks if need be. Callers that ask at once share one question. */
  async obtain(directory: string, signal?: AbortSignal): Promise<boolean> {
    const known = this.known(directory);
    if (known !== undefined) return known;
    const question =
      this.#questions.get(directory) ?? this.#question(directory).finally(() => this.#questions.delete(directory));
    this.#questions.set(directory, question);
    return signal ? unlessAborted(question, signal) : question;
  }

  async #question(directory: string): Promise<boolean> {
    const title = `Trust this folder for subagents?\n${directory}\n\nIts roles, settings and extensions can run code as you.`;
    const { value } = await this.#ask({ kind: "select", title, options: [NO, SESSION, ALWAYS] });
    // Without an answer we do not trust the folder now, and ask again next time.
    if (value === undefined) return false;
    const trusted = value === SESSION || value === ALWAYS;
    this.#answers.set(directory, trusted);
    if (value === ALWAYS) this.policy.remember(directory);
    return trusted;
  }
}
