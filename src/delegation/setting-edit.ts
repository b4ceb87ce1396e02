/** Changes one key of a setting file, and leaves the rest as its author laid it out. */
import { parseTree } from "jsonc-parser";
import { isRecord } from "../shared/text.ts";
import { messageOf } from "../tree/errors.ts";
import { replaceFile, type UserFiles } from "./files.ts";
import { checkSettings, parseJson, readSettingText, settingFileIn } from "./settings.ts";

/** `text` is a JSON object. An undefined `json` removes the key. The library's own `modify` would reformat lines. */
function withKey(text: string, key: string, json: string | undefined): string {
  const properties = parseTree(text)?.children ?? [];
  const splice = (from: number, to: number, by = ""): string => text.slice(0, from) + by + text.slice(to);
  const endOf = ({ offset, length }: { offset: number; length: number }): number => offset + length;
  // Of two equal keys, the later one counts.
  const at = properties.findLastIndex(({ children }) => children?.[0]?.value === key);
  const [before, own, after, last] = [properties[at - 1], properties[at], properties[at + 1], properties.at(-1)];
  const value = own?.children?.[1];
  if (own && value) {
    if (json !== undefined) return splice(value.offset, endOf(value), json);
    const rest = before ? splice(endOf(before), endOf(own)) : after ? splice(own.offset, after.offset) : "{}\n";
    return withKey(rest, key, undefined);
  }
  if (json === undefined) return text;
  const entry = `${JSON.stringify(key)}: ${json}`;
  if (!last) return `{\n  ${entry}\n}\n`;
  const [gap] = /\r?\n[ \t]*$/.exec(text.slice(0, last.offset)) ?? [" "];
  return splice(endOf(last), endOf(last), `,${gap}${entry}`);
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
    return objectIn(readSettingText(files, path) ?? "{}");
  } catch (error) {
    throw new Error(`Nothing was changed. ${path}: ${messageOf(error)}.`);
  }
}

/** Undefined removes the key. The file's other keys may be wrong, so that several can be put right in turn. */
export function changeSetting(files: UserFiles, folder: string, key: string, value: unknown): void {
  const path = settingFileIn(folder);
  const isWritten = Object.hasOwn(writtenSettings(files, folder), key);
  try {
    if (value !== undefined || !isWritten) checkSettings(files, { [key]: value }, folder !== files.agentDir);
    replaceFile(files.fs, path, withKey(readSettingText(files, path) ?? "{}", key, JSON.stringify(value)));
  } catch (error) {
    throw new Error(`Nothing was changed: ${messageOf(error)}.`);
  }
}
