/** What a child sends its parent, and the entries that we put into conversations. */
import { counted, firstOf, joined } from "../shared/figures.ts";
import { oneLine } from "../shared/text.ts";
import type { Ending, Evidence, Findings, Usage } from "./task.ts";

export interface Report extends Ending, Findings {
  kind: "report";
  name: string;
  agentType: string;
  /** Which of that agent's tasks this was. */
  task: number;
  cwd: string;
  /** The last assistant text of the task. */
  result: string;
  /** Absent when the history is no longer there. */
  sessionFile?: string;
  /** The branch that holds its unmerged work. */
  branch?: string;
  /** The one way in which its reader can have that work merged: a tool, or the user's command. */
  landWith?: string;
  usage: Usage;
  /** Set if it is not the root's. */
  model?: string;
  /** Which of its parent's batches the task belongs to. */
  batch?: string;
}

/** A child's message in mid-task. */
export interface Question {
  kind: "question";
  name: string;
  agentType: string;
  message: string;
  sessionFile?: string;
}

export type Mail = Report | Question;

/** Mail or a notice, as a custom message in a conversation. */
export interface Letter {
  customType: string;
  content: string;
  display: boolean;
  details: object;
}

/** Which reports and notices a parent's conversation holds, by `taskKey`. Early format 1 notices go by agent name. */
export interface Receipts {
  /** On its current branch: the report, or a notice that the report is missing. */
  current: Map<string, "report" | "notice">;
  /** On any branch. */
  ever: Set<string>;
  /** The ids of the current branch's entries. */
  inView: Set<string>;
}

/** The types of our entries in a conversation or a history. Stored sessions have them, so they never change. */
export const ENTRY = {
  report: "subagent-report",
  question: "subagent-question",
  /** The notice of reports that never arrived. */
  notice: "subagent-interrupted",
  /** Reports that a call returned to a script, whose result Pi does not keep. */
  returned: "subagent-returned",
  /** Reports that another extension took in the root's place. */
  consumed: "subagent-consumed",
  /** What we tell a child in mid-task, such as that a check failed. */
  reminder: "subagent-notice",
  /** Tells the model of a fork or a clone that the agents in its conversation are not its own. */
  copied: "subagent-copied",
  /** Marks a session that Pi would not have saved yet, since its only input went to an agent. */
  firstTask: "subagent-first-task",
  /** Follows the copy of its parent's conversation that a forked agent starts with. */
  fork: "subagent-fork",
  taskStarted: "subagent-task-started",
  taskEnded: "subagent-task-ended",
} as const;

/** What we ourselves tell a model, which Pi sends in the user's role. */
export const asNotice = (text: string): string => `[Subagent notice, not the user's words] ${text}`;

/** Code and most scripts take about three bytes to a token. English takes four, so this errs on the safe side. */
export const BYTES_PER_TOKEN = 3;

const MAX_NAMED = 3;

/** One line, for a model or a person. */
export function evidenceText(evidence: Evidence, max = MAX_NAMED): string {
  const { filesChanged, commands, failedCommands, overlaps, verified } = evidence;
  const some = (items: string[]): string => firstOf(items, max, (item) => oneLine(item, 80));
  const lastFailed = failedCommands.at(-1);
  return joined(
    [
      filesChanged.length > 0 ? `changed ${some(filesChanged)}` : commands === 0 && "no edit seen",
      commands > 0
        ? `ran ${counted(commands, "command")}, which may have changed ${filesChanged.length > 0 ? "more" : "files"}`
        : "ran no command",
      lastFailed !== undefined && `last to fail: ${oneLine(lastFailed, 80)}`,
      verified && `\`${oneLine(verified, 80)}\` passed`,
      overlaps.length > 0 &&
        `also changed by a sibling: ${some(overlaps.map(({ file, agent }) => `${file} (${agent})`))}`,
    ],
    "; ",
  );
}
