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

/** A limit that slipped into the prompt would limit nothing. */
function checkNoStrayKeys(body: string[], afterFrontmatter: boolean): void {
  const top = body.slice(0, 40);
  // Below a frontmatter, keys count only if another --- closes them, and not inside an example.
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
  // The blank line stands for the fence, so that YAML's line numbers are the file's.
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

/** Rewrites, line for line, what is plain to a person and not to YAML. */
function repaired(source: string[]): string[] {
  const lines = source.map((line) => line.replace(/^\s+/, (indent) => " ".repeat(indent.length)).trimEnd());
  const anchored = lines.some((line) => /(^|[\s[,])&\w/.test(line));
  const keys = new Set<string>();
  let inToolList = false;
  for (const [at, line] of lines.entries()) {
    // To YAML, `-read` below `tools:` is the text "-read": all the default tools except that one.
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

/** A value that YAML would refuse, or read as a tag, where a person sees text. */
function plainText(value: string, anchored: boolean): string | undefined {
  if (/^["'[{|>&#]/.test(value) || (anchored && /^\*\w/.test(value))) return undefined;
  return /^[*@`%!]|: |:$/.test(value.replace(/ #.*/, "")) ? value : undefined;
}

/** A description is its text as typed, unless it is quoted or a block. Takes over the lines that continue it. */
function describedAt(lines: string[], at: number, value: string): string | undefined {
  if (/^([|>][+\-\d]*( +#.*)?|"([^"\\]|\\.)*("( +#.*)?)?|'([^']|'')*('( +#.*)?)?|#.*|)$/.test(value)) return undefined;
  const parts = [value];
  for (let next = at + 1; /^\s/.test(lines[next] ?? ""); next++) {
    const line = lines[next] ?? "";
    // An indented key is left for YAML to refuse.
    if (limitsPower(KEY.exec(line)?.[1] ?? "")) break;
    parts.push(line.trim());
    lines[next] = "";
  }
  return parts.join(" ");
}
