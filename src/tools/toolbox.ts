/** From a tool call to the tree's operation, for the root and for children alike. */
import type { Static, TObject } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { Caller } from "../tree/caller.ts";
import { asRefusal, SubagentError } from "../tree/errors.ts";
import { ask, create, steer } from "../tree/operations.ts";
import type { Toolbox, ToolCall, ToolResult } from "../tree/ports.ts";
import { cleanArguments } from "./arguments.ts";
import { letter } from "./letters.ts";
import { failure, handedOver } from "./results.ts";
import { AskArguments, offeredSpecs, SubagentArguments } from "./specs.ts";

type Handler = (caller: Caller, call: ToolCall, signal: AbortSignal) => Promise<ToolResult>;

function handler<Schema extends TObject>(
  schema: Schema,
  run: (caller: Caller, args: Static<Schema>, signal: AbortSignal, call: ToolCall) => Promise<ToolResult>,
): Handler {
  return (caller, call, signal) => {
    Value.Assert(schema, call.args);
    return run(caller, call.args, signal, call);
  };
}

const HANDLERS: Record<string, Handler> = {
  subagent: handler(SubagentArguments, async (caller, args, signal, call) => {
    const delegation = caller.delegation();
    const role = delegation.role(args.agent_type?.trim() || "general");
    const choice = {
      pattern: role.model,
      thinking: args.thinking ?? role.thinking,
      parentModel: call.model,
      parentThinking: call.thinking,
    };
    const birth = { name: args.name.trim(), prompt: args.prompt, role, cwd: args.cwd ?? delegation.cwd, choice };
    return handedOver(await create(caller, birth, signal), "submitted");
  }),

  ask_subagent: handler(AskArguments, async (caller, { name, prompt, isSteer }, signal) => {
    if (isSteer) return handedOver(await steer(caller, name.trim(), prompt, signal), "steered");
    return handedOver(await ask(caller, name.trim(), { prompt }, signal), "submitted");
  }),
};

export const toolbox: Toolbox = {
  specs: offeredSpecs,
  letter,

  /** Checks again what the session was offered, since a call may come by another route than its model. */
  async call(caller, call, signal) {
    try {
      caller.delegation();
      const spec = offeredSpecs(caller).find(({ name }) => name === call.tool);
      const run = spec && HANDLERS[spec.name];
      if (!run)
        throw new SubagentError("DELEGATION_DISABLED", `You do not have ${call.tool}. Use the tools you were given.`);
      return await run(caller, { ...call, args: cleanArguments(spec, call.args) }, signal);
    } catch (error) {
      return failure(asRefusal(error));
    }
  },
};
