/** Changes one key of a setting file, and leaves the rest as its author laid it out. */
import { createScanner, type Node, parseTree } from "jsonc-parser";
import { messageOf } from "../model/errors.ts";
import { Queue } from "../shared/async.ts";
import { isRecord } from "../shared/json.ts";
import { saveUserFile, type UserFiles } from "./files.ts";
import { checkSettings, parseJson, readSettingText, settingFileIn, USERS_ONLY } from "./settings.ts";

const endOf = ({ offset, length }: Node): number => offset + length;

const spliced = (text: string, from: number, to: number, by = ""): string => text.slice(0, from) + by + text.slice(to);

/** Where the comma after a property is, if it has one. A comment may stand between the two. */
function commaAfter(text: string, property: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(property));
  scanner.scan();
  const at = scanner.getTokenOffset();
  return text[at] === "," ? at : undefined;
}

function without(text: string, property: Node, previous: Node | undefined): string {
  const cut = (from: string, comma: number | undefined): string =>
    comma === undefined ? from : spliced(from, comma, comma + 1);
  const comma = commaAfter(text, property);
  const [head, tail] = [text.slice(0, property.offset), cut(text, comma).slice(endOf(property))];
  const [before, after] = [head.slice(head.trimEnd().length), tail.slice(0, -tail.trimStart().length)];
  // Keep the whitespace on one side of the property, and always a line break that may end a comment.
  const isAtBrace = tail.trimStart().startsWith("}") && (after.includes("\n") || !before.includes("\n"));
  const rest = head.trimEnd() + (isAtBrace ? after : before) + tail.trimStart();
  return comma === undefined && previous ? cut(rest, commaAfter(text, previous)) : rest;
}

/** Puts the entry after the object's last property and any comment on that. */
function withEntry(text: string, object: Node, entry: string): string {
  const last = object.children?.at(-1);
  const end = text.slice(0, endOf(object) - 1).trimEnd().length;
  const [closing = ""] = /^\s*/.exec(text.slice(end)) ?? [];
  const [lineBreak] = /\r?\n/.exec(closing) ?? [];
  if (!last) return spliced(text, end, end + closing.length, `${lineBreak ?? "\n"}  ${entry}${lineBreak ?? "\n"}`);
  const [indent] = /\r?\n[ \t]*$/.exec(text.slice(0, last.offset)) ?? [lineBreak ? `${lineBreak}  ` : " "];
  if (commaAfter(text, last) !== undefined) return spliced(text, end, end, `${indent}${entry},`);
  return spliced(spliced(text, end, end, indent + entry), endOf(last), endOf(last), ",");
}

/** An undefined `json` removes the key. The library's own `modify` would reformat lines, and drop comments. */
function withKey(text: string, key: string, json: string | undefined): string {
  const object = parseTree(text);
  if (!object) return withKey(`${text.trimEnd()}\n{}\n`.trimStart(), key, json);
  const properties = object.children ?? [];
  // Of two equal keys, the later one counts.
  const at = properties.findLastIndex(({ children }) => children?.[0]?.value === key);
  const [own, value] = [properties[at], properties[at]?.children?.[1]];
  if (json === undefined) return own ? withKey(without(text, own, properties[at - 1]), key, json) : text;
  return value
    ? spliced(text, value.offset, endOf(value), json)
    : withEntry(text, object, `${JSON.stringify(key)}: ${json}`);
}

function objectIn(text: string): Record<string, unknown> {
  const json = parseJson(text);
  if (!isRecord(json)) throw new Error("it must hold a JSON object");
  return json;
}

/** The keys as they are written, even with wrong values. `folder` is the agent directory, or a project's `.pi`. */
export function writtenSettings(files: UserFiles, folder: string): Record<string, unknown> {
  const path = settingFileIn(folder);
  try {
    return objectIn(readSettingText(files, path));
  } catch (error) {
    throw new Error(`Nothing was changed. ${path}: ${messageOf(error)}.`);
  }
}

/** Each change must read what the one before it wrote. */
const changes = new Queue();

/** Undefined removes the key. The file's other keys may be wrong, so that several can be put right in turn. */
export function changeSetting(files: UserFiles, folder: string, key: string, value: unknown): Promise<void> {
  const path = settingFileIn(folder);
  return changes.run(async () => {
    const isWritten = Object.hasOwn(writtenSettings(files, folder), key);
    try {
      const isProject = folder !== files.agentDir;
      if (isProject && key === "notify_command" && value !== undefined) throw new Error(USERS_ONLY);
      if (value !== undefined || !isWritten) checkSettings(files, { [key]: value }, isProject);
      await saveUserFile(files.fs, path, withKey(readSettingText(files, path), key, JSON.stringify(value)));
    } catch (error) {
      throw new Error(`Nothing was changed: ${messageOf(error)}.`);
    }
  });
}
