/** What a model is told about our tools. Every character here is paid for in each request. */
import { Type } from "@sinclair/typebox";
import type { Caller } from "../tree/caller.ts";
import { SubagentError } from "../tree/errors.ts";
import { roleAllows } from "../tree/mandate.ts";
import type { Mandate, ToolSpec } from "../tree/ports.ts";
import { oneLine } from "./text.ts";

const MAX_NAME = 1_000;
const MAX_PROMPT = 1_000_000;
const MAX_ROLE_DESCRIPTION = 200;

const text = (description: string, maxLength?: number) => Type.String({ description, ...(maxLength && { maxLength }) });

export const SubagentArguments = Type.Object({
  name: text("Short, and unique among your subagents", MAX_NAME),
  prompt: text("The whole task: it sees none of your conversation", MAX_PROMPT),
  agent_type: Type.Optional(text("Role; default general")),
  thinking: Type.Optional(Type.Enum(["off", "low", "medium", "high", "max"], { type: "string" })),
  cwd: Type.Optional(text("Absolute; your cwd (default) or an external directory")),
});

export const AskArguments = Type.Object({
  name: Type.String({ maxLength: MAX_NAME }),
  prompt: Type.String({ maxLength: MAX_PROMPT }),
  isSteer: Type.Optional(Type.Boolean({ description: "Default false" })),
});

const GUIDANCE = [
  "Hand a task to a new named subagent. It works in the background and reports by itself: carry on, or end your turn and the report will wake you.",
  "Start independent tasks in one turn, and keep them from overlapping. Don't poll or redo them. Hold your final answer until the relevant reports are in.",
  "For related follow-up work, prefer ask_subagent to reuse a directly owned idle subagent.",
].join(" ");

const ASK = [
  "Give one of your own idle subagents, by name, a follow-up task. It keeps its conversation and reports again. A busy one refuses; nothing is queued.",
  "With isSteer: true, steer one that is running instead: it reads the message before its next step, and makes no extra report.",
].join(" ");

function describeSubagent(mandate: Mandate, maxLiveAgents: number): string {
  if (mandate instanceof SubagentError) return GUIDANCE;
  const roles = mandate.roles.map(({ id, description }) =>
    description ? `- ${id}: ${oneLine(description, MAX_ROLE_DESCRIPTION)}` : `- ${id}`,
  );
  return [
    GUIDANCE,
    "Roles:",
    ...roles,
    `Your cwd: ${mandate.cwd}`,
    `External directories: ${mandate.externalDirectories.join(", ") || "none"}`,
    `At most ${maxLiveAgents} agents can be live at once.`,
  ].join("\n");
}

/** Every tool that a caller could be offered. Nothing in it depends on live state, for the prompt cache's sake. */
export function allSpecs(caller: Caller): ToolSpec[] {
  const { limits } = caller.scope.ports.config();
  return [
    {
      name: "subagent",
      description: describeSubagent(caller.mandate, limits.maxLiveAgents),
      parameters: SubagentArguments,
    },
    { name: "ask_subagent", description: ASK, parameters: AskArguments },
  ];
}

/** A root whose settings are broken keeps its tools, so that using one says what is wrong. */
export function offeredSpecs(caller: Caller): ToolSpec[] {
  const { agent, mandate } = caller;
  if (!agent) return allSpecs(caller);
  return mandate instanceof SubagentError ? [] : allSpecs(caller).filter(({ name }) => roleAllows(agent.role, name));
}
