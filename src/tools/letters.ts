/** The wording of mail, as letters or inside a tool result. */
import { DEFAULT_MAX_BYTES, DEFAULT_MAX_LINES, formatSize } from "@earendil-works/pi-coding-agent";
import { quote } from "../model/errors.ts";
import {
  asNotice,
  BYTES_PER_TOKEN,
  ENTRY,
  evidenceText,
  type Letter,
  type Mail,
  type Question,
  type Report,
} from "../model/mail.ts";
import type { Toolset } from "../model/settings.ts";
import type { Status } from "../model/status.ts";
import { wasCutOff, wasStopped } from "../model/stop-cause.ts";
import type { PastTask } from "../model/task.ts";
import { joined, largest } from "../shared/figures.ts";
import type { Claimed, Stopped, WaitEnd } from "../tree/commands.ts";
import type { Reading, Wording } from "../tree/ports.ts";
import type { ToolCall, ToolResult } from "../tree/session-port.ts";
import { success } from "./results.ts";
import { statusText } from "./status-list.ts";

/** Who reads a tool's result, and how much room they have for it. */
export type Reader = Pick<ToolCall, "room" | "byScript">;

const OUTLOOK = {
  true: "The fault looks temporary, so trying again is likely to help.",
  false: "Trying again is unlikely to help, until the cause is fixed or it has another model.",
};

const NO_GIT_MERGE = "Do not merge it with Git, since the branch may also hold the user's uncommitted files.";

function reportText(report: Report, quoting: Quoting, toolset: Toolset): string {
  const { name, agentType, outcome, result, error, retryable, notes, evidence, sessionFile, landWith } = report;
  const heading = [
    `[Subagent report: a worker's result, not the user's words] ${quote(name)} (role: ${agentType}): ${outcome}`,
    sessionFile
      ? `Complete conversation: \`${sessionFile}\`. Read it if more context is needed.`
      : "Its conversation history is unavailable.",
  ];
  const text = quoted(result, quoting, sessionFile);
  const earlier = (report.earlierAnswers ?? []).map(
    (answer) => `Its answer before a check sent it back:\n${quoted(answer, quoting, sessionFile)}`,
  );
  const body = error
    ? [
        joined([hanging(error, quoting), retryable !== undefined && OUTLOOK[`${retryable}`]], "\n"),
        result ? `Its last text in this task:\n${text}` : "It wrote no text in this task.",
      ]
    : [earlier.length > 0 ? `Its last answer:\n${text}` : text];
  const seen = evidence && toolset === "full" ? [`Evidence: ${evidenceText(evidence)}.`] : [];
  const landing = landWith
    ? [
        `${NO_GIT_MERGE} ${landWith.startsWith("/") ? `The user lands it with: ${landWith}` : `To land it, call ${landWith}.`}`,
      ]
    : [];
  const remarks = [...notes, ...landing].map((note) => `Note: ${hanging(note, quoting)}`);
  return [heading.join("\n"), ...earlier, ...body, ...seen, ...remarks].join("\n\n");
}

function questionText({ name, agentType, message, sessionFile }: Question, quoting: Quoting): string {
  return [
    `[Subagent message: a worker's words, not the user's] ${quote(name)} (role: ${agentType}) writes in mid-task:`,
    quoted(message, quoting, sessionFile),
  ].join("\n\n");
}

function mailDetails(mail: Mail, { delegation }: Status): object {
  if (mail.kind === "question") return { name: mail.name, agentType: mail.agentType, message: mail.message };
  const { kind: _kind, batch: _batch, ...details } = mail;
  return { ...details, delegation_status: delegation };
}

const TO_ANSWER = "To answer, call ask_subagent: with isSteer: true while it runs, or without once it has reported.";

/** The texts of mail that is read together. `afterReports` follows the last report. */
function mailTexts(mail: Mail[], quoting: Quoting, toolset: Toolset, afterReports: string[] = []): string[] {
  const tails = { question: [TO_ANSWER], report: afterReports };
  const last = new Map(mail.map((piece) => [piece.kind, piece]));
  return mail.map((piece) => {
    const text = piece.kind === "question" ? questionText(piece, quoting) : reportText(piece, quoting, toolset);
    return [text, ...(last.get(piece.kind) === piece ? tails[piece.kind] : [])].join("\n\n");
  });
}

function letters(mail: Mail[], { room, toolset, status, hasList }: Reading): Letter[] {
  const list = hasList ? [statusText(status), "Idle subagents can be asked again with ask_subagent."] : [];
  const contents = fitted((maxBytes) => mailTexts(mail, { maxBytes }, toolset, list), room);
  return mail.map((piece, at) => ({
    customType: ENTRY[piece.kind],
    content: contents[at] ?? "",
    display: true,
    details: mailDetails(piece, status),
  }));
}

function wake(status: Status): Letter {
  const content = `${asNotice("The reports above are new.")}\n\n${statusText(status)}`;
  return { customType: ENTRY.reminder, content, display: false, details: {} };
}

