import { buffer } from "node:stream/consumers";
import { type FileEntry, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { textOf } from "../shared/text.ts";

const MAX_REPLY = 4_000;

/** Reads a history as it grows. Pi's SessionManager would write to the file that it opens. */
export class HistoryReader {
  readonly #fs: Fs;
  readonly #file: string;
  #offset = 0;

  constructor(fs: Fs, file: string) {
    this.#fs = fs;
    this.#file = file;
  }

  /** The whole lines added since the last call, which must have ended. */
  async next(): Promise<FileEntry[]> {
    const added = await buffer(this.#fs.createReadStream(this.#file, { start: this.#offset, highWaterMark: 1 << 20 }));
    const length = added.lastIndexOf("\n") + 1;
    this.#offset += length;
    return parseSessionEntries(added.toString("utf8", 0, length));
  }
}

/** The start of it, for where no conversation can be shown. */
export async function lastReply(fs: Fs, file: string): Promise<string | undefined> {
  const replies = (await new HistoryReader(fs, file).next()).map((entry) =>
    entry?.type === "message" && entry.message.role === "assistant" ? textOf(entry.message.content) : "",
  );
  return replies.findLast(Boolean)?.slice(0, MAX_REPLY);
}
