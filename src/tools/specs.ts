/** What a model is told about our tools. Every character here is paid for in each request. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type TSchema, Type } from "@sinclair/typebox";
import { SubagentError } from "../model/errors.ts";
import { GIT_READ, ISOLATIONS, MAX_TIMEOUT_MS, type Role, roleAllows, SUBMIT_RESULT } from "../model/role.ts";
import { OUTCOMES } from "../model/task.ts";
import { roleList } from "../roles/list.ts";
import { field, listAt } from "../shared/json.ts";
import type { Config, Mandate } from "../tree/ports.ts";
import type { ToolSpec } from "../tree/session-port.ts";

const MAX_NAME = 1_000;
const MAX_PROMPT = 1_000_000;

const text = (description: string, maxLength?: number) => Type.String({ description, ...(maxLength && { maxLength }) });
const flag = (description: string) => Type.Optional(Type.Boolean({ description }));
const milliseconds = (description: string) =>
  Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_TIMEOUT_MS, description }));
const list = <Item extends TSchema>(item: Item, description: string) =>
  Type.Optional(Type.Array(item, { description }));
const name = Type.String({ maxLength: MAX_NAME });

const create = {
  name: text("Short, and unique among your subagents", MAX_NAME),
  prompt: text("The whole task: it sees none of your conversation", MAX_PROMPT),
  agent_type: Type.Optional(text("Role; default general")),
  thinking: Type.Optional(Type.Enum(["off", "low", "medium", "high", "max"], { type: "string" })),
  cwd: Type.Optional(text("Absolute; your cwd (default) or an external directory")),
  model: Type.Optional(text("Id or part of one; default the role's or yours. A miss lists the choices", MAX_NAME)),
  base: Type.Optional(text("Name of a subagent to wait for, whose unmerged work this one then starts from", MAX_NAME)),
};
const ask = { name, prompt: Type.String({ maxLength: MAX_PROMPT }), isSteer: flag("Default false") };
const perTask = {
  wait: flag("Block, and return its report here, unless a message for you comes first"),
  timeout_ms: milliseconds("Stop the task after this long"),
  max_cost: Type.Optional(Type.Number({ exclusiveMinimum: 0, description: "Stop it after this many dollars" })),
  output_schema: Type.Optional(Type.Object({}, { description: "JSON Schema of an object: its result will fit it" })),
};

const MINIMAL = { subagent: Type.Object(create), ask_subagent: Type.Object(ask) };

/** The arguments of the full toolset. */
export const ARGUMENTS = {
  subagent: Type.Object({
    ...create,
    tools: list(name, "Only these of the role's tools"),
    context: Type.Optional(
      Type.Enum(["fresh", "fork"], { type: "string", description: "fork: give it a copy of your conversation" }),
    ),
    isolation: Type.Optional(
      Type.Enum([...ISOLATIONS], {
        type: "string",
        description: "worktree: its own Git branch, for parallel edits. process: its own process",
      }),
    ),
    ...perTask,
  }),
  ask_subagent: Type.Object({ ...ask, model: Type.Optional(text("Move it to this model", MAX_NAME)), ...perTask }),
  stop_subagent: Type.Object({ name, remove: flag("Also forget it, which frees its name") }),
  wait_subagents: Type.Object({
    names: list(name, "Default: all of yours"),
    until: Type.Optional(Type.Enum(["any", "all"], { type: "string", description: "Default all" })),
    timeout_ms: milliseconds("Stops only the wait"),
  }),
  list_subagents: Type.Object({ name: Type.Optional(text("Only this one and those below it", MAX_NAME)) }),
  merge_subagent: Type.Object({
    name,
    message: Type.Optional(text("Commit message; default from its first report", MAX_PROMPT)),
  }),
  message_parent: Type.Object({ message: Type.String({ maxLength: MAX_PROMPT }) }),
};

export const TASK_TOOLS = ["subagent", "ask_subagent"];

const GUIDANCE = [
  "Hand a task to a new named subagent. It works in the background and reports by itself: carry on, or end your turn and the report will wake you.",
  "Start independent tasks in one turn, and keep them from overlapping. Don't poll or redo them. Hold your final answer until the relevant reports are in.",
  "For related follow-up work, prefer ask_subagent to reuse a directly owned idle subagent.",
].join(" ");

const ASK = [
  "Give one of your own idle subagents, by name, a follow-up task. It keeps its conversation and reports again. A busy one refuses the task.",
  "With isSteer: true, steer one that is running instead: it reads the message before its next step, and makes no extra report.",
].join(" ");

export const onlyUserStops = (name: string): string =>
  `A steer stops nothing. To stop it, the user must run /agents stop ${name}`;

function spec(name: keyof typeof ARGUMENTS, description: string): ToolSpec {
  return { name, description, parameters: ARGUMENTS[name] };
}

