/** Settings as people type and read them. */
import { SettingFile } from "../delegation/settings.ts";
import { commaSeparated, parsedIfJson } from "../shared/text.ts";

export interface Described {
  type?: string;
  enum?: unknown[];
  default?: unknown;
  description?: string;
}

const { $schema: _, ...properties } = SettingFile.properties;
export const SETTINGS: Map<string, Described> = new Map(Object.entries(properties));

/** What cannot be read is returned as text, for the file's own check to name the fault. */
export function valueFor(key: string, typed: string): unknown {
  const { type, enum: values } = SETTINGS.get(key) ?? {};
  if (/^(default)?$/i.test(typed)) return undefined;
  if (values) return typed.toLowerCase();
  if (type === "string") return typed;
  if (type === "array" && !typed.startsWith("[")) return commaSeparated(typed);
  if (type === "object" && !typed.startsWith("{"))
    return Object.fromEntries(
      commaSeparated(typed).map((item) => /^(.*?)\s*=\s*(.*)$/.exec(item)?.slice(1) ?? [item, ""]),
    );
  return parsedIfJson(type === "boolean" ? typed.toLowerCase() : typed.replace(/^\$/, ""));
}

/** The shortest form that reads back as the same value. */
export function textFor(key: string, value: unknown): string {
  const json = JSON.stringify(value) ?? "";
  const parts = Object.entries(value ?? {}).map(([id, item]) => (Array.isArray(value) ? item : `${id}=${item}`));
  const short = typeof value === "object" ? parts.join(", ") : String(value);
  return JSON.stringify(valueFor(key, short)) === json && value !== undefined ? short : json;
}
