/** Splits a role file, and parses its frontmatter as people type it. Faults are Errors whose message is the cause. */
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { fold, likelyKey, shown } from "../shared/checking.ts";
import { isRecord, parsedIfJson } from "../shared/json.ts";
import { confines, LIMITING_KEYS, limitsPower, looksLikeLimit, meaningOf } from "./foreign.ts";

const MAX_CHARACTERS = 16 * 1024;
const FENCE = /^\s*-{3,}\s*$/;
const ENTRY = /^([\p{L}\p{N}_][\p{L}\p{N}_ -]{0,60}?) ?[:：]\s*(.*)$/u;
const KEY = /^[\s\p{Cf}]*["']?([\w-]{1,60})["']?\s*[:：=]/u;
const QUOTED_OR_BLOCK = /^([|>][+\-\d]*|"([^"\\]|\\.)*"?|'([^']|'')*'?|)( *#.*)?$/;

/** Only the lines before the first `closing` one are split up, since the prompts of a collection have thousands. */
function cutAt(closing: RegExp, text: string): { head?: string[]; rest?: string } {
  const whole = text.trimStart().replace(/\r\n?/g, "\n");
  if (!FENCE.test(whole.split("\n", 1).join())) return { rest: whole };
  const end = closing.exec(whole);
  const head = whole.slice(0, end?.index).split("\n").slice(1);
  return end ? { head, rest: whole.slice(end.index + end[0].length) } : { head };
}

export function splitRoleFile(text: string): { entries: [string, unknown][]; body: string } {
  const { head, rest } = cutAt(/\n(-{3,}|\.{3})[^\S\n]*(\n|$)/, text);
  if (rest === undefined) throw new Error("its frontmatter has no closing --- line");
  checkNoStrayKeys(rest.split("\n", 40), head !== undefined);
  return { entries: head ? parse(head) : [], body: rest.trim() };
}

/**
 * Refuses a file in which a restricting key, such as `tools:`, has ended up in the prompt, where it would restrict
 * nothing.
 */
