/** From a model's tool call to the tree's command, for the root and for children alike. */
import type { Static, TObject } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import type { Commands, HandOver } from "../tree/commands.ts";
import { asRefusal, SubagentError } from "../tree/errors.ts";
import type { ToolCall, ToolResult, ToolSpec, Tools } from "../tree/ports.ts";
import { roleAllows, roleDenies } from "../tree/role.ts";
import { cleanArguments } from "./arguments.ts";
import { inline, type Reader, stopped, waited } from "./letters.ts";
import { listing } from "./listing.ts";
import { failure, handedOver, handOverDetails, success } from "./results.ts";
import { ARGUMENTS, delegatorSpecs, MESSAGE_PARENT } from "./specs.ts";

/** One call as its handler sees it. */
interface Call extends ToolCall {
  commands: Commands;
  signal: AbortSignal;
  /** Runs a command that may return mail. The reader's room is shared with the other such calls of this turn. */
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

async function submitted(command: Promise<HandOver>, wait: boolean | undefined, call: Call): Promise<ToolResult> {
  if (!wait) return handedOver(await command);
  const [handOver, reader] = await call.sharingRoom(command);
  const { mail = [], status } = handOver;
  const lead = mail.length > 0 ? "" : "Its report went to another of your calls.";
  return inline(lead, { mail, status }, { ...handOverDetails(handOver), status: "finished" }, reader);
}

const HANDLERS: Record<keyof typeof ARGUMENTS, (call: Call) => Promise<ToolResult>> = {
  subagent: handler(ARGUMENTS.subagent, ({ name, agent_type, model, context, timeout_ms, ...rest }, call) => {
    const order = {
      ...rest,
      agentType: agent_type?.trim() || undefined,
      model: model?.trim() || undefined,
      fork: context === "fork" ? call.conversation : undefined,
      timeoutMs: timeout_ms,
      parent: { model: call.model, thinking: call.thinking },
    };
    return submitted(call.commands.create(name.trim(), order, call.signal), order.wait, call);
  }),

  ask_subagent: handler(ARGUMENTS.ask_subagent, async ({ name, prompt, isSteer, wait, timeout_ms }, call) => {
    const { commands, signal } = call;
    const path = [name.trim()];
    if (!isSteer) return submitted(commands.ask(path, { prompt, wait, timeoutMs: timeout_ms }, signal), wait, call);
    if (wait || timeout_ms) {
      const message = `A steer has no report or time limit of its own. Leave out "wait" and "timeout_ms".`;
      throw new SubagentError("INVALID_ARGUMENT", message);
    }
    return handedOver(await commands.steer(path, prompt, signal));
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

  message_parent: handler(ARGUMENTS.message_parent, async ({ message }, { commands }) => {
    commands.messageParent(message);
    return success("Sent. Carry on with what you can; if you cannot, end your turn with the question.", {});
  }),
};

/** A root whose settings are broken keeps its tools, so that using one says what is wrong. */
function offeredSpecs({ config: { limits, toolset }, mandate, role }: Commands["powers"]): ToolSpec[] {
  const all = (): ToolSpec[] => delegatorSpecs(mandate, limits.maxLiveAgents, toolset === "full");
  if (!role) return all();
  const delegating = mandate instanceof SubagentError ? [] : all().filter(({ name }) => roleAllows(role, name));
  return toolset === "full" && !roleDenies(role, MESSAGE_PARENT.name) ? [...delegating, MESSAGE_PARENT] : delegating;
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

  return {
    specs: () => offeredSpecs(commands.powers),

    /** Checks again what the session was offered, since a call may come by another route than its model. */
    async call(call, signal) {
      try {
        const { powers } = commands;
        if (call.tool !== MESSAGE_PARENT.name && powers.mandate instanceof SubagentError) throw powers.mandate;
        const spec = offeredSpecs(powers).find(({ name }) => name === call.tool);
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
