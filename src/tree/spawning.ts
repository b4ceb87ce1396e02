/** How a new agent's role, model, directory and isolation follow from the order, the role's file and the settings. */
import type { Task } from "./opening.ts";
import type { Config, Delegation } from "./ports.ts";
import type { Conversation, Isolation, ModelRef, Role, Thinking } from "./types.ts";

export interface Spawn {
  agentType?: string;
  cwd?: string;
  model?: string;
  thinking?: Thinking;
  tools?: string[];
  isolation?: Isolation;
  /** It can lower the role's limit, and never raise it. */
  maxTurns?: number;
  /** The conversation that its history starts as a copy of. */
  fork?: Conversation;
  /** What it inherits when neither the order nor the role says otherwise. */
  parent: { model?: ModelRef; thinking: Thinking };
}

/** A call can add to an isolation, and never take from it. */
function combined(usual: Isolation | undefined, asked: Isolation | undefined): Isolation | undefined {
  if (!asked || asked === "none") return usual;
  return !usual || usual === "none" || usual === asked ? asked : "both";
}

export function modelFor(role: Role, roleModels: Config["roleModels"]): string | undefined {
  const entry = (id: string): string | undefined =>
    Object.entries(roleModels).find(([key]) => key.trim().toLowerCase() === id)?.[1];
  return entry(role.id) ?? role.model ?? entry("*");
}

/** Undefined stands for the parent's model. */
export function patternOf(typed: string | undefined): string | undefined {
  return typed?.trim().toLowerCase() === "inherit" ? undefined : typed?.trim();
}

/** The order comes before the role, and the role before the parent or the settings. */
export function planSpawn(spawn: Spawn, delegation: Delegation, config: Config): { role: Role } & Pick<Task, "birth"> {
  const chosen = delegation.role(spawn.agentType ?? "general", spawn.tools);
  const isolation = combined(chosen.isolation ?? config.isolation, spawn.isolation);
  const maxTurns = spawn.maxTurns && Math.min(spawn.maxTurns, chosen.maxTurns ?? spawn.maxTurns);
  const choice = {
    pattern: patternOf(spawn.model ?? modelFor(chosen, config.roleModels)),
    thinking: spawn.thinking ?? chosen.thinking,
    parentModel: spawn.parent.model,
    parentThinking: spawn.parent.thinking,
  };
  return {
    role: { ...chosen, ...(isolation && { isolation }), ...(maxTurns && { maxTurns }) },
    birth: { cwd: spawn.cwd ?? delegation.cwd, choice, fork: spawn.fork },
  };
}
