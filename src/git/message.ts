/** The message of a commit, in the agent's own words. */
import { firstOf } from "../shared/figures.ts";
import { inert, oneLine } from "../shared/text.ts";
import type { Summary } from "../tree/git-port.ts";
import type { Context } from "./branch.ts";
import { SUBJECTS } from "./commits.ts";
import type { Work } from "./work.ts";

const WIDTH = 72;
export const MAX_REPLY = 4_000;
const UNFINISHED = "The task was not finished.";
/** Ends each commit that we make for an agent. */
const TRAILER = "Subagent: ";

/** How replies open before they say anything, as a line or a sentence of its own. */
const FILLER =
  /^(?:[#*_\s✅]*(?:(?:all |task |i'm |i am )?(?:done|set|complete|completed|finished)|ok|okay|great|perfect|summary(?: of (?:the )?changes)?|changes(?: made)?|what (?:i )?changed|here(?:'s| is) [^\n.:]{0,60})[*_]*(?:[.!:]?[*_]*$|[.!:][*_]*\s+|\r?\n\s*| [-–—] ))+/i;

/** Breaks long lines of prose. Code, tables and long words stay whole. */
function wrapped(text: string): string {
  let isCode = false;
  const wrap = (line: string): string => {
    if (line.startsWith("```")) isCode = !isCode;
    if (isCode || line.length <= WIDTH || /^(\s{4}|\t|\|)/.test(line)) return line;
    const indent = " ".repeat(/^\s*([-*]|\d+\.) /.exec(line)?.[0].length ?? 0);
    const rows = line.match(new RegExp(`.{1,${WIDTH - indent.length}}(?: +|$)|\\S+ *`, "g")) ?? [];
    return rows.map((row) => row.trimEnd()).join(`\n${indent}`);
  };
  return text.split("\n").map(wrap).join("\n");
}

/** The subject is the reply's first sentence, and the body is the rest. Empty if the reply has no words. */
export function messageFrom(reply: string): string {
  const text = inert(reply.slice(0, MAX_REPLY))
    .toWellFormed()
    .trim()
    .replace(/^```\w*\n([^`]*)```$/, "$1")
    .replace(FILLER, "");
  // A typed result is no message.
  if (/^(\{|```|$)/.test(text)) return "";
  const [first = ""] = text.split(/\n|(?<=[^\s.]{2}[.!?]) (?=\p{Lu})/u);
  const sentence = oneLine(first.replace(/^[#*\s-]+|\*\*|[.:\s]+$/g, ""), MAX_REPLY).replace(
    /^I(?:['’]ve| have)? (\p{Ll})/u,
    (_, letter: string) => letter.toUpperCase(),
  );
  const isLong = sentence.length > WIDTH;
  const clause = /^(.{19,71}[^,;:])(?:[,;:] | [-–—(]| (?:so|because|by|which|and) )/u.exec(sentence)?.[1];
  const subject = isLong ? (clause ?? /^.{20,72}(?= )/u.exec(sentence)?.[0] ?? oneLine(sentence, WIDTH)) : sentence;
  return `${subject}\n\n${wrapped((isLong ? text : text.slice(first.length)).trim())}`.trim();
}

/** For the commit that saves what a task left uncommitted. */
export function savingMessage({ agent, report, isUnfinished }: Summary): string {
  const own = messageFrom(report) || `Work of ${oneLine(agent, 60)}`;
  return `${own}\n\n${isUnfinished ? `${UNFINISHED}\n\n` : ""}${TRAILER}${oneLine(agent)}\n`;
}

/** The message of the agent's commit if it made just one, and otherwise its first reply about this work. */
export async function landingMessage({ git, checkout, state }: Context, { since, tip }: Work): Promise<string> {
  // A rebase keeps a commit's author, date and message, so these tell a copy of somebody else's.
  const log = (...range: string[]): Promise<string[]> =>
    git.list(checkout.root, ["log", "-z", "--reverse", "--no-merges", "--format=%at %ae%n%B", ...range, "--"]);
  const [all, originals] = await Promise.all([log(`${since}..${tip}`), log("--max-count=500", since)]);
  const messages = all.filter((entry) => !originals.includes(entry)).map((entry) => entry.replace(/.*\n/, "").trim());
  const isSaved = (message: string): boolean => message.split("\n").at(-1)?.startsWith(TRAILER) === true;
  const [own = "", ...more] = messages.filter((it) => !isSaved(it) && !Object.values(SUBJECTS).includes(it));
  const { reply } = state.facts;
  if (own && more.length === 0 && state.facts.message !== "rewritten") return own;
  // Where no reply was stored, a saved commit has the task as its subject and the reply as its body.
  const saved = messages.find((message) => isSaved(message) && !message.includes(UNFINISHED));
  const words = messageFrom(reply ?? saved?.split("\n\n").slice(1, -1).join("\n\n") ?? "") || own;
  return words || `Update ${firstOf(await git.differing(checkout.root, since, tip), 2, (path) => oneLine(path, 25))}`;
}
