import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";

/** Text that cannot drive a terminal: no escape sequences, no controls but line feed and tab, no bidi overrides. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** A label: inert, on one line, and of at most `max` characters. */
export function oneLine(text: string, max = 200): string {
  const line = inert(text.slice(0, max * 8))
    .replace(/\s+/g, " ")
    .trim();
  const characters = line.length > max ? [...line] : [];
  return characters.length > max ? `${characters.slice(0, max - 1).join("")}…` : line;
}

/** An agent's label at any depth. */
export function pathLabel(path: string[]): string {
  return path.map((name) => oneLine(name, 40)).join(" > ");
}

/** For a command that the user can paste. */
export function shellWord(text: string): string {
  return /^[\w/.:+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The text of a message's content. */
export function textOf(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? (part.text ?? "") : [])).join("\n");
}

export function commaSeparated(text: string): string[] {
  return text.split(",").flatMap((item) => item.trim() || []);
}

/** For comparing prompts whatever their order: when Pi replays a history, a section added later comes last. */
export const sortedLines = (text: string): string => text.split("\n").sort().join("\n");

/** A short text that is the same for values with the same JSON. */
export const digestOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
