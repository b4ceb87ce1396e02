/** An agent, as its parent's file holds it. */
import { type Static, Type } from "@sinclair/typebox";
import { Role, roleKeys } from "./role.ts";

export const Identity = Type.Object({
  sessionId: Type.String({ minLength: 1 }),
  sessionFile: Type.String({ minLength: 1 }),
});
export type Identity = Static<typeof Identity>;

export const ModelRef = Type.Object({ provider: Type.String(), id: Type.String() });
export type ModelRef = Static<typeof ModelRef>;

/** A point in a session file. */
const Conversation = Type.Object({
  sessionFile: Type.String(),
  leafId: Type.Union([Type.String(), Type.Null()]),
  /** A digest of the model, the directory and the system prompt that its last request was made with. */
  sentWith: Type.Optional(Type.String()),
});
export type Conversation = Static<typeof Conversation>;

/** How an agent's model and thinking level are chosen. Without a pattern it gets its parent's model. */
const ModelChoice = Type.Object({
  pattern: Type.Optional(Type.String()),
  /** A call or the user gave the pattern, and not a role. Nothing stands in for such a model. */
  isNamed: Type.Optional(Type.Boolean()),
  thinking: roleKeys.thinking,
  parentModel: Type.Optional(ModelRef),
  /** Absent for a change of model, which keeps the agent's level. */
  parentThinking: roleKeys.thinking,
});
export type ModelChoice = Static<typeof ModelChoice>;

/** Where the work of an agent with worktree isolation is. `target` is its authorised directory, in that repository. */
export const Branch = Type.Object({ name: Type.String(), target: Type.String(), worktree: Type.String() });
export type Branch = Static<typeof Branch>;

export const AgentRecord = Type.Object({
  ...Identity.properties,
  roleSnapshot: Role,
  state: Type.Enum(["opening", "running", "idle", "interrupted"]),
  /** With `interrupted`: it does not wait to be continued, since it was stopped or its lead went on without it. */
  stopped: Type.Optional(Type.Boolean()),
  hasChildren: Type.Optional(Type.Boolean()),
  /** The model choice and fork for its next session, until its history records them. */
  pending: Type.Optional(Type.Object({ choice: ModelChoice, fork: Type.Optional(Conversation) })),
  /** Absent after a task that left neither a branch nor a worktree. */
  branch: Type.Optional(Branch),
  /** The sibling whose work it builds on. */
  base: Type.Optional(Type.Object({ name: Type.String(), ...Identity.properties })),
});
export type AgentRecord = Static<typeof AgentRecord>;

export const nameOf = ({ provider, id }: ModelRef): string => `${provider}/${id}`;
