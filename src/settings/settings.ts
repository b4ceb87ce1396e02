/** Reads and checks `setting.json`. */

import { createRequire } from "node:module";
import { isAbsolute, join, resolve } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import type { Static } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type * as Jsonc from "jsonc-parser";
import { messageOf, SubagentError } from "../model/errors.ts";
import { DEFAULTS, SettingFile, type Settings } from "../model/settings.ts";
import { expectation, likelyKey, shown } from "../shared/checking.ts";
import { isAbsent } from "../shared/fs.ts";
import { isRecord, parsedIfJson } from "../shared/json.ts";
import { expandHome, readSmallFile, type UserFiles } from "./files.ts";

export const USERS_ONLY = "it belongs in your own settings";

/** `directory` is the agent directory, or a project's `.pi`. */
export const settingFileIn = (directory: string): string => join(directory, "subagents", "setting.json");

/**
 * Reads the user's settings, and lets the project's override them key by key, except that its `role_dirs` are added.
 * Throws INVALID_CONFIG for an invalid file, and adds lesser problems to `warnings`.
 */
export function loadSettings(files: UserFiles, project: string | undefined, warnings: string[]): Settings {
  const read = (directory: string, isProject: boolean): Static<typeof SettingFile> => {
    const path = settingFileIn(directory);
    const misnamed = join(directory, "subagents", "settings.json");
    if (files.fs.existsSync(misnamed)) warnings.push(`${misnamed} is ignored: the file must be named setting.json.`);
    try {
      const { notify_command, ...file } = checkSettings(files, parseJson(readSettingText(files, path)), isProject);
      if (notify_command && isProject) warnings.push(`"notify_command" in ${path} is ignored: ${USERS_ONLY}.`);
      return notify_command && !isProject ? { ...file, notify_command } : file;
    } catch (error) {
      throw new SubagentError("INVALID_CONFIG", `${path}: ${messageOf(error)}. Fix the file, then run /reload.`);
    }
  };
  const user = read(files.agentDir, false);
  const own = project ? read(join(project, CONFIG_DIR_NAME), true) : {};
  const expanded = (entries: string[] = []): string[] => entries.map((entry) => expandHome(entry.trim(), files.home));
  // The user's relative entries stay so: they mean a folder in whichever project is open.
  const folders = [
    ...expanded(user.role_dirs),
    ...expanded(own.role_dirs).map((entry) => resolve(project ?? "", entry)),
  ];
  return { ...DEFAULTS, ...user, ...own, ...(folders.length > 0 && { role_dirs: folders }) };
}

/** Empty if there is no such file. */
export function readSettingText({ fs }: UserFiles, path: string): string {
  return isAbsent(fs, path) ? "" : readSmallFile(fs, path);
}

/** Throws an Error whose message is the cause. */
export function checkSettings(files: UserFiles, json: unknown, isProject: boolean): Static<typeof SettingFile> {
  const file = checkKeys(json);
  if (!file.external_directory) return file;
  if (!isProject)
    throw new Error(`"external_directory" belongs in a project's ${CONFIG_DIR_NAME}/subagents/setting.json`);
  return { ...file, external_directory: [...new Set(file.external_directory.map((entry) => canonical(files, entry)))] };
}

function checkKeys(file: unknown): Static<typeof SettingFile> {
  if (Value.Check(SettingFile, file)) return file;
  if (!isRecord(file)) throw new Error("it must hold a JSON object");
  const schemas = new Map(Object.entries(SettingFile.properties));
  const faults = Object.entries(file).flatMap(([key, value]) => {
    const schema = schemas.get(key);
    if (key === "role_models" && schema && !Value.Check(schema, value))
      return `"role_models" must map role ids to models, as in {"explore": "haiku"}, not ${shown(value)}`;
    if (schema) return Value.Check(schema, value) ? [] : `"${key}" must be ${expectation(schema)}, not ${shown(value)}`;
    const known = [...schemas.keys()].filter((name) => name !== "$schema");
    const likely = likelyKey(key, known);
    return `unknown key ${shown(key)} (${likely ? `did you mean "${likely}"?` : `the keys are ${known.join(", ")}`})`;
  });
  throw new Error(faults.slice(0, 3).join("; "));
}

/** Takes comments and trailing commas too. A text with no value is an empty object. */
export function parseJson(text: string): unknown {
  const plain = parsedIfJson(text || "{}");
  if (isRecord(plain)) return plain;
  // Loading this would be a fifth of what we add to Pi's start, and most files do not need it.
  const { parseTree, getNodeValue, printParseErrorCode }: typeof Jsonc = createRequire(import.meta.url)("jsonc-parser");
  const errors: Jsonc.ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [fault] = errors;
  if (!fault) return tree ? getNodeValue(tree) : {};
  const cause = printParseErrorCode(fault.error).replace(/\B[A-Z]/g, " $&");
  const line = text.slice(0, fault.offset).split("\n").length;
  throw new Error(`it is not valid JSON (line ${line}: ${cause.toLowerCase()})`);
}

function canonical({ fs, home }: UserFiles, entry: string): string {
  const path = expandHome(entry, home);
  const fault = (cause: string): Error => new Error(`"external_directory" entry ${JSON.stringify(entry)} ${cause}`);
  if (!isAbsolute(path)) throw fault("must be absolute, or start with ~ or $HOME");
  if (!fs.existsSync(path)) throw fault("does not exist");
  if (!fs.statSync(path).isDirectory()) throw fault("is not a directory");
  return fs.realpathSync(path);
}
