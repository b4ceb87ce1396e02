import { stripVTControlCharacters } from "node:util";

/** Text that cannot drive a terminal: no escape sequences, no controls but line feed and tab, no bidi overrides. */
export function inert(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** A label: inert, on one line, and of at most `max` characters. */
export function oneLine(text: string, max = 200): string {
  const characters = [
    ...inert(text.slice(0, max * 8))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.length > max ? `${characters.slice(0, max - 1).join("")}…` : characters.join("");
}

/** An agent's label at any depth. */
export function pathLabel(path: string[]): string {
  return path.map((name) => oneLine(name, 40)).join(" > ");
}

/** The text of a message's content. */
export function textOf(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? (part.text ?? "") : [])).join("\n");
}

/** One property of a value whose shape is not known, such as a model's arguments or stored details. */
export function field(value: unknown, key: string): unknown {
  return new Map(Object.entries(value ?? {})).get(key);
}
