/** How our tool calls and letters look in a conversation. */
import {
  getMarkdownTheme,
  keyText,
  type MessageRenderer,
  type Theme,
  type ThemeColor,
  type ToolRenderers,
} from "@earendil-works/pi-coding-agent";
import { Box, type Component, Container, Markdown, Spacer, Text, TruncatedText } from "@earendil-works/pi-tui";
import { forUser } from "../model/errors.ts";
import { evidenceText, type Question, type Report } from "../model/mail.ts";
import type { Evidence, Outcome } from "../model/task.ts";
import { duration, joined, money } from "../shared/figures.ts";
import { field } from "../shared/json.ts";
import { inert, oneLine, textOf } from "../shared/text.ts";
import { bounded, CUT_NOTE, FEW_CHARACTERS, MAX_CHARACTERS } from "./bounded.ts";

type ReportDetails = Omit<Report, "kind">;
type QuestionDetails = Omit<Question, "kind">;

interface Style {
  colour?: ThemeColor;
  /** Stays the same while the text streams in. */
  stream?: object;
}

/** Not taken from `tools/specs.ts`, because this file loads before any session starts, and that one loads the roles. */
const TOOLS = [
  "subagent",
  "ask_subagent",
  "stop_subagent",
  "wait_subagents",
  "list_subagents",
  "merge_subagent",
  "message_parent",
  "enable_subagents",
];
const FLAGS = { isSteer: "steer", wait: "wait", remove: "remove" };
const PREVIEW_LINES = 4;

export const OUTCOME_MARKS: Record<Outcome, [ThemeColor, string]> = {
  completed: ["success", "✓"],
  failed: ["error", "✗"],
  aborted: ["warning", "■"],
  incomplete: ["warning", "!"],
};

/** A model's name without its provider. */
export const shortModel = (name: string | undefined): string => oneLine(name?.split("/").at(-1) ?? "", 30);

function stack(...parts: (Component | "" | false | undefined)[]): Container {
  const container = new Container();
  for (const part of parts) if (part) container.addChild(part);
  return container;
}

/** Markdown, or plain text if it has a colour: whole when expanded, else its first lines. */
function prose(text: string, expanded: boolean, theme: Theme, { colour, stream }: Style = {}): Component {
  const limit = expanded ? MAX_CHARACTERS : FEW_CHARACTERS;
  const shown = inert(text.slice(0, limit));
  const plain = (part: string): Component => new Text(colour ? theme.fg(colour, part) : part, 0, 0);
  const formatted = (): Component => (colour ? plain(shown) : new Markdown(shown, 0, 0, getMarkdownTheme()));
  const body = bounded({ text: shown, formatted, plain, stream });
  const hint = expanded ? CUT_NOTE : `… (${keyText("app.tools.expand")} to expand)`;
  const more = new TruncatedText(theme.fg("dim", hint));
  return {
    invalidate: () => body.invalidate(),
    render(width) {
      const lines = body.render(width);
      const fits = expanded || lines.length <= PREVIEW_LINES + 1;
      if (fits && text.length <= limit) return lines;
      return [...(expanded ? lines : lines.slice(0, PREVIEW_LINES)), ...more.render(width)];
    },
  };
}

/** The commands name the branch in place of the agent if its name cannot be shown as it is, or may be ambiguous. */
function landingHint(name: string, branch: string, theme: Theme, isNested: boolean): Component {
  const typed = isNested || oneLine(name, 40) !== name ? oneLine(branch) : name;
  const hint = (purpose: string, action: string): string =>
    `${theme.fg("muted", purpose)} ${theme.fg("accent", `/agents ${action} ${typed}`)}`;
  return new Text(`${hint("To read it:", "diff")}\n${hint("To land it:", "merge")}`, 0, 0);
}

function evidenceLine(evidence: Evidence, expanded: boolean, theme: Theme): Component {
  const text = `Evidence: ${evidenceText(evidence, expanded ? Number.POSITIVE_INFINITY : undefined)}`;
  return prose(text, expanded, theme, { colour: evidence.overlaps.length > 0 ? "warning" : "muted" });
}

