/** Carries on tasks that did not finish, each as a new task on the same history, and hands over missing reports. */

import type { ModelChoice } from "../model/agent.ts";
import { messageOf, quote } from "../model/errors.ts";
import { asNotice, type Receipts } from "../model/mail.ts";
import { continuesOf, RULES, wasCutOff } from "../model/stop-cause.ts";
import type { PastTask } from "../model/task.ts";
import { type Agent, agentAt, type Parent } from "./agent.ts";
import { Ledger, type ReportState } from "./ledger.ts";
import type { Tree } from "./slots.ts";
import type { History, Writer } from "./store-port.ts";
import { reportOf } from "./task/lifecycle.ts";

export interface ContinueOrder {
  /** Only for `user` are failed tasks continued, and reports handed over that a notice has called missing. */
  by: "user" | "handover";
  /** Without these, every child of the root is looked at. */
  paths?: string[][];
  /** The model that the tasks go on with, if not their own. */
  choice?: ModelChoice;
  /** Reads the root's conversation. Without it, the root is handed no report. */
  receipts?(): Receipts;
}

/** What became of one agent. */
export type Continued = { path: string[] } & ({ is: "continued" | "reported" } | { is: "refused"; reason: string });

type Step = [Agent, PastTask];

/** What is to be done for some agents. */
interface Plan {
  tasks: Step[];
  reports: Step[];
}

/** How agents came into a plan: as all of the root's children, by their names, or with their lead. */
type Scope = "all" | "named" | "below";

const NOTE = "It was cut off or failed in mid-task, and carried on from its history.";

/** The agent's latest task that was not a side chat. Undefined while it is live. */
const lastTask = (agent: Agent): PastTask | undefined =>
  agent.isLive ? undefined : agent.pastTasks.findLast(({ isSideChat }) => !isSideChat);

function goesOn([{ status }, task]: Step, report: ReportState, by: ContinueOrder["by"], scope: Scope): boolean {
  const continues = continuesOf(task);
  if (by === "user" && (status === "interrupted" || continues === "on request")) return true;
  // A child is not continued if its lead was told of the interruption and went on without it.
  if (scope === "below") return wasCutOff(task) && report === "due";
  if (by === "handover") return scope === "named" ? status === "interrupted" : task.stoppedBy === "handover";
  if (scope === "named") return continues !== "never";
  // A full disk can keep an ending out of the history, although the task reported and its agent was put to rest.
  return continues === "always" && (task.ending !== undefined || (report !== "arrived" && report !== "posted"));
}

function planFor(
  agents: Agent[],
  reportOf: (task: PastTask) => ReportState,
  by: ContinueOrder["by"],
  scope: Scope,
): Plan {
  const plan: Plan = { tasks: [], reports: [] };
  const isMissing = (report: ReportState): boolean => report === "due" || (report === "told" && by === "user");
  for (const agent of agents) {
    const last = lastTask(agent);
    const continued = last && goesOn([agent, last], reportOf(last), by, scope) ? last : undefined;
    if (continued) plan.tasks.push([agent, continued]);
    for (const task of agent.pastTasks)
      if (task.number !== continued?.number && !wasCutOff(task) && isMissing(reportOf(task)))
        plan.reports.push([agent, task]);
  }
  return plan;
}

function carryOnPrompt({ ending }: PastTask): string {
  return [
    asNotice(`Your task was cut off (${quote(ending?.error ?? RULES.kill.words)}).`),
    "Carry on from where you were. Nothing was run again: a tool call that was aborted, killed or left without a",
    "result may have done part of its work, so check before you repeat it.",
  ].join(" ");
}

/** Tells a lead what to expect of its own children. */
function newsOf(children: Continued[]): string[] {
  const line = (words: string, kind: Continued["is"]): string[] => {
    const names = new Set(children.filter(({ is }) => is === kind).map(({ path }) => quote(path.at(-1) ?? "")));
    return names.size > 0 ? [`These subagents of yours ${words}: ${[...names].join(", ")}.`] : [];
  };
  return [
    ...line("carry on too, and will report by themselves", "continued"),
    ...line("had ended, and their reports follow", "reported"),
    ...line("could not be continued, and will not report", "refused"),
  ];
}

const tasksIn = ({ tasks, reports }: Plan): PastTask[] => [...tasks, ...reports].map(([, task]) => task);

export class Continuing {
  readonly #tree: Tree;
  readonly #writer: Writer;
  readonly #order: ContinueOrder;

  constructor(tree: Tree, writer: Writer, order: ContinueOrder) {
    this.#tree = tree;
    this.#writer = writer;
    this.#order = order;
  }

