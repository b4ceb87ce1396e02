/**
 * Reads a role file. It either loads as its author meant it or is refused, and it never gives a child more than was
 * written.
 */
import { createHash } from "node:crypto";
import { dirname, resolve } from "node:path";
import { type Static, Type } from "@sinclair/typebox";
import { Compile } from "@sinclair/typebox/compile";
import { Value } from "@sinclair/typebox/value";
import { messageOf } from "../model/errors.ts";
import { ISOLATED, type Role, roleAllows, roleKeys } from "../model/role.ts";
import { hasScheme } from "../pi-compat/rules.ts";
import { expandHome } from "../settings/files.ts";
import { expectation, fold, likelyKey, shown } from "../shared/checking.ts";
import { isRecord, parsedIfJson } from "../shared/json.ts";
import { commaSeparated } from "../shared/text.ts";
import {
  confines,
  LIMITING_KEYS,
  limitsPower,
  looksLikeLimit,
  meaningOf,
  onlyObserves,
  type RoleKey,
} from "./foreign.ts";
import { splitRoleFile } from "./frontmatter.ts";
import { readAllowed, readDenied } from "./tool-lists.ts";

export interface RoleFile {
  /** Absent when the file says `enabled: false`. */
  role?: Role;
  /** What `extends` names, and the keys that the file sets back to their default. */
  base?: { id: string; unset: string[] };
  warnings: string[];
  ignored: string[];
}

interface Origin {
  source: string;
  home: string;
  /** False for a collection's file, which may have both tool lists. */
  isOwn: boolean;
}

/** Pi asks for no permission, so only `plan` changes anything. Any other mode is a guard that would be missing. */
const PERMISSION_MODES = ["default", "acceptEdits", "bypassPermissions", "plan"] as const;

const FileKeys = Type.Object({
  ...roleKeys,
  name: Type.Optional(Type.String()),
  extends: Type.Optional(Type.String()),
  enabled: Type.Optional(Type.Boolean()),
  noTools: Type.Optional(Type.Boolean()),
  isolated: Type.Optional(Type.Boolean()),
  permissionMode: Type.Optional(Type.Enum(PERMISSION_MODES)),
  defaultModel: roleKeys.model,
  skills: Type.Optional(Type.Union([Type.Boolean(), Type.Array(Type.String({ minLength: 1 }))])),
});

/** Compiled, because hundreds of files may be checked while Pi starts. */
const validator = Compile(FileKeys);

const word = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const text = (value: unknown): unknown => (typeof value === "object" ? value : String(value).trim());
const number = (value: unknown): unknown =>
  typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
const unless = (keyword: string, value: unknown): unknown => (word(value) === keyword ? undefined : value);

function flag(value: unknown): unknown {
  const typed = typeof value === "object" ? "" : String(value).trim();
  return /^(true|yes|on|1)$/i.test(typed) || (/^(false|no|off|0)$/i.test(typed) ? false : value);
}

function allOrNone(value: unknown): unknown {
  return word(value) === "all" || value === "*" || (word(value) === "none" ? false : flag(value));
}

const items = (value: unknown): unknown => (typeof value === "string" ? commaSeparated(value) : value);

function excludeExtensions(value: unknown, { source }: Origin): unknown {
  if (allOrNone(value) === true) return ["*"];
  if (allOrNone(value) === false) return undefined;
  const list = items(value);
  const locate = (item: string): string => (/^\.\.?[/\\]/.test(item) ? resolve(dirname(source), item) : item);
  return Value.Check(roleKeys.excludeExtensions, list) ? list.map(locate) : value;
}

function extensions(value: unknown, { source, home }: Origin): unknown {
  if (allOrNone(value) === true) return undefined;
  if (allOrNone(value) === false) return [];
  const list = items(value);
  const locate = (item: string): string => (hasScheme(item) ? item : resolve(dirname(source), expandHome(item, home)));
  return Value.Check(roleKeys.extensions, list) ? [...new Set(list.map(locate))] : value;
}

function isolation(value: unknown): unknown {
  const words = [value].flat().flatMap((item) => String(word(item)).split(/[\s,+]+/));
  const kinds = [...new Set(words)].sort().join();
  if (flag(value) === false || kinds === "") return "none";
  return kinds === "process,worktree" ? "both" : kinds;
}

/** From a value as typed to the value that the schema checks. Undefined means that the key sets nothing. */
const READERS: Record<RoleKey, (value: unknown, origin: Origin) => unknown> = {
  name: text,
  extends: word,
  description: text,
  model: (value) => unless("inherit", text(value)),
  defaultModel: (value) => unless("inherit", text(value)),
  thinking: (value) => (flag(value) === false || word(value) === "none" ? "off" : unless("inherit", word(value))),
  tools: readAllowed,
  disallowedTools: readDenied,
  noTools: flag,
  readonly: flag,
  permissionMode: (value) => PERMISSION_MODES.find((mode) => fold(mode) === fold(String(value))) ?? value,
  isolated: flag,
  allowSubagents: allOrNone,
  skills: (value) => items(allOrNone(value)),
  inheritSkills: flag,
  extensions,
  excludeExtensions,
  contextFiles: flag,
  systemPromptMode: word,
  maxTurns: (value) => (number(value) === 0 ? undefined : number(value)),
  timeoutMs: number,
  isolation,
  outputSchema: parsedIfJson,
  maxCost: (value) =>
    typeof value === "string" && /^\s*\$?\d*\.?\d+\s*$/.test(value) ? Number(value.replace("$", "")) : value,
  fallbackModels: items,
  verify: (value) => (value === false ? undefined : typeof value === "string" ? value.trim() : value),
  enabled: flag,
};

