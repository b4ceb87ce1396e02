/** What the commands act on, and the one way in which they start a task. */

import { quote, rootClosing, SubagentError } from "../model/errors.ts";
import { Agent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import type { Execution } from "./execution.ts";
import type { Task } from "./opening.ts";
import type { Periods } from "./period.ts";
import type { Services } from "./services.ts";
import type { Slots } from "./slots.ts";
import type { Writer } from "./store-port.ts";
import type { ModelChoice, ModelRef } from "./types.ts";

export interface Tree {
  services: Services;
  periods: Periods;
  slots: Slots;
  root: Caller;
  /** Aborted at shutdown. */
  closing: AbortSignal;
}

/** Who will read an agent's report: its parent, whoever gives the order. */
export function readerOf({ slots, root }: Tree, { parent }: Agent): Caller {
  const reader = parent instanceof Agent ? slots.of(parent)?.caller : root;
  if (reader) return reader;
  const name = parent.path.join(" > ");
  const message = `${name} is not running, so nobody would read the report. Chat privately, or continue ${name}.`;
  throw new SubagentError("ABORTED", message);
}

/** Admits a task, and keeps the period open until it has ended. */
export function launch(tree: Tree, writer: Writer, owner: Caller, agent: Agent, task: Task): Execution {
  if (tree.closing.aborted) throw rootClosing();
  if (writer.lost) throw writer.lost;
  const execution = tree.slots.admit(writer, owner, agent, task);
  void tree.services.changes.until(() => execution.ended).then(tree.periods.hold());
  return execution;
}

/** The model that a live agent has now, or the one that will stand in for the choice of an agent at rest. */
export interface ModelChange {
  now?: ModelRef;
  standIn?: ModelRef;
}

/** A live agent changes at once. Any other changes when it next gets a session. */
export async function changeModel(
  { slots, services }: Tree,
  writer: Writer,
  agent: Agent,
  choice: ModelChoice,
): Promise<ModelChange> {
  const facts = await slots.of(agent)?.changeModel(choice);
  if (facts) return { now: facts.model };
  const standIn = await services.attached.checkModels(choice, [], true);
  if (agent.isLeaving || (agent.isLive && agent.status !== "queued"))
    throw new SubagentError("SUBAGENT_BUSY", `${quote(agent.name)} is ${agent.status}. Try again shortly.`);
  await agent.update(writer, { pending: agent.pendingWith(choice) });
  return { standIn };
}
