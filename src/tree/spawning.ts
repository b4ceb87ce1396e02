/** How a new agent's role, model, directory and isolation follow from the order, the role's file and the settings. */
import type { Task } from "./opening.ts";
import type { Config, Conversation, Delegation } from "./ports.ts";
import type { Isolation, ModelRef, Role, Thinking } from "./types.ts";

export interface Spawn {
  agentType?: string;
  cwd?: string;
  model?: string;
  thinking?: Thinking;
  tools?: string[];
  isolation?: Isolation;
  /** The conversation that its history starts as a copy of. */
  fork?: Conversation;
  /** What it inherits when neither the order nor the role says otherwise. */
  parent: { model?: ModelRef; thinking: Thinking };
}

/** The order comes before the role, and the role before the parent or the settings. */
export function planSpawn(spawn: Spawn, delegation: Delegation, config: Config): { role: Role } & Pick<Task, "birth"> {
  const chosen = delegation.role(spawn.agentType ?? "general", spawn.tools);
  const isolation = spawn.isolation ?? chosen.isolation ?? config.isolation;
  const pattern = spawn.model ?? chosen.model;
  const choice = {
    pattern: pattern === "inherit" ? undefined : pattern,
    thinking: spawn.thinking ?? chosen.thinking,
    parentModel: spawn.parent.model,
    parentThinking: spawn.parent.thinking,
  };
  return {
    role: { ...chosen, ...(isolation && { isolation }) },
    birth: { cwd: spawn.cwd ?? delegation.cwd, choice, fork: spawn.fork },
  };
}
