/** Calls the user: by the terminal's notification and bell, and by their `notify_command`. */
import type { Backend } from "../machine/backend.ts";
import type { System } from "../machine/system.ts";
import { messageOf } from "../model/errors.ts";
import type { Settings } from "../model/settings.ts";
import { oneLine } from "../shared/text.ts";
import type { Alert } from "../tree/ports.ts";

const BELL = "\x07";
const MAX_SUMMARY = 400;

/** The sequences of Pi's own notify example. A semicolon would end a field of OSC 777. */
function notification(body: string, isKitty: boolean): string {
  if (isKitty) return `\x1b]99;i=1:d=0;Pi\x1b\\\x1b]99;i=1:p=body;${body}\x1b\\`;
  return `\x1b]777;notify;Pi;${body.replaceAll(";", ",")}${BELL}`;
}

export class Alerts {
  readonly #backend: Backend;
  readonly #terminal: System | undefined;
  readonly #tell: (fault: string) => void;
  #commands: Promise<unknown> = Promise.resolve();

  /** `terminal` is absent unless Pi shows its TUI. */
  constructor(backend: Backend, terminal: System | undefined, tell: (fault: string) => void) {
    this.#backend = backend;
    this.#terminal = terminal;
    this.#tell = tell;
  }

  /** Resolves once the commands so far have ended. Never rejects. */
  get sent(): Promise<unknown> {
    return this.#commands;
  }

  send({ event, summary: text }: Alert, session: string | undefined, { notify, notify_command }: Settings): void {
    const summary = oneLine(text, MAX_SUMMARY);
    if (notify) this.#terminal?.write(notification(summary, this.#terminal.isKitty) + BELL);
    if (!notify_command) return;
    const run = this.#backend
      .runNotifyCommand(notify_command, `${JSON.stringify({ event, session: session ?? null, summary })}\n`)
      .catch((error: unknown) => `failed: ${messageOf(error)}`)
      .then((fault) => fault && this.#tell(`Subagents: notify_command ${fault}.`));
    this.#commands = Promise.allSettled([this.#commands, run]);
  }
}
