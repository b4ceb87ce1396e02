import { Type } from "@sinclair/typebox";

/** A longer delay overflows Node's timers, which then fire at once. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const names = Type.Array(Type.String({ minLength: 1 }));

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export const ISOLATIONS = ["process", "worktree", "both"] as const;

/** The keys of a role file, as a snapshot keeps them. */
export const roleKeys = {
  description: Type.Optional(Type.String()),
  tools: Type.Optional(names),
  disallowedTools: Type.Optional(names),
  readonly: Type.Optional(Type.Boolean()),
  thinking: Type.Optional(Type.Enum([...THINKING_LEVELS])),
  model: Type.Optional(Type.String()),
  allowSubagents: Type.Optional(Type.Boolean()),
  extensions: Type.Optional(names),
  excludeExtensions: Type.Optional(names),
  skills: Type.Optional(names),
  inheritSkills: Type.Optional(Type.Boolean()),
  contextFiles: Type.Optional(Type.Boolean()),
  systemPromptMode: Type.Optional(Type.Enum(["append", "replace"])),
  maxTurns: Type.Optional(Type.Integer({ minimum: 1 })),
  timeoutMs: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_TIMEOUT_MS })),
  isolation: Type.Optional(Type.Enum(["none", ...ISOLATIONS])),
  outputSchema: Type.Optional(Type.Record(Type.String(), Type.Unknown())),
  maxCost: Type.Optional(Type.Number({ exclusiveMinimum: 0 })),
  fallbackModels: Type.Optional(names),
  verify: Type.Optional(Type.String({ minLength: 1 })),
};

export const RoleSnapshot = Type.Object({
  id: Type.String(),
  source: Type.String(),
  contentHash: Type.String(),
  prompt: Type.String(),
  ...roleKeys,
});