/** Throws an Error whose message names the key and the cause. */
export function readRoleFile(id: string, origin: Origin, content: string): RoleFile {
  const { entries, body } = splitRoleFile(content);
  const given = new Map<RoleKey, { typed: string; value: unknown }>();
  const ignored: string[] = [];
  const faults: string[] = [];
  const warnings: string[] = [];
  for (const [typed, raw] of entries) {
    const meaning = meaningOf(typed);
    // A blank sets nothing, except that `tools: ""` is an empty list.
    if (raw === null || (raw === "" && meaning?.key !== "tools" && meaning?.key !== "extensions")) continue;
    try {
      if (!meaning) {
        warnings.push(...ignoring(typed, raw));
        ignored.push(typed);
        continue;
      }
      const twin = given.get(meaning.key)?.typed;
      if (twin) throw new Error(`repeats "${twin}"`);
      given.set(meaning.key, { typed, value: readValue(meaning, raw, origin) });
    } catch (error) {
      if (meaning?.key === "skills") warnings.push(`${shown(typed)} is ignored: it ${messageOf(error)}`);
      else faults.push(`${shown(typed)} ${messageOf(error)}`);
    }
  }
  if (given.get("enabled")?.value === false) return { warnings: [], ignored: [] };
  if (origin.isOwn && given.has("tools") && given.has("disallowedTools"))
    faults.push(`"tools" and "disallowedTools" exclude each other; keep one`);
  if (faults.length > 0) throw new Error(faults.slice(0, 3).join("; "));

  const set = Object.fromEntries([...given].flatMap(([key, { value }]) => (value === undefined ? [] : [[key, value]])));
  if (!validator.Check(set)) throw new Error("its keys are not valid");
  const { name: _name, extends: base, enabled: _, ...keys } = set;
  const contentHash = createHash("sha256").update(content).digest("hex");
  const role: Role = { id, source: origin.source, contentHash, prompt: body, ...inOurKeys(keys) };
  if (role.allowSubagents && !roleAllows(role, "subagent"))
    warnings.push(`"allowSubagents" needs subagent among its tools`);
  const unset = [...given.keys()].filter((key) => !(key in set));
  return { role, ignored, warnings, ...(base && { base: { id: base, unset } }) };
}

/** Replaces the keys that are another way to set ours. Where two disagree, the stricter wins. */
function inOurKeys(file: Static<typeof FileKeys>): Partial<Role> {
  const { noTools, isolated, permissionMode, defaultModel, skills, ...keys } = file;
  const listsDelegation = !noTools && keys.tools?.some((tool) => /^\+?subagent$/.test(tool));
  return {
    ...(defaultModel && { model: defaultModel }),
    ...(skills === true && { inheritSkills: true }),
    ...(listsDelegation && { allowSubagents: true }),
    ...keys,
    ...(Array.isArray(skills) && { skills }),
    ...(skills === false && { skills: [], inheritSkills: false }),
    ...(isolated && ISOLATED),
    ...(noTools && { tools: [] }),
    ...(permissionMode === "plan" && { readonly: true }),
  };
}

function readValue({ key, negated }: { key: RoleKey; negated: boolean }, raw: unknown, origin: Origin): unknown {
  if (negated && typeof flag(raw) !== "boolean") throw new Error(`must be true or false, not ${shown(raw)}`);
  const value = READERS[key](negated ? !flag(raw) : raw, origin);
  const schema = FileKeys.properties[key];
  if (value === undefined || validator.Check({ [key]: value })) return value;
  throw new Error(
    `must be ${"anyOf" in schema ? "a list of names, or false" : expectation(schema)}, not ${shown(raw)}`,
  );
}

/** Returns the warnings for a key that is not ours, or throws if the role must not load without it. */
function ignoring(typed: string, value: unknown): string[] {
  if (fold(typed) === "hooks" && onlyObserves(value)) return [`its ${shown(typed)} are not run`];
  if (fold(typed) === "mcpservers") return [`its ${shown(typed)} are not started; it has those that Pi is set up with`];
  const likely = likelyKey(typed, LIMITING_KEYS, 0.7);
  if (likely) throw new Error(`is not a key; did you mean "${likely}"?`);
  const switchedOff = value === false && fold(typed) === "sandbox";
  if (confines(typed) && !switchedOff)
    throw new Error("limits the child in a way that is not supported here; remove it to run without that limit");
  const inner = isRecord(value) ? Object.keys(value) : [];
  const nested = inner.find(limitsPower);
  if (nested) throw new Error(`holds "${nested}", which counts only when it is not indented`);
  const warning = "looks like a limit, but is not one of ours and is ignored";
  if (looksLikeLimit(typed)) return [`${shown(typed)} ${warning}`];
  const limit = inner.find((key) => confines(key) || looksLikeLimit(key));
  return limit ? [`${shown(limit)} under ${shown(typed)} ${warning}`] : [];
}
