/** What an agent is given and allowed: role, model, directory and isolation, and whether it may delegate in turn. */

import type { Conversation, ModelChoice, ModelRef } from "../model/agent.ts";
import { ADVICE, quote, SubagentError } from "../model/errors.ts";
import { canWrite, ISOLATED, type Isolation, isolates, type Role, roleAllows, type Thinking } from "../model/role.ts";
import type { Settings } from "../model/settings.ts";
import type { Agent, Parent } from "./agent.ts";
import type { Config, Delegation, Mandate, Target } from "./ports.ts";
import type { Task } from "./task/execution.ts";

export interface Spawn {
  agentType?: string;
  cwd?: string;
  model?: string;
  thinking?: Thinking;
  tools?: string[];
  isolation?: Isolation;
  /** The name of the sibling whose work it builds on. */
  base?: string;
  /** Can lower the role's limit, never raise it. */
  maxTurns?: number;
  /** Takes its extensions, skills and delegation away. */
  isolated?: boolean;
  /** The conversation that its history starts as a copy of. */
  fork?: Conversation;
  /** What it inherits when neither the order nor the role says otherwise. */
  parent: { model?: ModelRef; thinking: Thinking };
}

/** A call can add isolation to the role's, never remove it. */
function combined(usual: Isolation | undefined, asked: Isolation | undefined): Isolation | undefined {
  if (!asked || asked === "none") return usual;
  return !usual || usual === "none" || usual === asked ? asked : "both";
}

export function modelFor(role: Role, { role_models: roleModels = {} }: Settings): string | undefined {
  const entry = (id: string): string | undefined =>
    Object.entries(roleModels).find(([key]) => key.trim().toLowerCase() === id)?.[1];
  return entry(role.id) ?? role.model ?? entry("*");
}

/** Undefined stands for the parent's model. */
export function patternOf(typed: string | undefined): string | undefined {
  return typed?.trim().toLowerCase() === "inherit" ? undefined : typed?.trim();
}

/** A change of model that a call or the user asks for. */
export function namedModel(typed: string, parentModel: ModelRef | undefined): ModelChoice {
  return { pattern: patternOf(typed), isNamed: true, parentModel };
}

/** The call's arguments override the role, and the role overrides the parent and the settings. */
export function planSpawn(spawn: Spawn, delegation: Delegation, config: Config): { role: Role } & Pick<Task, "birth"> {
  const chosen = delegation.role(spawn.agentType ?? "general", spawn.tools);
  const asked = combined(chosen.isolation ?? config.settings.isolation, spawn.isolation);
  const isolation = spawn.base ? combined(asked, "worktree") : asked;
  const maxTurns = spawn.maxTurns && Math.min(spawn.maxTurns, chosen.maxTurns ?? spawn.maxTurns);
  const choice = {
    pattern: patternOf(spawn.model ?? modelFor(chosen, config.settings)),
    isNamed: spawn.model !== undefined || undefined,
    thinking: spawn.thinking ?? chosen.thinking,
    parentModel: spawn.parent.model,
    parentThinking: spawn.parent.thinking,
  };
  return {
    role: {
      ...chosen,
      ...(spawn.isolated && { ...ISOLATED, allowSubagents: false }),
      ...(isolation && { isolation }),
      ...(maxTurns && { maxTurns }),
    },
    birth: { cwd: spawn.cwd ?? delegation.cwd, choice, fork: spawn.fork },
  };
}

/** The sibling that a new agent is to build on. */
export function baseFor(top: Parent, name: string, baseName: string): Agent {
  const refuse = (fault: string): SubagentError => new SubagentError("INVALID_ARGUMENT", `"base" ${fault}`);
  const fitting = [...top.children.values()].filter(({ role }) => isolates(role, "worktree"));
  const base = fitting.find((agent) => agent.name === baseName);
  if (base) return base;
  if (baseName === name) throw refuse("names the new subagent itself. Name another, or leave it out.");
  if (top.children.has(baseName))
    throw refuse(`names ${quote(baseName)}, which has no worktree: its changes are in place already. Leave it out.`);
  const choices =
    fitting.length > 0
      ? `Use one of ${fitting
          .slice(-20)
          .map((agent) => quote(agent.name))
          .join(", ")}, or create`
      : "Create";
  throw refuse(`names ${quote(baseName)}, and you have no such subagent. ${choices} that one first.`);
}

/** Decides whether a child may delegate. Only if so are its project's roles and settings read. */
export function mandateOf({ role, path }: Agent, target: Target, { settings }: Config): Mandate {
  if (!(role.allowSubagents ?? target.external) || !roleAllows(role, "subagent")) {
    return new SubagentError(
      "DELEGATION_DISABLED",
      `Role ${quote(role.id)} may not delegate here. ${ADVICE.doItYourself}`,
    );
  }
  if (path.length < settings.max_depth) return target.delegation();
  const message = `Agents nest at most ${settings.max_depth} deep (max_depth). ${ADVICE.doItYourself}`;
  return new SubagentError("DEPTH_LIMIT", message);
}

/** Throws if the user is planning, and this agent could change files. */
export function refuseWhilePlanning({ role }: Agent, { toolLimits, mandate }: Config): void {
  if (!toolLimits?.isPlanning || !canWrite(role)) return;
  const readOnly = mandate instanceof SubagentError ? [] : mandate.roles.filter((other) => !canWrite(other));
  const ids = readOnly.slice(0, 10).map(({ id }) => id);
  const choices = ids.length > 0 ? ` These roles cannot: ${ids.join(", ")}.` : "";
  const cause = `The user is planning, and the role ${quote(role.id)} can change files`;
  throw new SubagentError("DELEGATION_DISABLED", `${cause}, so it gets no work until /plan:approve.${choices}`);
}

/** The same mandate for an agent in a worktree, which knows its directory by the worktree's path. */
export function seenFrom(cwd: string, mandate: Mandate): Mandate {
  if (mandate instanceof SubagentError) return mandate;
  return {
    cwd,
    roles: mandate.roles,
    collections: mandate.collections,
    externalDirectories: mandate.externalDirectories,
    role: (id, tools) => mandate.role(id, tools),
    enter: (requested, ...rest) => mandate.enter(requested === cwd ? mandate.cwd : requested, ...rest),
  };
}
