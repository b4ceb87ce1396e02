/** Splits a role file, and parses its frontmatter as people type it. Faults are Errors whose message is the cause. */
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../tree/errors.ts";
import { limitsPower } from "./foreign.ts";
import { fold } from "./spelling.ts";

const MAX_CHARACTERS = 16 * 1024;
const FENCE = /^\s*-{3,}\s*$/;
const ENTRY = /^([\p{L}\p{N}_][\p{L}\p{N}_ -]{0,60}?) ?[:：]\s*(.*)$/u;
const KEY = /^[\s\p{Cf}]*["']?([\w-]{1,60})["']?\s*[:：=]/u;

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
  const stray = suspects.map((line) => KEY.exec(line)?.[1]).find((key) => key && limitsPower(key));
  if (stray)
    throw new Error(`"${stray}" stands outside the frontmatter, which must open the file between two --- lines`);
}

function parse(lines: string[]): [string, unknown][] {
  if (lines.join("\n").length > MAX_CHARACTERS) throw new Error("its frontmatter is larger than 16 KB");
  // A blank line takes the place of the opening ---, so that the line numbers in YAML's errors are the file's.
  const parsed = parseYaml(["", ...repaired(lines)].join("\n"));
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) {
    throw new Error("its frontmatter must be lines of key: value");
  }
  return Object.entries(parsed);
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
 * Returns a description as it was typed, joined with the indented lines that continue it, which are blanked in `lines`.
 * Returns undefined for a quoted or block value, which YAML reads correctly.
 */
function describedAt(lines: string[], at: number, value: string): string | undefined {
  if (/^([|>][+\-\d]*( +#.*)?|"([^"\\]|\\.)*("( +#.*)?)?|'([^']|'')*('( +#.*)?)?|#.*|)$/.test(value)) return undefined;
  const parts = [value];
  for (let next = at + 1; /^\s/.test(lines[next] ?? ""); next++) {
    const line = lines[next] ?? "";
    // A restricting key that is indented by mistake must not vanish into the description. YAML will refuse it.
    if (limitsPower(KEY.exec(line)?.[1] ?? "")) break;
    parts.push(line.trim());
    lines[next] = "";
  }
  return parts.join(" ");
}