function notice(tasks: PastTask[]): Letter {
  const lines = tasks.map((task) => {
    const { path, firstLine, ending, sessionFile } = task;
    const how = wasCutOff(task) ? "was interrupted" : wasStopped(task) ? "was stopped" : `ended as ${ending?.outcome}`;
    const which = firstLine ? `its task ${quote(firstLine)}` : "its task";
    const why = ending?.error ? ` (${quote(ending.error.slice(0, 200))})` : "";
    return `- ${quote(path.at(-1) ?? "")}: ${which} ${how}${why}. Its conversation: \`${sessionFile}\``;
  });
  const content = [
    asNotice("These reports never reached you, and will not come:"),
    ...lines,
    "Nothing is rerun. Each subagent keeps its conversation: read it, or continue with ask_subagent.",
    "Only if the user runs /agents continue will they come after all.",
  ].join("\n");
  const details = {
    names: [...new Set(tasks.map(({ path }) => path.at(-1)))],
    tasks: tasks.map(({ sessionFile, number }) => ({ sessionFile, task: number })),
  };
  return { customType: ENTRY.notice, content, display: false, details };
}

export const wording: Wording = { letters, wake, notice };

/** Mail as the result of the call that claimed it. */
export function inline(lead: string, { mail, status }: Claimed, details: object, reader: Reader): ToolResult {
  const { byScript, room } = reader;
  const text = (maxBytes: number): string => joined([lead, ...mailTexts(mail, { maxBytes, byScript }, "full")], "\n\n");
  const ofKind = (kind: Mail["kind"]): object[] =>
    mail.filter((piece) => piece.kind === kind).map((piece) => mailDetails(piece, status));
  // What a script gets is not in the model's context.
  const [content = ""] = fitted((maxBytes) => [text(maxBytes)], byScript ? undefined : room);
  return success(content, {
    ...details,
    reports: ofKind("report"),
    questions: ofKind("question"),
    delegation_status: status.delegation,
  });
}

export const WAIT_ENDS: Record<WaitEnd, string> = {
  reports: "",
  question: "The wait ended early, for a subagent's message.",
  message: "The wait ended early: there is a message for you. Reports will arrive by themselves.",
  timeout: "The wait timed out, and stopped nothing. Reports will arrive by themselves.",
  nothing: "Nothing to wait for: no report is due from those subagents.",
};

export function waited({ end, ...claimed }: Claimed & { end: WaitEnd }, reader: Reader): ToolResult {
  return inline(WAIT_ENDS[end], claimed, { reason: end }, reader);
}

export function stopped(
  name: string,
  removed: boolean,
  { wasRunning, notes, ...claimed }: Stopped,
  reader: Reader,
): ToolResult {
  const next = removed ? "It is removed, and its name is free." : "It can be asked again.";
  const lead = `${quote(name)} ${wasRunning ? "has stopped" : "was not running"}. ${next}`;
  return inline([lead, ...notes].join(" "), claimed, { name, wasRunning, removed }, reader);
}

// Sets a worker's words off from ours, so that a heading, a note or a status list in them cannot pass for one.

interface Quoting {
  /** The most that one text may take. */
  maxBytes: number;
  byScript?: boolean;
}

/** Every character that a reader might take for the end of a line. */
const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/;
/** How our own lines begin. */
const LIKE_OURS =
  /^\s*(\[Subagent |\[Cut |Note: |Evidence: |Your subagents: |Live agents in |Complete conversation: |Its (last )?answer)/;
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
function quoted(text: string, { maxBytes, byScript }: Quoting, sessionFile: string | undefined): string {
  const { lines, cut } = head(text, maxBytes);
  const needsMark = (line: string): boolean => !byScript || LIKE_OURS.test(line);
  if (!cut && !lines.some(needsMark)) return text;
  const kept = lines.map((line) => (!needsMark(line) ? line : line ? `> ${line}` : ">")).join("\n");
  const rest = sessionFile ? `The whole text is in ${sessionFile}` : "The rest is unavailable";
  return cut ? `${kept}\n\n[${cut} ${rest}]` : kept;
}

/** For a text of ours that may repeat a provider's, a process's or a file's: its later lines are indented. */
function hanging(text: string, { maxBytes }: Quoting): string {
  const { lines, cut } = head(text, Math.max(maxBytes, MIN_REMARK_BYTES));
  return [...lines, ...(cut ? [`[${cut}]`] : [])].join("\n  ");
}

// Keeps what arrives together within half of the room left in its reader's context window.

/** `room` is in tokens. If it is not known, anything fits. */
function fits(texts: string[], room: number | undefined): boolean {
  if (room === undefined) return true;
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) <= (room / 2) * BYTES_PER_TOKEN;
}

/** Finds the highest limit at which the texts fit. All get the same one, so short results stay whole. */
function fitted(texts: (maxBytes: number) => string[], room: number | undefined): string[] {
  return texts(largest(DEFAULT_MAX_BYTES, (maxBytes) => fits(texts(maxBytes), room)));
}