export const MESSAGE_PARENT = spec(
  "message_parent",
  "Send your parent a question or urgent news, and carry on. Any answer comes later, as a message. It is not for your result, which is reported when you end.",
);

export const ENABLE: ToolSpec = {
  name: "enable_subagents",
  description:
    "Switch on the tools for handing tasks to background subagents. Call it when the user asks for subagents, or when work would go faster in parallel.",
  parameters: Type.Object({}),
};

/** What a codemode script gets: text, unless the call had both `wait` and a schema. */
const FOR_SCRIPTS = Type.Union([
  Type.String(),
  Type.Object({
    name: Type.String(),
    outcome: Type.Enum([...OUTCOMES]),
    output: Type.Unknown(),
    error: Type.Optional(Type.String()),
    usage: Type.Object({ input: Type.Number(), output: Type.Number(), cost: Type.Number() }),
  }),
]);

function describeSubagent(mandate: Mandate, { settings, toolLimits }: Config): string {
  if (mandate instanceof SubagentError) return GUIDANCE;
  return [
    GUIDANCE,
    "Roles:",
    roleList(mandate, toolLimits).text,
    `Your cwd: ${mandate.cwd}`,
    `External directories: ${mandate.externalDirectories.join(", ") || "none"}`,
    `At most ${settings.max_live_agents} agents in the whole tree can be live at once.${settings.max_queued_tasks > 0 ? " Further tasks are queued." : ""}`,
  ].join("\n");
}

/** Nothing here depends on live state, for the prompt cache's sake. */
export function delegatorSpecs(mandate: Mandate, config: Config, role?: Role): ToolSpec[] {
  const limit = role?.readonly ? "\nYour subagents are read-only, as you are." : "";
  const subagent = spec("subagent", describeSubagent(mandate, config) + limit);
  const canStop = config.toolset === "full" && (!role || roleAllows(role, "stop_subagent"));
  const askSubagent = spec("ask_subagent", canStop ? ASK : `${ASK} ${onlyUserStops("NAME")}`);
  if (config.toolset !== "full")
    return [
      { ...subagent, parameters: MINIMAL.subagent },
      { ...askSubagent, parameters: MINIMAL.ask_subagent },
    ];
  return [
    { ...subagent, outputSchema: FOR_SCRIPTS },
    { ...askSubagent, outputSchema: FOR_SCRIPTS },
    spec(
      "stop_subagent",
      "Stop one of your subagents and all below it. Returns its work so far, instead of a report. It can be asked again.",
    ),
    spec(
      "wait_subagents",
      "Block until your subagents report, and return the reports here. Returns early on a subagent's question or a message for you. Use it only when you cannot go on without them.",
    ),
    spec("list_subagents", "Show the agents below you, with state, activity, time and usage. Not for polling."),
    spec(
      "merge_subagent",
      "Land an idle subagent's worktree work in your checkout, as one commit. A conflict or a failed check changes nothing.",
    ),
  ];
}

// OpenAI's Responses API makes every argument required unless a tool says `strict: false`, which Pi leaves unsaid for
// a ChatGPT login and for custom providers. So we amend our tools in the request itself, at no cost to other APIs.

const OUR_TOOLS = [...Object.keys(ARGUMENTS), SUBMIT_RESULT, GIT_READ];

/** Lets optional arguments be null. Returns a copy, since Pi checks calls against the schema in the request. */
function withNulls(parameters: unknown): object {
  const required = listAt(parameters, "required");
  const properties = Object.entries(field(parameters, "properties") ?? {}).map(([key, schema]) => [
    key,
    required.includes(key) ? schema : { anyOf: [schema, { type: "null" }] },
  ]);
  return Object.assign({}, parameters, { properties: Object.fromEntries(properties) });
}

/** Only the Responses API has a function's name beside its type. */
function isOursAndUndecided(tool: unknown): tool is object {
  const isOurs = field(tool, "type") === "function" && OUR_TOOLS.includes(String(field(tool, "name")));
  return isOurs && typeof field(tool, "strict") !== "boolean";
}

/** Returns the function that removes the handler. */
export function keepArgumentsOptional(pi: ExtensionAPI): () => void {
  return pi.on("before_provider_request", ({ payload }, { model }) => {
    // Some models are given their tools among the messages.
    const tools = [payload, ...listAt(payload, "input")].flatMap((holder) => listAt(holder, "tools"));
    const refusesStrict = field(model?.compat, "supportsStrictMode") === false;
    for (const tool of tools.filter(isOursAndUndecided)) {
      // A null would not fit the caller's schema.
      if (refusesStrict && field(tool, "name") === SUBMIT_RESULT) continue;
      Object.assign(tool, refusesStrict ? { parameters: withNulls(field(tool, "parameters")) } : { strict: false });
    }
  });
}
