import { dirname, isAbsolute, join } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { expectation, shown } from "../shared/expectation.ts";
import { ISOLATIONS, MAX_TIMEOUT_MS } from "../shared/role-schema.ts";
import { messageOf, SubagentError } from "../tree/errors.ts";
import { expandHome, readSmallFile, type UserFiles } from "./files.ts";
import { likelyKey } from "./spelling.ts";

export const Toolset = Type.Enum(["minimal", "full"], { description: "Which tools a model gets.", default: "minimal" });

export const DEFAULTS = { max_depth: 4, max_live_agents: 8, ui_timeout_ms: 120_000, on_demand: false };

const count = (maximum: number, description: string, fallback?: number) =>
  Type.Optional(Type.Integer({ minimum: 1, maximum, description, ...(fallback && { default: fallback }) }));

export const SettingFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    external_directory: Type.Optional(
      Type.Array(Type.String(), { description: "Other directories that this project's agents may delegate into." }),
    ),
    max_depth: count(64, "How deep agents may nest.", DEFAULTS.max_depth),
    max_live_agents: count(1024, "Live agents in the whole tree.", DEFAULTS.max_live_agents),
    max_children_per_agent: count(1024, "Live direct children of one caller."),
    ui_timeout_ms: count(MAX_TIMEOUT_MS, "How long an agent's dialog stays open.", DEFAULTS.ui_timeout_ms),
    toolset: Type.Optional(Toolset),
    isolation: Type.Optional(
      Type.Enum(["none", ...ISOLATIONS], { description: "For new agents whose role names none.", default: "none" }),
    ),
    on_demand: Type.Optional(
      Type.Boolean({
        description: "Hide the tools until the model calls enable_subagents.",
        default: DEFAULTS.on_demand,
      }),
    ),
  },
  { additionalProperties: false, title: "pi-subagent-tree settings" },
);

export type Settings = Static<typeof SettingFile> & typeof DEFAULTS;

/**
 * Reads the user's settings, and lets the project's override them key by key. Throws INVALID_CONFIG for an invalid
 * file, and adds lesser problems to `warnings`.
 */
export function loadSettings(files: UserFiles, project: string | undefined, warnings: string[]): Settings {
  const read = (directory: string, isProject: boolean): Static<typeof SettingFile> => {
    const path = join(directory, "subagents", "setting.json");
    const misnamed = join(directory, "subagents", "settings.json");
    if (files.fs.existsSync(misnamed)) warnings.push(`${misnamed} is ignored: the file must be named setting.json.`);
    try {
      const hasFolder = files.fs.statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory();
      if (!hasFolder || !files.fs.lstatSync(path, { throwIfNoEntry: false })) return {};
      const file = parse(readSmallFile(files.fs, path));
      if (!file.external_directory) return file;
      if (!isProject)
        throw new Error(`"external_directory" belongs in a project's ${CONFIG_DIR_NAME}/subagents/setting.json`);
      return {
        ...file,
        external_directory: [...new Set(file.external_directory.map((entry) => canonical(files, entry)))],
      };
    } catch (error) {
      throw new SubagentError("INVALID_CONFIG", `${path}: ${messageOf(error)}. Fix the file, then run /reload.`);
    }
  };
  return { ...DEFAULTS, ...read(files.agentDir, false), ...(project && read(join(project, CONFIG_DIR_NAME), true)) };
}

function parse(text: string): Static<typeof SettingFile> {
  const file = parseJson(text);
  if (Value.Check(SettingFile, file)) return file;
  if (typeof file !== "object" || file === null || Array.isArray(file)) throw new Error("it must hold a JSON object");
  const schemas = new Map(Object.entries(SettingFile.properties));
  const faults = Object.entries(file).flatMap(([key, value]) => {
    const schema = schemas.get(key);
    if (schema) return Value.Check(schema, value) ? [] : `"${key}" must be ${expectation(schema)}, not ${shown(value)}`;
    const known = [...schemas.keys()].filter((name) => name !== "$schema");
    const likely = likelyKey(key, known);
    return `unknown key ${shown(key)} (${likely ? `did you mean "${likely}"?` : `the keys are ${known.join(", ")}`})`;
  });
  throw new Error(faults.slice(0, 3).join("; "));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not valid JSON, which allows no comments or trailing commas (${messageOf(error)})`);
  }
}

function canonical({ fs, home }: UserFiles, entry: string): string {
  const path = expandHome(entry, home);
  const fault = (cause: string): Error => new Error(`"external_directory" entry ${JSON.stringify(entry)} ${cause}`);
  if (!isAbsolute(path)) throw fault("must be absolute, or start with ~ or $HOME");
  if (!fs.existsSync(path)) throw fault("does not exist");
  if (!fs.statSync(path).isDirectory()) throw fault("is not a directory");
  return fs.realpathSync(path);
}
