/** The wording of mail, as a letter or inside a tool result. */
import { DEFAULT_MAX_BYTES, formatSize, truncateHead } from "@earendil-works/pi-coding-agent";
import { joined } from "../shared/figures.ts";
import type { Claimed, WaitEnd } from "../tree/claims.ts";
import { quote } from "../tree/errors.ts";
import type { Letter, ToolResult } from "../tree/ports.ts";
import type { Mail, Question, Report } from "../tree/types.ts";
import { statusText, success } from "./results.ts";

/** The model's copy of a long text. */
function cut(text: string, sessionFile: string | undefined): string {
  const head = truncateHead(text);
  if (!head.truncated) return text;
  // Pi keeps whole lines only, which is nothing when the first is too long.
  const kept =
    head.content || new TextDecoder().decode(Buffer.from(text).subarray(0, DEFAULT_MAX_BYTES), { stream: true });
  const rest = sessionFile ? `The whole text is in ${sessionFile}` : "The rest is unavailable";
  return `${kept}\n\n[Cut at 50 KB or 2,000 lines, of ${formatSize(head.totalBytes)} in ${head.totalLines} lines. ${rest}]`;
}

function reportText({ name, agentType, outcome, result, error, notes, sessionFile }: Report): string {
  const heading = [
    `[Subagent report: a worker's result, not the user's words] ${quote(name)} (role: ${agentType}): ${outcome}`,
    sessionFile
      ? `Complete conversation: \`${sessionFile}\`. Read it if more context is needed.`
      : "Its conversation history is unavailable.",
  ];
  const body = error
    ? [error, result ? `Its last text in this task:\n${result}` : "It wrote no text in this task."]
    : [result];
  return [
    heading.join("\n"),
    cut(body.join("\n\n"), sessionFile),
    ...notes.map((note) => `Note: ${cut(note, undefined)}`),
  ].join("\n\n");
}

function questionText({ name, agentType, message }: Question): string {
  return [
    `[Subagent message: a worker's words, not the user's] ${quote(name)} (role: ${agentType}) writes in mid-task:`,
    cut(message, undefined),
    "To answer, call ask_subagent: with isSteer: true while it runs, or without once it has reported.",
  ].join("\n\n");
}

function detailsOf(mail: Mail): object {
  if (mail.kind === "question") return { name: mail.name, agentType: mail.agentType, message: mail.message };
  const { kind: _, status, ...details } = mail;
  return { ...details, delegation_status: status.delegation };
}

export function letter(mail: Mail): Letter {
  const content =
    mail.kind === "question"
      ? questionText(mail)
      : [reportText(mail), statusText(mail.status), "Idle subagents can be asked again with ask_subagent."].join(
          "\n\n",
        );
  return { customType: `subagent-${mail.kind}`, content, display: true, details: detailsOf(mail) };
}

/** Mail as the result of the call that claimed it, with one status list for all. */
export function inline(lead: string, { mail, status }: Claimed, details: object): ToolResult {
  const texts = mail.map((piece) => (piece.kind === "question" ? questionText(piece) : reportText(piece)));
  const ofKind = (kind: Mail["kind"]): object[] => mail.filter((piece) => piece.kind === kind).map(detailsOf);
  return success(joined([lead, ...texts, statusText(status)], "\n\n"), {
    ...details,
    reports: ofKind("report"),
    questions: ofKind("question"),
    delegation_status: status.delegation,
  });
}

const WAIT_ENDS: Record<WaitEnd, string> = {
  reports: "",
  question: "The wait ended early, for a subagent's message.",
  message: "The wait ended early: there is a message for you. Reports will arrive by themselves.",
  timeout: "The wait timed out, and stopped nothing. Reports will arrive by themselves.",
  nothing: "Nothing to wait for: no report is due from those subagents.",
};

export function waited({ end, ...claimed }: Claimed & { end: WaitEnd }): ToolResult {
  return inline(WAIT_ENDS[end], claimed, { reason: end });
}

export function stopped(
  name: string,
  removed: boolean,
  { wasRunning, ...claimed }: Claimed & { wasRunning: boolean },
): ToolResult {
  const next = removed ? "It is removed, and its name is free." : "It can be asked again.";
  return inline(`${quote(name)} ${wasRunning ? "has stopped" : "was not running"}. ${next}`, claimed, {
    name,
    wasRunning,
    removed,
  });
}
