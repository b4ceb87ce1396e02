/** Reads part of a session file, which can be many megabytes. Pi's SessionManager reads it all, and writes to it. */

import { type FileEntry, parseSessionEntries } from "@earendil-works/pi-coding-agent";
import type { Fs } from "../shared/fs.ts";
import { textOf } from "../shared/text.ts";

const MAX_REPLY = 4_000;

/** A negative `from` counts from the end. */
export function readPart(fs: Fs, file: string, from: number, length = Number.POSITIVE_INFINITY): Buffer {
  // Opening a pipe would never return.
  const stats = fs.statSync(file);
  if (!stats.isFile()) throw new Error("it is not a file");
  const start = from < 0 ? Math.max(stats.size + from, 0) : from;
  const bytes = Buffer.allocUnsafe(Math.max(Math.min(length, stats.size - start), 0));
  if (bytes.length === 0) return bytes;
  const handle = fs.openSync(file, "r");
  try {
    return bytes.subarray(0, fs.readSync(handle, bytes, 0, bytes.length, start));
  } finally {
    fs.closeSync(handle);
  }
}

/** Pi's parser skips a line that was cut, but not one such as `null`. */
export const entriesIn = (text: string): FileEntry[] => parseSessionEntries(text).filter((entry) => entry?.type);

/** Follows a session file as it grows. */
export class Tail {
  readonly #fs: Fs;
  readonly #file: string;
  #offset = 0;

  constructor(fs: Fs, file: string) {
    this.#fs = fs;
    this.#file = file;
  }

  /** The whole lines that were added since the last call. Only those that have the text `having` are parsed. */
  next(having = ""): FileEntry[] {
    const added = readPart(this.#fs, this.#file, this.#offset);
    const length = added.lastIndexOf("\n") + 1;
    this.#offset += length;
    const lines = added.toString("utf8", 0, length).split("\n");
    return entriesIn(lines.filter((line) => line.includes(having)).join("\n"));
  }
}

/** The start of an agent's last reply, for where no conversation can be shown. */
export function lastReply(fs: Fs, file: string): string | undefined {
  const replies = new Tail(fs, file)
    .next()
    .map((entry) =>
      entry.type === "message" && entry.message.role === "assistant" ? textOf(entry.message.content) : "",
    );
  return replies.findLast(Boolean)?.slice(0, MAX_REPLY);
}
