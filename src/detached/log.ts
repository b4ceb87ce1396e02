import type { Fs } from "../shared/fs.ts";
import { oneLine, pathLabel } from "../shared/text.ts";

const MAX_BYTES = 256 * 1024;
const MAX_LINE = 1_000;

/** What a detached Pi did, one line for each event. Each detach of a session starts the file anew. */
export class Log {
  readonly #fs: Fs;
  readonly #file: string;
  #bytes = 0;

  constructor(fs: Fs, file: string) {
    this.#fs = fs;
    this.#file = file;
  }

  add(path: string[], text: string): void {
    if (this.#bytes >= MAX_BYTES) return;
    const flag = this.#bytes === 0 ? "w" : "a";
    const line = `${new Date().toISOString()} ${path.length > 0 ? `[${pathLabel(path)}] ` : ""}${oneLine(text, MAX_LINE)}\n`;
    this.#bytes += Buffer.byteLength(line);
    try {
      this.#fs.writeFileSync(this.#file, this.#bytes < MAX_BYTES ? line : "The log is full.\n", { mode: 0o600, flag });
    } catch {
      // The work matters more than its log.
    }
  }
}
