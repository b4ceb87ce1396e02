/**
 * Reads a role file. It either loads as its author meant it or is refused, and it never gives a child more than was
 * written.
 */
import { createHash } from "node:crypto";
import { dirname, resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { expectation, shown } from "../shared/expectation.ts";
import { roleKeys } from "../shared/role-schema.ts";
import { messageOf } from "../tree/errors.ts";
import { roleAllows } from "../tree/role.ts";
import type { Role } from "../tree/types.ts";
import { expandHome } from "./files.ts";
import { confines, LIMITING_KEYS, limitsPower, meaningOf, type RoleKey } from "./foreign.ts";
import { splitRoleFile } from "./frontmatter.ts";
import { likelyKey } from "./spelling.ts";
import { readAllowed, readDenied } from "./tool-lists.ts";

export interface RoleFile {
  /** Absent when the file says `enabled: false`. */
  role?: Role;
  warnings: string[];
  ignored: string[];
}

interface Origin {
  source: string;
  home: string;
}

const FileKeys = Type.Object({
  ...roleKeys,
  name: Type.Optional(Type.String()),
  enabled: Type.Optional(Type.Boolean()),
  noTools: Type.Optional(Type.Boolean()),
});

const word = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const text = (value: unknown): unknown => (typeof value === "object" ? value : String(value).trim());
const number = (value: unknown): unknown =>
  typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
const unless = (keyword: string, value: unknown): unknown => (word(value) === keyword ? undefined : value);

function flag(value: unknown): unknown {
  const typed = typeof value === "object" ? "" : String(value).trim();
  return /^(true|yes|on|1)$/i.test(typed) || (/^(false|no|off|0)$/i.test(typed) ? false : value);
}

function extensions(value: unknown, { source, home }: Origin): unknown {
  if (flag(value) === true || word(value) === "all") return undefined;
  if (flag(value) === false || word(value) === "none") return [];
  const list: unknown =
    typeof value === "string"
      ? value
          .split(",")
          .map((item) => item.trim())
          .filter(Boolean)
      : value;
  const locate = (item: string): string =>
    /^[a-z]{3,}:/.test(item) ? item : resolve(dirname(source), expandHome(item, home));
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
  description: text,
  model: (value) => unless("inherit", text(value)),
  thinking: (value) => (flag(value) === false || word(value) === "none" ? "off" : unless("inherit", word(value))),
  tools: readAllowed,
  disallowedTools: readDenied,
  noTools: flag,
  readonly: flag,
  allowSubagents: flag,
  extensions,
  contextFiles: flag,
  systemPromptMode: word,
  maxTurns: number,
  timeoutMs: number,
  isolation,
  enabled: flag,
};

/** Throws an Error whose message names the key and the cause. */
export function readRoleFile(id: string, origin: Origin, content: string): RoleFile {
  const { entries, body } = splitRoleFile(content);
  const given = new Map<RoleKey, { typed: string; value: unknown }>();
  const ignored: string[] = [];
  const faults: string[] = [];
  for (const [typed, raw] of entries) {
    const meaning = meaningOf(typed);
    // A blank sets nothing, except that `tools: ""` is an empty list.
    if (raw === null || (raw === "" && meaning?.key !== "tools" && meaning?.key !== "extensions")) continue;
    try {
      if (!meaning) {
        checkIgnorable(typed, raw);
        ignored.push(typed);
        continue;
      }
      const twin = given.get(meaning.key)?.typed;
      if (twin) throw new Error(`repeats "${twin}"`);
      given.set(meaning.key, { typed, value: readValue(meaning, raw, origin) });
    } catch (error) {
      faults.push(`${shown(typed)} ${messageOf(error)}`);
    }
  }
  if (given.get("enabled")?.value === false) return { warnings: [], ignored: [] };
  if (given.has("tools") && given.has("disallowedTools"))
    faults.push(`"tools" and "disallowedTools" exclude each other; keep one`);
  if (faults.length > 0) throw new Error(faults.slice(0, 3).join("; "));

  const set = Object.fromEntries([...given].flatMap(([key, { value }]) => (value === undefined ? [] : [[key, value]])));
  Value.Assert(FileKeys, set);
  const { name, enabled: _, noTools, ...keys } = set;
  const contentHash = createHash("sha256").update(content).digest("hex");
  const role: Role = { id, source: origin.source, contentHash, prompt: body, ...keys, ...(noTools && { tools: [] }) };
  const warnings: string[] = [];
  if (name && name.toLowerCase() !== id)
    warnings.push(`its name ${shown(name)} is not used; the role is "${id}", after the file`);
  if (role.allowSubagents && !roleAllows(role, "subagent"))
    warnings.push(`"allowSubagents" needs subagent among its tools`);
  return { role, ignored, warnings };
}

function readValue({ key, negated }: { key: RoleKey; negated: boolean }, raw: unknown, origin: Origin): unknown {
  if (negated && typeof flag(raw) !== "boolean") throw new Error(`must be true or false, not ${shown(raw)}`);
  const value = READERS[key](negated ? !flag(raw) : raw, origin);
  const schema = FileKeys.properties[key];
  if (value === undefined || Value.Check(schema, value)) return value;
  throw new Error(`must be ${expectation(schema)}, not ${shown(raw)}`);
}

function checkIgnorable(typed: string, value: unknown): void {
  const likely = likelyKey(typed, LIMITING_KEYS, 0.7);
  if (likely) throw new Error(`is not a key; did you mean "${likely}"?`);
  const switchedOff = value === false && /^(isolated|sandbox)$/i.test(typed);
  if (confines(typed) && !switchedOff)
    throw new Error("limits the child in a way that is not supported here; remove it to run without that limit");
  const nested = typeof value === "object" && Object.keys(value ?? {}).find(limitsPower);
  if (nested) throw new Error(`holds "${nested}", which counts only when it is not indented`);
}
