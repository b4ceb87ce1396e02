/** Splits a role file, and parses its frontmatter as people type it. Faults are Errors whose message is the cause. */
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../model/errors.ts";
import { fold, likelyKey } from "../shared/checking.ts";
import { isRecord } from "../shared/json.ts";
import { confines, LIMITING_KEYS, limitsPower, looksLikeLimit, meaningOf } from "./foreign.ts";

const MAX_CHARACTERS = 16 * 1024;
const FENCE = /^\s*-{3,}\s*$/;
const ENTRY = /^([\p{L}\p{N}_][\p{L}\p{N}_ -]{0,60}?) ?[:：]\s*(.*)$/u;
const KEY = /^[\s\p{Cf}]*["']?([\w-]{1,60})["']?\s*[:：=]/u;
const FLAT_ENTRY = /^([a-zA-Z][\w-]*): (.*)$/;
const PLAIN_TEXT = /^[a-zA-Z](?:[\w ,./*;'-]*[\w*])?$/;
/** A flag, or text in double quotes. */
const AS_IN_JSON = /^(true|false|"(?:[ !#-[\]-\uffff]|\\["\\n])*")$/;
const WORD_LIST = /^\[(\+?[a-zA-Z]\w*(?:, \+?[a-zA-Z]\w*)*)\]$/;
const NOT_TEXT = /^(true|false|null)$/i;

export function splitRoleFile(text: string): { entries: [string, unknown][]; body: string } {
  const lines = text.trimStart().split(/\r\n?|\n/);
  const opened = FENCE.test(lines[0] ?? "");
  const end = opened ? lines.findIndex((line, at) => at > 0 && /^(-{3,}|\.{3})\s*$/.test(line)) : -1;
  if (opened && end < 0) throw new Error("its frontmatter has no closing --- line");
  const body = lines.slice(end + 1);
  checkNoStrayKeys(body, opened);
  return { entries: opened ? parse(lines.slice(1, end)) : [], body: body.join("\n").trim() };
}

/**
 * Refuses a file in which a restricting key, such as `tools:`, has ended up in the prompt, where it would restrict
 * nothing.
 */
function checkNoStrayKeys(body: string[], afterFrontmatter: boolean): void {
  const top = body.slice(0, 40);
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

function parse(lines: string[]): [string, unknown][] {
  if (lines.join("\n").length > MAX_CHARACTERS) throw new Error("its frontmatter is larger than 16 KB");
  // A blank line takes the place of the opening ---, so that the line numbers in YAML's errors are the file's.
  const clean = repaired(lines);
  const parsed = flatText(clean) ?? parseYaml(["", ...clean].join("\n"));
  if (!isRecord(parsed)) {
    throw new Error("its frontmatter must be lines of key: value");
  }
  return Object.entries(parsed);
}

/**
 * Reads a frontmatter in which every line is a key with text, a flag or a list of words, as YAML would. Most are, the
 * built-in roles among them, and the YAML parser would slow Pi's start.
 */
export function flatText(lines: string[]): Record<string, unknown> | undefined {
  const entries = new Map<string, unknown>();
  for (const line of lines) {
    const [, key, typed = ""] = FLAT_ENTRY.exec(line) ?? [];
    const value = flatValue(typed);
    if (!key || entries.has(key) || NOT_TEXT.test(key) || value === undefined) return undefined;
    entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

function flatValue(typed: string): unknown {
  if (AS_IN_JSON.test(typed)) return JSON.parse(typed);
  const words = WORD_LIST.exec(typed)?.[1]?.split(", ");
  if ((words ?? [typed]).some((word) => NOT_TEXT.test(word))) return undefined;
  return words ?? PLAIN_TEXT.exec(typed)?.[0];
}

function parseYaml(yaml: string): unknown {
  try {
    return parseFrontmatter(`---\n${yaml}\n---`).frontmatter;
  } catch (error) {
    throw new Error(`its frontmatter is not valid YAML: ${messageOf(error).split("\n")[0]?.replace(/:$/, "")}`);
  }
}

/** Quotes the values that a person reads as plain text but YAML does not. Every line keeps its number. */
function repaired(source: string[]): string[] {
  const lines = source.map((line) => line.replace(/^\s+/, (indent) => " ".repeat(indent.length)).trimEnd());
  const anchored = lines.some((line) => /(^|[\s[,])&\w/.test(line));
  const keys = new Set<string>();
  let inToolList = false;
  for (const [at, line] of lines.entries()) {
    // YAML reads `-read` below `tools:` as the text "-read", not as a list item. That would allow every default tool
    // except read, the opposite of what was meant.
    if (inToolList && /^\s*-\S/.test(line)) throw new Error(`line ${at + 2}: a list item needs a space after its -`);
    // Pi's parser would stop here, and lose the keys below.
    if (/^(---|\.\.\.)/.test(line)) throw new Error(`line ${at + 2}: a --- line must have nothing else on it`);
    const [, key, value = ""] = ENTRY.exec(line) ?? [];
    if (/^\S/.test(line) && KEY.test(line)) inToolList = /^[^:：]*tool/i.test(line);
    if (!key) continue;
    if (keys.has(key)) throw new Error(`"${key}" is given twice`);
    keys.add(key);
    const asTyped = fold(key) === "description" ? describedAt(lines, at, value) : plainText(value, anchored);
    lines[at] = `${key}: ${asTyped === undefined ? value : JSON.stringify(asTyped)}`;
  }
  return lines;
}

/**
 * Returns the value if it needs quotes, because YAML would refuse it or read it as a tag. Otherwise returns undefined.
 */
function plainText(value: string, anchored: boolean): string | undefined {
  if (/^["'[{|>&#]/.test(value) || (anchored && /^\*\w/.test(value))) return undefined;
  return /^[*@`%!]|: |:$/.test(value.replace(/ #.*/, "")) ? value : undefined;
}

/**
 * Returns a description as it was typed, joined with the lines that continue it, which are blanked in `lines`. Returns
 * undefined for a quoted or block value that YAML reads correctly.
 */
function describedAt(lines: string[], at: number, value: string): string | undefined {
  const examplesEnd = endOfExamples(lines, at);
  const isYaml = /^([|>][+\-\d]*( +#.*)?|"([^"\\]|\\.)*("( +#.*)?)?|'([^']|'')*('( +#.*)?)?|#.*|)$/.test(value);
  if (isYaml && examplesEnd === at) return undefined;
  const parts = [value];
  for (let next = at + 1; next < lines.length; next++) {
    const line = lines[next] ?? "";
    // A restricting key that is indented by mistake must not vanish into the description. YAML will refuse it.
    const isKey = limitsPower(KEY.exec(line)?.[1] ?? "") || (parts.at(-1) === "" && mayCount(line));
    if (next > examplesEnd && (/^\S/.test(line) || isKey)) break;
    parts.push(line.trim());
    lines[next] = "";
  }
  const text = parts.filter(Boolean).join(" ");
  return isYaml ? text.replace(/^[|>][+\-\d]*|^(["'])(.*)\1$/, "$2").trim() : text;
}

/**
 * Files for Claude Code often go on from the description with `<example>` blocks that are not indented. Returns the
 * line that closes the last of them, or `at` if there is none before the next key that may mean something.
 */
function endOfExamples(lines: string[], at: number): number {
  if (!lines.some((line) => line.startsWith("<example"))) return at;
  const keyAt = lines.findIndex((line, index) => index > at && mayCount(line));
  const text = lines.slice(0, keyAt < 0 ? undefined : keyAt);
  const closing = text.findLastIndex((line) => /^\S/.test(line) && /<\/examples?>["']?$/.test(line));
  return Math.max(at, closing);
}

/** Whether a line sets one of our keys, or one that would get a refusal or a warning. */
function mayCount(line: string): boolean {
  const key = ENTRY.exec(line)?.[1] ?? KEY.exec(line)?.[1];
  return !!key && !!(meaningOf(key) || confines(key) || looksLikeLimit(key) || likelyKey(key, LIMITING_KEYS, 0.7));
}
