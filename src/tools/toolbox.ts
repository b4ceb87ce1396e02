/** From a tool call to the tree's operation, for the root and for children alike. */
import type { Static, TObject } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { narrowed } from "../delegation/narrowing.ts";
import type { Caller } from "../tree/caller.ts";
import { stop, wait } from "../tree/claims.ts";
import { asRefusal, SubagentError } from "../tree/errors.ts";
import { act, ask, create, list, messageParent, type Receipt, steer } from "../tree/operations.ts";
import type { Toolbox, ToolCall, ToolResult, ToolSpec } from "../tree/ports.ts";
import { roleAllows, roleDenies } from "../tree/role.ts";
import { cleanArguments } from "./arguments.ts";
import { inline, letter, stopped, waited } from "./letters.ts";
import { listing } from "./listing.ts";
import { failure, handedOver, receiptDetails, success } from "./results.ts";
import { ARGUMENTS, delegatorSpecs, MESSAGE_PARENT } from "./specs.ts";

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

function submitted(receipt: Receipt): ToolResult {
  const { mail, status } = receipt;
  if (!mail) return handedOver(receipt, "submitted");
  const lead = mail.length > 0 ? "" : "Its report went to another of your calls.";
  return inline(lead, { mail, status }, receiptDetails(receipt, "finished"));
}

const HANDLERS: Record<keyof typeof ARGUMENTS, Handler> = {
  subagent: handler(ARGUMENTS.subagent, async (caller, args, signal, call) => {
    const delegation = caller.delegation();
    const chosen = narrowed(delegation.role(args.agent_type?.trim() || "general"), args.tools);
    const isolation = args.isolation ?? chosen.isolation ?? caller.scope.ports.config().isolation;
    const role = { ...chosen, ...(isolation && { isolation }) };
    const pattern = args.model?.trim() || role.model;
    const choice = {
      pattern: pattern === "inherit" ? undefined : pattern,
      thinking: args.thinking ?? role.thinking,
      parentModel: call.model,
      parentThinking: call.thinking,
    };
    const birth = {
      cwd: args.cwd ?? delegation.cwd,
      choice,
      fork: args.context === "fork" ? call.conversation : undefined,
    };
    const task = { prompt: args.prompt, timeoutMs: args.timeout_ms, wait: args.wait, birth };
    return submitted(await create(caller, args.name.trim(), role, task, signal));
  }),

  ask_subagent: handler(ARGUMENTS.ask_subagent, async (caller, { name, prompt, isSteer, wait, timeout_ms }, signal) => {
    if (!isSteer) return submitted(await ask(caller, name.trim(), { prompt, wait, timeoutMs: timeout_ms }, signal));
    if (wait || timeout_ms) {
      const message = `A steer has no report or time limit of its own. Leave out "wait" and "timeout_ms".`;
      throw new SubagentError("INVALID_ARGUMENT", message);
    }
    return handedOver(await steer(caller, name.trim(), prompt, signal), "steered");
  }),

  stop_subagent: handler(ARGUMENTS.stop_subagent, async (caller, args, signal) => {
    const [name, removing] = [args.name.trim(), args.remove === true];
    return stopped(name, removing, await act(caller, signal, (period) => stop(period, caller, name, removing, signal)));
  }),

  wait_subagents: handler(
    ARGUMENTS.wait_subagents,
    async (caller, { names = [], until = "all", timeout_ms }, signal) => {
      const what = {
        names: names.length > 0 ? names.map((name) => name.trim()) : undefined,
        until,
        timeoutMs: timeout_ms,
      };
      return waited(await act(caller, signal, (period) => wait(period, caller, what, signal)));
    },
  ),

  list_subagents: handler(ARGUMENTS.list_subagents, async (caller, { name }) =>
    listing(await list(caller, name?.trim()), caller.agent?.path.length ?? 0, caller.scope.ports.clock.now()),
  ),

  message_parent: handler(ARGUMENTS.message_parent, async (caller, { message }) => {
    messageParent(caller, message);
    return success("Sent. Carry on with what you can; if you cannot, end your turn with the question.", {});
  }),
};

/** A root whose settings are broken keeps its tools, so that using one says what is wrong. */
function offeredSpecs({ agent, mandate, scope }: Caller): ToolSpec[] {
  const { limits, toolset } = scope.ports.config();
  const all = (): ToolSpec[] => delegatorSpecs(mandate, limits.maxLiveAgents, toolset === "full");
  if (!agent) return all();
  const delegating = mandate instanceof SubagentError ? [] : all().filter(({ name }) => roleAllows(agent.role, name));
  return toolset === "full" && !roleDenies(agent.role, MESSAGE_PARENT.name)
    ? [...delegating, MESSAGE_PARENT]
    : delegating;
}

export const toolbox: Toolbox = {
  specs: offeredSpecs,
  letter,

  /** Checks again what the session was offered, since a call may come by another route than its model. */
  async call(caller, call, signal) {
    try {
      if (call.tool !== MESSAGE_PARENT.name) caller.delegation();
      const spec = offeredSpecs(caller).find(({ name }) => name === call.tool);
      const run = Object.entries(HANDLERS).find(([name]) => name === call.tool)?.[1];
      if (!spec || !run)
        throw new SubagentError("DELEGATION_DISABLED", `You do not have ${call.tool}. Use the tools you were given.`);
      return await run(caller, { ...call, args: cleanArguments(spec, call.args) }, signal);
    } catch (error) {
      return failure(asRefusal(error));
    }
  },
};
