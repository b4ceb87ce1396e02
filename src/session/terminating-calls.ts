import type { ToolResultMessage } from "@earendil-works/pi-ai";
import { field } from "../shared/text.ts";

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
