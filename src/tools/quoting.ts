/** Sets a worker's words off from ours, so that a heading, a note or a status list in them cannot pass for one. */
import { DEFAULT_MAX_BYTES, DEFAULT_MAX_LINES, formatSize } from "@earendil-works/pi-coding-agent";

export interface Quoting {
  /** The most that one text may take. */
  maxBytes: number;
  byScript?: boolean;
}

/** Every character that a reader might take for the end of a line. */
const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/;
/** How our own lines begin. */
const LIKE_OURS = /^\s*(\[Subagent |\[Cut |Note: |Evidence: |Your subagents: |Live agents in |Complete conversation: )/;
/** An error or a note keeps this much however little room there is, since it may hold a command or a path. */
const MIN_REMARK_BYTES = 500;

/** The start of a text, and if that is not all of it, what to say about the cut. */
function head(text: string, maxBytes: number): { lines: string[]; cut?: string } {
  const start = Buffer.from(text.slice(0, maxBytes)).subarray(0, maxBytes);
  // As a stream, the decoder leaves out a character that the cut has split.
  const lines = new TextDecoder("utf-8", { ignoreBOM: true }).decode(start, { stream: true }).split(LINE_BREAK);
  const size = Buffer.byteLength(text);
  if (size <= maxBytes && lines.length <= DEFAULT_MAX_LINES) return { lines };
  const reason = maxBytes < DEFAULT_MAX_BYTES ? "to fit your context window" : "at 50 KB or 2,000 lines";
  return { lines: lines.slice(0, DEFAULT_MAX_LINES), cut: `Cut ${reason}, of ${formatSize(size)}.` };
}

/** Each line begins with `>`. A script parses the text, so there only a line that looks like ours does. */
export function quoted(text: string, { maxBytes, byScript }: Quoting, sessionFile: string | undefined): string {
  const { lines, cut } = head(text, maxBytes);
  const needsMark = (line: string): boolean => !byScript || LIKE_OURS.test(line);
  if (!cut && !lines.some(needsMark)) return text;
  const kept = lines.map((line) => (!needsMark(line) ? line : line ? `> ${line}` : ">")).join("\n");
  const rest = sessionFile ? `The whole text is in ${sessionFile}` : "The rest is unavailable";
  return cut ? `${kept}\n\n[${cut} ${rest}]` : kept;
}

/** For a text of ours that may repeat a provider's, a process's or a file's: its later lines are indented. */
export function hanging(text: string, { maxBytes }: Quoting): string {
  const { lines, cut } = head(text, Math.max(maxBytes, MIN_REMARK_BYTES));
  return [...lines, ...(cut ? [`[${cut}]`] : [])].join("\n  ");
}
