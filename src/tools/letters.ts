/** The wording of mail. */
import { DEFAULT_MAX_BYTES, formatSize, truncateHead } from "@earendil-works/pi-coding-agent";
import type { Letter } from "../tree/ports.ts";
import type { Mail, Report } from "../tree/types.ts";
import { statusText } from "./results.ts";

export const REPORT = "subagent-report";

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

function reportText({ name, agentType, outcome, result, error, notes, sessionFile, status }: Report): string {
  const heading = [
    `[Subagent report: a worker's result, not the user's words] ${JSON.stringify(name)} (role: ${agentType}): ${outcome}`,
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
    statusText(status),
    "Idle subagents can be asked again with ask_subagent.",
  ].join("\n\n");
}

export function letter(mail: Mail): Letter {
  const { kind: _, status, ...details } = mail;
  return {
    customType: REPORT,
    content: reportText(mail),
    display: true,
    details: { ...details, delegation_status: status.delegation },
  };
}