function reportBody(report: ReportDetails, expanded: boolean, theme: Theme, isNested: boolean): Component {
  const { name, agentType, outcome, result, error, notes, usage, elapsedMs, sessionFile, branch, evidence } = report;
  const [colour, mark] = OUTCOME_MARKS[outcome];
  const facts = joined(["", agentType, shortModel(report.model), duration(elapsedMs), money(usage.cost)]);
  const heading = `${theme.fg(colour, mark)} ${theme.bold(oneLine(name, 40))} ${theme.fg(colour, outcome)}`;
  return stack(
    new Text(`${heading}  ${theme.fg("dim", facts)}`, 0, 0),
    error && prose(forUser(error), expanded, theme, { colour }),
    ...(report.earlierAnswers ?? []).map((answer) => prose(answer, expanded, theme)),
    result && prose(result, expanded, theme),
    evidence && evidenceLine(evidence, expanded, theme),
    ...notes.map((note) => prose(note, expanded, theme, { colour: "muted" })),
    branch && landingHint(name, branch, theme, isNested),
    expanded && sessionFile && stack(new Spacer(1), new Text(theme.fg("dim", inert(sessionFile)), 0, 0)),
  );
}

function questionBody({ name, message }: QuestionDetails, expanded: boolean, theme: Theme): Component {
  const heading = `${theme.fg("accent", "?")} ${theme.bold(oneLine(name, 40))} ${theme.fg("accent", "writes")}`;
  return stack(new Text(heading, 0, 0), prose(message, expanded, theme));
}

function has(details: unknown, ...keys: string[]): boolean {
  return typeof details === "object" && details !== null && keys.every((key) => key in details);
}

// Another package may have left messages of the same types in a session.
const isReport = (details: unknown): details is ReportDetails => has(details, "elapsedMs", "delegation_status");
const isQuestion = (details: unknown): details is QuestionDetails => has(details, "name", "agentType", "message");

function mailBody(details: unknown, expanded: boolean, theme: Theme, isNested: boolean): Component | undefined {
  if (isReport(details)) return reportBody(details, expanded, theme, isNested);
  return isQuestion(details) ? questionBody(details, expanded, theme) : undefined;
}

const letterCardFor =
  (isNested: boolean): MessageRenderer =>
  ({ details }, { expanded }, theme) => {
    const body = mailBody(details, expanded, theme, isNested);
    if (!body) return undefined;
    const box = new Box(1, 1, (text) => theme.bg("customMessageBg", text));
    box.addChild(body);
    return box;
  };

export const letterCard = letterCardFor(false);
/** For an agent's conversation, as opposed to the root's. */
export const nestedLetterCard = letterCardFor(true);

/** Undefined for a tool that is not ours. Arguments may still be streaming in, so none is relied on. */
export function toolCard(tool: string, isNested = false): ToolRenderers | undefined {
  if (!TOOLS.includes(tool)) return undefined;
  return {
    renderCall(args, theme, { expanded, state }) {
      const text = (key: string): string =>
        [field(args, key)]
          .flat()
          .filter((it) => typeof it === "string")
          .join(",");
      const details = joined([
        ...["agent_type", "model", "cwd", "context", "isolation", "until"].map(text),
        ...Object.entries(FLAGS).map(([key, word]) => field(args, key) === true && word),
      ]);
      const heading = [
        theme.fg("toolTitle", theme.bold(tool)),
        theme.fg("accent", oneLine(text("name") || text("names"), 40)),
        theme.fg("dim", oneLine(details)),
      ];
      const prompt = text("prompt") || text("message");
      return stack(
        new TruncatedText(heading.join(" ")),
        prompt &&
          (expanded
            ? prose(prompt, true, theme, { stream: state })
            : new TruncatedText(theme.fg("muted", oneLine(prompt, 400)))),
      );
    },

    renderResult({ content, details }, { expanded }, theme, { isError }) {
      const whole = inert(textOf(content).slice(0, MAX_CHARACTERS));
      const text = isError ? forUser(whole) : whole;
      const mail = [field(details, "questions"), field(details, "reports")]
        .flat()
        .flatMap((it) => mailBody(it, expanded, theme, isNested) ?? []);
      if (mail.length > 0) return stack(...mail.flatMap((body) => [new Spacer(1), body]));
      if (expanded) return stack(new Spacer(1), prose(text, true, theme, { colour: isError ? "error" : "toolOutput" }));
      if (isError) return new Text(theme.fg("error", oneLine(text.split("\n\n")[0] ?? "", 400)), 0, 0);
      const [status, model] = [field(details, "status"), field(details, "model")];
      const handed = status === "queued" ? status : "handed over";
      if (status && status !== "merged" && status !== "finished")
        return new TruncatedText(
          theme.fg("dim", joined([handed, typeof model === "string" && shortModel(model), "↓ or /agents to watch"])),
        );
      return prose(text.split("\n\n")[0] ?? "", false, theme);
    },
  };
}
