/** From a model's tool call to the tree's command, for the root and for children alike. */
import type { Static, TObject } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { ADVICE, asRefusal, SubagentError } from "../model/errors.ts";
import type { Mail } from "../model/mail.ts";
import { type Role, roleAllows, roleDenies } from "../model/role.ts";
import { NO_USAGE } from "../model/task.ts";
import { mayEdit } from "../model/tool-limits.ts";
import { lookUp } from "../roles/list.ts";
import { joined } from "../shared/figures.ts";
import type { Commands, HandOver, Order } from "../tree/commands.ts";
import type { Tools } from "../tree/ports.ts";
import type { ToolCall, ToolResult, ToolSpec } from "../tree/session-port.ts";
import { namedModel } from "../tree/spawning.ts";
import { cleanArguments } from "./definition.ts";
import { inline, type Reader, stopped, WAIT_ENDS, waited } from "./letters.ts";
import { failure, handedOver, handOverDetails, LOST_SCHEMA, listing, merged, success } from "./results.ts";
import { ARGUMENTS, delegatorSpecs, MESSAGE_PARENT } from "./specs.ts";

/** One call as its handler sees it. */
interface Call extends ToolCall {
  commands: Commands;
  signal: AbortSignal;
  /** Runs a command that may return mail. Such calls that overlap share the room left in the context window. */
  sharingRoom<T>(command: Promise<T>): Promise<[T, Reader]>;
}

function handler<Schema extends TObject>(
  schema: Schema,
  run: (args: Static<Schema>, call: Call) => Promise<ToolResult>,
): (call: Call) => Promise<ToolResult> {
  return (call) => {
    Value.Assert(schema, call.args);
    return run(call.args, call);
  };
}

/** What a script gets from a typed call. `output` is null unless the task completed. */
function typedValue(name: string, mail: Mail[]): object {
  const report = mail.find((piece) => piece.kind === "report");
  if (!report)
    return { name, outcome: "aborted", output: null, error: "Its report went to another call.", usage: NO_USAGE };
  const { outcome, output = null, error, usage } = report;
  return { name, outcome, output, ...(error && { error }), usage };
}

async function submitted(command: Promise<HandOver>, wait: boolean | undefined, call: Call): Promise<ToolResult> {
  if (!wait) return handedOver(await command);
  const [handOver, reader] = await call.sharingRoom(command);
  const { mail = [], status } = handOver;
  const details = handOverDetails(handOver);
  if (handOver.isStillAtWork)
    return inline(`${handedOver(handOver).text} ${WAIT_ENDS.message}`, { mail, status }, details, reader);
  const lead = joined(
    [handOver.lostSchema && LOST_SCHEMA, mail.length === 0 && "Its report went to another of your calls."],
    " ",
  );
  const result = inline(lead, { mail, status }, { ...details, status: "finished" }, reader);
  return handOver.isTyped ? { ...result, value: typedValue(handOver.name, mail) } : result;
}

/** The arguments that both tools take for one task. */
function orderOf(
  { prompt, wait, timeout_ms, max_cost, output_schema }: Static<typeof ARGUMENTS.ask_subagent>,
  { commands, byScript }: Call,
): Order {
  return {
    prompt,
    wait,
    // A script would take the early end for the task's result.
    endsOnMessage: !byScript,
    batch: commands.caller.batches.current,
    timeoutMs: timeout_ms,
    maxCost: max_cost,
    outputSchema: output_schema && { ...output_schema },
  };
}

/** The root has no role. */
const roleOf = ({ caller }: Commands): Role | undefined => caller.execution?.agent.role;

