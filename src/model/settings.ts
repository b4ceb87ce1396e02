/** The keys of `setting.json`, and the flags of the command line. */
import { type Static, Type } from "@sinclair/typebox";
import { ISOLATIONS, MAX_TIMEOUT_MS } from "./role.ts";

export const Toolset = Type.Enum(["minimal", "full"], {
  description: "Which tools a model gets.",
  default: "minimal",
});

export type Toolset = Static<typeof Toolset>;

/** Each of these acts on the whole repository or terminal at a session's start or end, and would for every child. */
const EXCLUDED_BY_DEFAULT = ["pi-rewind", "pi-notify", "pi-powerline-footer", "pi-autoname"];

export const DEFAULTS = {
  max_depth: 4,
  max_live_agents: 8,
  max_queued_tasks: 256,
  ui_timeout_ms: 120_000,
  report_wake: "batch",
  on_demand: false,
  on_reload: "keep",
  on_switch: "ask",
  on_quit: "stop",
  on_usage_limit: "stop",
  notify: true,
  detached_timeout_ms: 3_600_000,
  verify_timeout_ms: 600_000,
  worktree_base: "working",
  worktree_timeout_ms: 600_000,
  exclude_extensions: EXCLUDED_BY_DEFAULT,
} as const;

const nonBlank = Type.String({ pattern: "\\S" });

const count = (maximum: number, description: string, fallback?: number) =>
  Type.Optional(Type.Integer({ minimum: 1, maximum, description, ...(fallback && { default: fallback }) }));

const dollars = (description: string) =>
  Type.Optional(Type.Number({ exclusiveMinimum: 0, description: `${description} In dollars.` }));

export const SettingFile = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    external_directory: Type.Optional(
      Type.Array(Type.String(), { description: "Other directories that this project's agents may delegate into." }),
    ),
    max_depth: count(64, "How deep agents may nest.", DEFAULTS.max_depth),
    max_live_agents: count(1024, "Live agents in the whole tree.", DEFAULTS.max_live_agents),
    max_children_per_agent: count(1024, "Live direct children of one caller."),
    max_queued_tasks: Type.Optional(
      Type.Integer({
        minimum: 0,
        maximum: 4096,
        description: "Tasks that may wait for a slot, or for the agent that they build on.",
        default: DEFAULTS.max_queued_tasks,
      }),
    ),
    max_task_cost: dollars("The most that one task, with its descendants, may cost."),
    max_session_cost: dollars("The most that all of a session's agents may cost."),
    fallback_models: Type.Optional(
      Type.Array(nonBlank, { description: "Models that a task goes on with when its provider fails, in order." }),
    ),
    verify_timeout_ms: count(MAX_TIMEOUT_MS, "How long a role's verify command may take.", DEFAULTS.verify_timeout_ms),
    ui_timeout_ms: count(MAX_TIMEOUT_MS, "How long an agent's dialog stays open.", DEFAULTS.ui_timeout_ms),
    toolset: Type.Optional(Toolset),
    report_wake: Type.Optional(
      Type.Enum(["batch", "each"], {
        description: "Whether a parent that only waits is woken once for the rest of a batch, or for each report.",
        default: DEFAULTS.report_wake,
      }),
    ),
    isolation: Type.Optional(
      Type.Enum(["none", ...ISOLATIONS], { description: "For new agents whose role names none.", default: "none" }),
    ),
    worktree_base: Type.Optional(
      Type.Enum(["working", "head"], {
        description: "What a new worktree starts from: your files as they are, or only the last commit.",
        default: DEFAULTS.worktree_base,
      }),
    ),
    worktree_setup: Type.Optional(Type.String({ description: "A shell command to run in each new worktree." })),
    worktree_timeout_ms: count(
      MAX_TIMEOUT_MS,
      "How long worktree_setup, or one Git command, may take.",
      DEFAULTS.worktree_timeout_ms,
    ),
    on_demand: Type.Optional(
      Type.Boolean({
        description: "Hide the tools until the model calls enable_subagents.",
        default: DEFAULTS.on_demand,
      }),
    ),
    on_reload: Type.Optional(
      Type.Enum(["keep", "stop"], { description: "What /reload does to running agents.", default: DEFAULTS.on_reload }),
    ),
    on_switch: Type.Optional(
      Type.Enum(["ask", "keep", "stop"], {
        description: "What a change of session does to running agents. Outside the terminal, ask means stop.",
        default: DEFAULTS.on_switch,
      }),
    ),
    on_quit: Type.Optional(
      Type.Enum(["stop", "detach"], {
        description: "What a quit does to running agents. Detached ones call the model unattended.",
        default: DEFAULTS.on_quit,
      }),
    ),
    detached_timeout_ms: count(MAX_TIMEOUT_MS, "How long a detached Pi may work.", DEFAULTS.detached_timeout_ms),
    on_usage_limit: Type.Optional(
      Type.Enum(["stop", "wait"], {
        description: "Whether tasks end when their model's quota is spent, or pause until it resets.",
        default: DEFAULTS.on_usage_limit,
      }),
    ),
    notify: Type.Optional(
      Type.Boolean({
        description: "Send a terminal notification and a bell when agents need you, pause or have finished.",
        default: DEFAULTS.notify,
      }),
    ),
    notify_command: Type.Optional(
      Type.String({ description: "A shell command that gets each of those alerts as JSON. Not for a project's file." }),
    ),
    tool_limits: Type.Optional(
      Type.Enum(["all", "denied", "none"], {
        description: "Which limits on the root's tools bind its agents too. With denied, --tools does not.",
        default: "all",
      }),
    ),
    exclude_extensions: Type.Optional(
      Type.Array(nonBlank, {
        description: "Extensions that agents do not run: package names, file names or * patterns.",
        default: EXCLUDED_BY_DEFAULT,
      }),
    ),
    role_dirs: Type.Optional(
      Type.Array(nonBlank, {
        description: "More folders of roles, read with their subfolders. A relative path is in the project.",
      }),
    ),
    role_models: Type.Optional(
      Type.Record(Type.String(), nonBlank, { description: "A model pattern by role id, or for * (any role)." }),
    ),
  },
  { additionalProperties: false, title: "pi-subagent-tree settings" },
);

export type Settings = Static<typeof SettingFile> & Required<Pick<Static<typeof SettingFile>, keyof typeof DEFAULTS>>;

/** A child also recognises other copies of this package by this flag, and leaves them out. */
export const TOOLSET_FLAG = "subagents-toolset";
export const STRICT_FLAG = "subagents-strict";