function checkNoStrayKeys(top: string[], afterFrontmatter: boolean): void {
  // After a real frontmatter, a line is suspect only if another --- follows it and no code block comes before it.
  const closing = top.findLastIndex((line) => FENCE.test(line));
  const example = top.findIndex((line) => line.startsWith("```"));
  const suspects = afterFrontmatter
    ? top.slice(0, Math.max(example < 0 ? closing : Math.min(example, closing), 0))
    : top;
  const isSentence = (line: string): boolean => /^[A-Z][^#]*$/.test(line) && /( [a-z]+){3}\.$/.test(line.trimEnd());
  const keys = suspects.filter((line) => !isSentence(line)).map((line) => KEY.exec(line)?.[1]);
  const stray = keys.find((key) => key && limitsPower(key));
  if (stray)
    throw new Error(`"${stray}" stands outside the frontmatter, which must open the file between two --- lines`);
}

/**
 * A value on one line is the text as typed, since people write colons and stars that YAML refuses. So is a description
 * that runs on. All else stays in `yaml` for Pi's parser, which most files therefore never need.
 */
function parse(source: string[]): [string, unknown][] {
  if (source.join("\n").length > MAX_CHARACTERS) throw new Error("its frontmatter is larger than 16 KB");
  const lines = source.map((line) => line.replace(/^\s+/, (indent) => " ".repeat(indent.length)).trimEnd());
  checkLines(lines);
  const hasAnchor = lines.some((line) => /(^|[\s[,])&\w/.test(line));
  const entries: [string, unknown][] = [];
  const yaml = [...lines];
  for (let at = 0; at < lines.length; at++) {
    const [, key, typed = ""] = ENTRY.exec(lines[at] ?? "") ?? [];
    if (!key) continue;
    const isDescription = fold(key) === "description";
    const end = isDescription ? endOfDescription(lines, at) : endOfValue(lines, at);
    const more = lines.slice(at + 1, end).filter((line) => /^[^#]/.test(line));
    const value = isDescription ? runOn(typed, more) : plainValue(typed, more, hasAnchor);
    if (value === undefined) yaml[at] = `${key}: ${typed}`;
    else {
      entries.push([key, value]);
      yaml.fill("", at, end);
    }
    at = end - 1;
  }
  if (yaml.some(Boolean)) entries.push(...parseYaml(yaml));
  const [twice] = entries.find(([key], at) => entries.findIndex(([other]) => other === key) < at) ?? [];
  if (twice) throw new Error(`"${twice}" is given twice`);
  return entries;
}

/** Refuses the lines that YAML would misread in silence. */
function checkLines(lines: string[]): void {
  let inToolList = false;
  for (const [at, line] of lines.entries()) {
    // `-read` below `tools:` would be the text "-read", which allows every default tool except read.
    if (inToolList && /^\s*-\S/.test(line)) throw new Error(`line ${at + 2}: a list item needs a space after its -`);
    // Pi's parser would stop here, and lose the keys below.
    if (/^(---|\.\.\.)/.test(line)) throw new Error(`line ${at + 2}: a --- line must have nothing else on it`);
    if (/^\S/.test(line) && KEY.test(line)) inToolList = /^[^:：]*tool/i.test(line);
  }
}

function parseYaml(lines: string[]): [string, unknown][] {
  let parsed: unknown;
  try {
    // A blank line takes the place of the opening ---, so that the line numbers in an error are the file's.
    parsed = parseFrontmatter(["---", "", ...lines, "---"].join("\n")).frontmatter;
  } catch (error) {
    throw new Error(`its frontmatter is not valid YAML: ${messageOf(error).split("\n")[0]?.replace(/:$/, "")}`);
  }
  if (!isRecord(parsed)) throw new Error("its frontmatter must be lines of key: value");
  return Object.entries(parsed);
}

function indexFrom(lines: string[], from: number, isIt: (line: string) => boolean): number {
  const found = lines.findIndex((line, at) => at >= from && isIt(line));
  return found < 0 ? lines.length : found;
}

const endOfValue = (lines: string[], at: number): number => indexFrom(lines, at + 1, (line) => /^[^\s#-]/.test(line));

/** Undefined if it is for YAML to read. */
function plainValue(typed: string, more: string[], hasAnchor: boolean): unknown {
  if (more.some((line) => !/^ *#/.test(line))) return undefined;
  if (/^["'[{|>&#~]|^$/.test(typed) || (hasAnchor && /^\*\w/.test(typed))) return undefined;
  const text = typed.replace(/\s+#.*/, "");
  // YAML would refuse it, so its # is no comment either.
  if (/: |:$/.test(text)) return typed;
  // A parse that fails is slow, and most values are words.
  const literal = /^(true|false|null|[-\d])/i.test(text) ? parsedIfJson(text.toLowerCase()) : text;
  return typeof literal === "string" ? text : literal;
}

/** Whether a line sets one of our keys, or one that would get a refusal or a warning. */
function mayCount(line: string): boolean {
  const key = ENTRY.exec(line)?.[1] ?? KEY.exec(line)?.[1];
  return !!key && !!(meaningOf(key) || confines(key) || looksLikeLimit(key) || likelyKey(key, LIMITING_KEYS, 0.7));
}

/**
 * Files for Claude Code go on from the description with prose and dialogue that is not indented. It ends at a key that
 * may count, or after the last example at any other key.
 */
function endOfDescription(lines: string[], at: number): number {
  const latest = indexFrom(lines, at + 1, (line) => /^\S/.test(line) && mayCount(line));
  const examplesEnd = lines.slice(0, latest).findLastIndex((line) => line.includes("</example"));
  const isKey = (line: string): boolean => /^(?!(user|assistant|context|commentary):)[a-z][\w-]*:/.test(line);
  return Math.min(latest, indexFrom(lines, Math.max(at, examplesEnd) + 1, isKey));
}

/** The description on one line. Undefined if it is quoted or a block, and needs YAML to read it. */
function runOn(typed: string, lines: string[]): string | undefined {
  // The common case, for which YAML would double the time that a collection takes to load.
  if (lines.length === 0 && /^"[^"\\]*"$/.test(typed)) return typed.slice(1, -1);
  const isMarked = QUOTED_OR_BLOCK.test(typed);
  if (isMarked && lines.every((line) => line.startsWith(" "))) return undefined;
  // A limit that is indented or mistyped must not vanish into the text.
  for (const line of lines) {
    const [, key = ""] = /^\W*([\w-]+)\W*[:：=]/.exec(line) ?? /^([a-z][\w-]*) /.exec(line) ?? [];
    if (limitsPower(key) || LIMITING_KEYS.some((it) => it === key) || line.startsWith("<<"))
      throw new Error(`its description runs into ${shown(line.trim())}; start a line with each key and its colon`);
  }
  const text = [typed, ...lines].map((line) => line.trim()).join(" ");
  return (isMarked ? text.replace(/^[|>][+\-\d]*|^(["'])(.*)\1$/, "$2") : text).trim();
}

/** The keys of a frontmatter with their values as typed, even if the file would be refused. */
export function skim(text: string): Map<string, string> | undefined {
  const { head } = cutAt(/\n[^\S\n]*-{3,}[^\S\n]*(\n|$)/, text);
  const entries = head?.map((line) => ENTRY.exec(line.trimEnd()) ?? []);
  const bare = (value: string): string => value.replace(/ #.*/, "").replace(/["']/g, "");
  return entries && new Map(entries.map(([, key = "", value = ""]) => [fold(key), bare(value)]));
}