  /** Resolves once every task has been accepted or refused. Parents come before their children. */
  run(top: Parent): Promise<Continued[]> {
    const { by, paths } = this.#order;
    const { slots, root } = this.#tree;
    const receipts = this.#order.receipts?.();
    const agents = paths?.map((path) => agentAt(top, path)) ?? [...top.children.values()];
    const reportOf = (task: PastTask): ReportState =>
      receipts && task.path.length === 1 ? root.ledger.stateOf(task, receipts) : "none";
    // Interrupted children of running leads, which could not be continued when their leads were.
    const leads = by === "user" && !paths ? slots.executions.filter((it) => it.isOpen && !it.isSideChat) : [];
    const left = leads
      .flatMap(({ agent }) => [...agent.children.values()])
      .filter(({ status }) => status === "interrupted");
    const plan = planFor([...agents, ...left], reportOf, by, paths ? "named" : "all");
    return this.#carryOut(plan).finally(root.ledger.expect(plan.reports.map(([, task]) => task)));
  }

  async #carryOut({ tasks, reports }: Plan): Promise<Continued[]> {
    // Tasks first: a report wakes the root, which would be told that the tasks not yet continued are lost.
    const continued = await this.#inOrder(tasks, (step, history) => this.#carryOn(step, history));
    await this.#tree.services.branches.refresh(reports.flatMap(([{ record }]) => record?.branch ?? []));
    const reported = await this.#inOrder(reports, async (step, history) => this.#handOver(step, history));
    this.#tree.services.changes.emit();
    return [...continued, ...reported];
  }

  /**
   * Reads every history before it acts on any, so that slots are given in the agents' order, whichever read ends
   * first, and the reports wake their reader only once.
   */
  async #inOrder(steps: Step[], act: (step: Step, history: History) => Promise<Continued[]>): Promise<Continued[]> {
    const read = async ([{ record }, { number }]: Step): Promise<History> =>
      record ? this.#writer.readHistory(record, number) : Promise.reject(new Error("It has no history."));
    const readings = steps.map((step) => ({ step, reading: read(step) }));
    await Promise.allSettled(readings.map(({ reading }) => reading));
    const results = readings.map(({ step, reading }) =>
      reading
        .then((history) => act(step, history))
        .catch((error: unknown): Continued[] => [{ is: "refused", path: step[0].path, reason: messageOf(error) }]),
    );
    return (await Promise.all(results)).flat();
  }

  #handOver([agent, task]: Step, history: History): Continued[] {
    const { slots, services, root } = this.#tree;
    const { ending, stoppedBy } = task;
    if (!ending) throw new Error("Its history does not say how the task ended.");
    const reader = slots.readerOf(agent);
    const report = reportOf(services, agent, { ...task, ending }, history.task, history.cwd);
    reader.ledger.post(report);
    if (this.#order.by === "handover" && reader === root)
      services.attached.announce({ is: "recovered", report, stoppedBy });
    return [{ is: "reported", path: agent.path }];
  }

  /** The lead's task is accepted first, so that it owns its children's. Its model is called once they have started. */
  async #carryOn([agent, task]: Step, { receipts, last, task: details }: History): Promise<Continued[]> {
    const { slots, services } = this.#tree;
    const { by } = this.#order;
    const { path } = agent;
    // Another command may have given it a task meanwhile.
    if (lastTask(agent)?.number !== task.number) return [];
    // Going on without the task's record would start its limits afresh.
    if (task.number === 0 && last?.number) throw new Error("Its history could not be read a moment ago. Try again.");

    const ledger = new Ledger();
    const plan = planFor([...agent.children.values()], (below) => ledger.stateOf(below, receipts), by, "below");
    ledger.expect(tasksIn(plan));
    const news = Promise.withResolvers<string[]>();
    const isUnstarted = task.stoppedBy === "unstarted" && details.used.turns === 0;
    const isUnread = details.used.turns === 0 && details.order?.prompt === details.unread[0] && !!details.order;
    const execution = slots.admit(this.#writer, slots.readerOf(agent), agent, {
      ...details.order,
      prompt: carryOnPrompt(task),
      choice: this.#order.choice,
      // The root's tasks of one reply were given at one entry. A lead's have no such mark, and count as one batch.
      batch: `given at ${task.givenAt}`,
      // Otherwise a task whose time ran out during its set-up could never start.
      used: isUnstarted ? { ...details.used, ms: 0 } : details.used,
      continues: {
        number: task.number,
        firstLine: task.firstLine,
        givenAt: task.givenAt,
        isHandOver: by === "handover",
        result: details.result,
        evidence: details.evidence,
        earlierAnswers: details.earlierAnswers,
        notes: isUnstarted
          ? []
          : [...new Set([...(isUnread ? [] : [NOTE]), ...(wasCutOff(task) ? details.notes : [])])],
        ledger,
        news: news.promise,
      },
    });
    await execution.acceptance.promise;

    const carryOnBelow = async (): Promise<Continued[]> => {
      const below = await this.#carryOut(plan);
      news.resolve(newsOf(below.filter((child) => child.path.length === path.length + 1)));
      return below;
    };
    if (execution.isOpen) return [{ is: "continued", path }, ...(await carryOnBelow())];
    // The lead is queued, so its children are continued once it has a session.
    void execution.slot.promise
      .then(() => services.changes.until(() => execution.isOpen, { signal: execution.signal }))
      .then((isOpen) => (isOpen ? carryOnBelow() : []));
    return [{ is: "continued", path }];
  }
}