const HANDLERS: Record<keyof typeof ARGUMENTS, (call: Call) => Promise<ToolResult>> = {
  subagent: handler(ARGUMENTS.subagent, async (args, call) => {
    const { name, agent_type, model, context, cwd, thinking, tools, isolation } = args;
    const { caller, config } = call.commands;
    const [, words] = /^\s*\?(.*)/s.exec(agent_type ?? "") ?? [];
    if (words !== undefined) return success(lookUp(caller.delegation.roles, words, config.toolLimits), {});
    const order = {
      ...orderOf(args, call),
      ...{ cwd, thinking, tools, isolation },
      agentType: agent_type?.trim() || undefined,
      model: model?.trim() || undefined,
      base: args.base?.trim(),
      fork: context === "fork" ? call.conversation : undefined,
      parent: { model: call.model, thinking: call.thinking },
    };
    return submitted(call.commands.create(name.trim(), order, call.signal), order.wait, call);
  }),

  ask_subagent: handler(ARGUMENTS.ask_subagent, async (args, call) => {
    const { commands, signal } = call;
    const { name, prompt, isSteer, model, wait, timeout_ms, max_cost, output_schema } = args;
    const path = [name.trim()];
    const choice = model === undefined ? undefined : namedModel(model, call.model);
    if (!isSteer) return submitted(commands.ask(path, { ...orderOf(args, call), choice }, signal), wait, call);
    if (wait || timeout_ms || max_cost || output_schema) {
      const remedy = `Leave out "wait" and "timeout_ms", "max_cost" and "output_schema".`;
      throw new SubagentError("INVALID_ARGUMENT", `A steer has no report or time limit of its own. ${remedy}`);
    }
    return handedOver(await commands.steer(path, prompt, signal, choice));
  }),

  stop_subagent: handler(ARGUMENTS.stop_subagent, async (args, { commands, signal, sharingRoom }) => {
    const [name, remove] = [args.name.trim(), args.remove === true];
    return stopped(name, remove, ...(await sharingRoom(commands.stop([name], remove, signal))));
  }),

  wait_subagents: handler(ARGUMENTS.wait_subagents, async (args, { commands, signal, sharingRoom }) => {
    const names = args.names?.length ? args.names.map((name) => name.trim()) : undefined;
    const what = { names, until: args.until ?? "all", timeoutMs: args.timeout_ms };
    return waited(...(await sharingRoom(commands.wait(what, signal))));
  }),

  list_subagents: handler(ARGUMENTS.list_subagents, async ({ name }, { commands }) =>
    listing(await commands.list(name === undefined ? [] : [name.trim()])),
  ),

  merge_subagent: handler(ARGUMENTS.merge_subagent, async (args, { commands, signal }) => {
    if (!mayEdit(roleOf(commands), commands.caller.toolLimits))
      throw new SubagentError("DELEGATION_DISABLED", `A merge changes files, and you may not. ${ADVICE.leaveToUser}`);
    const name = args.name.trim();
    return merged(name, await commands.merge([name], { message: args.message }, signal));
  }),

  message_parent: handler(ARGUMENTS.message_parent, async ({ message }, { commands }) => {
    commands.messageParent(message);
    return success("Sent. Carry on with what you can; if you cannot, end your turn with the question.", {});
  }),
};

/** A root whose settings are broken keeps its tools, so that using one says what is wrong. */
function offeredSpecs(commands: Commands): ToolSpec[] {
  const [{ config }, { mandate }, role] = [commands, commands.caller, roleOf(commands)];
  const all = (): ToolSpec[] => delegatorSpecs(mandate, config, role);
  if (!role) return all();
  const writes = mayEdit(role, undefined);
  const isAllowed = ({ name }: ToolSpec): boolean => roleAllows(role, name) && (writes || name !== "merge_subagent");
  const delegating = mandate instanceof SubagentError ? [] : all().filter(isAllowed);
  return config.toolset === "full" && !roleDenies(role, MESSAGE_PARENT.name)
    ? [...delegating, MESSAGE_PARENT]
    : delegating;
}

export function toolsFor(commands: Commands): Tools {
  /** The calls that may return mail and have overlapped: how many there were, and how many are not done. */
  let batch = { size: 0, open: 0 };
  const sharing = async <T>({ room, byScript }: ToolCall, command: Promise<T>): Promise<[T, Reader]> => {
    if (batch.open === 0) batch = { size: 0, open: 0 };
    const own = batch;
    own.size++;
    own.open++;
    const result = await command.finally(() => own.open--);
    return [result, { room: room && room / own.size, byScript }];
  };

  // A child keeps the tools that its task began with, whatever a reload does to the settings.
  const fixed = roleOf(commands) ? offeredSpecs(commands) : undefined;
  const specs = (): ToolSpec[] => fixed ?? offeredSpecs(commands);

  return {
    specs,

    /** Checks again that the caller was offered the tool, since a call need not come from its model. */
    async call(call, signal) {
      try {
        const { mandate } = commands.caller;
        if (call.tool !== MESSAGE_PARENT.name && mandate instanceof SubagentError) throw mandate;
        const spec = specs().find(({ name }) => name === call.tool);
        const run = Object.entries(HANDLERS).find(([name]) => name === call.tool)?.[1];
        if (!spec || !run)
          throw new SubagentError("DELEGATION_DISABLED", `You do not have ${call.tool}. Use the tools you were given.`);
        const args = cleanArguments(spec, call.args);
        return await run({ ...call, args, commands, signal, sharingRoom: (command) => sharing(call, command) });
      } catch (error) {
        return failure(asRefusal(error));
      }
    },
  };
}
