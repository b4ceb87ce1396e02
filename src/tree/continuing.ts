/** Carries on tasks that were cut off, each as a new task on the same history, and hands over missing reports. */

import { messageOf, quote } from "../model/errors.ts";
import { type Agent, agentAt, type Parent } from "./agent.ts";
import { reportOf } from "./closing.ts";
import type { TaskDetails, Writer } from "./store-port.ts";
import { launch, readerOf, type Tree } from "./tree.ts";
import { asNotice, type PastTask, type Receipt, type Report } from "./types.ts";
import { keyOf, pastTasksOf, unreported, wasCutOff } from "./unreported.ts";

export interface ContinueOrder {
  /** The user also gets tasks that failed, and reports that a notice has stood in for. A hand-over gets neither. */
  by: "user" | "handover";
  /** Without these, every child of the root is looked at. */
  paths?: string[][];
  /** What the root's conversation has. Without them, the root is handed no report. */
  receipts?: Receipt[];
}

/** What became of one agent. */
export type Continued = { path: string[] } & ({ is: "continued" | "reported" } | { is: "refused"; reason: string });

/** What is to be done for one parent's children. */
interface Plan {
  tasks: [Agent, PastTask][];
  reports: [Agent, PastTask][];
}

const NOTE = "It was cut off or failed in mid-task, and carried on from its history.";

function promptFor({ ending }: PastTask, { unseenPrompt, unreadSteers }: TaskDetails): string {
  const carryOn = [
    asNotice(`Your task was cut off (${quote(ending?.error ?? "Pi was killed.")}).`),
    "Carry on from where you were. Nothing was run again: a tool call that was aborted, killed or left without a",
    "result may have done part of its work, so check before you repeat it.",
  ];
  return [unseenPrompt ?? carryOn.join(" "), ...unreadSteers].join("\n\n");
}

/** Tells a lead what to expect of its own children. */
function newsOf(children: Continued[]): string[] {
  const line = (words: string, ...kinds: Continued["is"][]): string[] => {
    const names = new Set(children.filter(({ is }) => kinds.includes(is)).map(({ path }) => quote(path.at(-1) ?? "")));
    return names.size > 0 ? [`These subagents of yours ${words}: ${[...names].join(", ")}.`] : [];
  };
  return [
    ...line("carry on too, and will report by themselves", "continued"),
    ...line("had ended, and their reports follow", "reported"),
    ...line("could not be continued, and will not report", "refused"),
  ];
}

/** Its latest task for its parent, unless it is at work. */
function lastTask(agent: Agent): PastTask | undefined {
  return agent.isLive ? undefined : pastTasksOf(agent).findLast(({ isSideChat }) => !isSideChat);
}

function lacksReport(task: PastTask, receipts: Receipt[]): boolean {
  const reports = receipts.filter(({ isNotice }) => !isNotice);
  return unreported([task], reports).length > 0;
}

/**
 * Reads every history before it acts on any. So the slots go to the agents in their order, and not to those whose
 * histories are read soonest, and reports wake their reader once.
 */
async function inOrder<Read>(
  items: [Agent, PastTask][],
  read: (agent: Agent, task: PastTask) => Promise<Read>,
  act: (agent: Agent, task: PastTask, read: Read) => Continued[] | Promise<Continued[]>,
): Promise<Continued[]> {
  const steps = items.map(([agent, task]) => ({ agent, task, reading: read(agent, task) }));
  await Promise.allSettled(steps.map(({ reading }) => reading));
  const results = steps.map(({ agent, task, reading }) =>
    reading
      .then((it) => act(agent, task, it))
      .catch((error: unknown): Continued[] => [{ is: "refused", path: agent.path, reason: messageOf(error) }]),
  );
  return (await Promise.all(results)).flat();
}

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
  run(root: Parent): Promise<Continued[]> {
    const { by, paths, receipts } = this.#order;
    const agents = paths?.map((path) => agentAt(root, path)) ?? [...root.children.values()];
    const goesOn = (task: PastTask, { status }: Agent): boolean => {
      if (by === "handover") return paths ? wasCutOff(task) : task.stoppedBy === "handover";
      if (!task.ending && !paths && this.#wasReported(task, receipts ?? [])) return false;
      const outcome = task.ending?.outcome ?? "aborted";
      // An older history does not say who stopped a task, but the agent's status does.
      const isMeant = !wasCutOff(task) || (status === "stopped" && !task.stoppedBy && task.ending !== undefined);
      return outcome === "failed" || (outcome === "aborted" && (paths !== undefined || !isMeant));
    };
    const due = (task: PastTask): boolean =>
      receipts !== undefined && task.path.length === 1 && this.#isDueToRoot(task, receipts);
    return this.#carryOut(this.#plan(agents, goesOn, due));
  }

  /** A report from this sitting may be in a tool's result that Pi has yet to record. Only a notice shows that it is not. */
  #isDueToRoot(task: PastTask, receipts: Receipt[]): boolean {
    const posted = this.#tree.root.posted.get(keyOf(task));
    if (unreported([task], receipts).length > 0) return posted === undefined;
    return posted !== "from history" && this.#hasOnlyNotice(task, receipts);
  }

  /** On a full disk, a task can report and yet leave no ending in its history. */
  #wasReported(task: PastTask, receipts: Receipt[]): boolean {
    return this.#tree.root.posted.has(keyOf(task)) || !lacksReport(task, receipts);
  }

  #hasOnlyNotice(task: PastTask, receipts: Receipt[]): boolean {
    return this.#order.by === "user" && lacksReport(task, receipts);
  }

  #plan(agents: Agent[], goesOn: (task: PastTask, agent: Agent) => boolean, due: (task: PastTask) => boolean): Plan {
    const plan: Plan = { tasks: [], reports: [] };
    for (const agent of agents) {
      const last = lastTask(agent);
      const continued = last && goesOn(last, agent) ? last : undefined;
      if (continued) plan.tasks.push([agent, continued]);
      for (const task of pastTasksOf(agent))
        if (task.number !== continued?.number && !wasCutOff(task) && due(task)) plan.reports.push([agent, task]);
    }
    return plan;
  }

  /** A child that its lead was told of, and chose to leave, stays as it is. */
  #planBelow(lead: Agent, receipts: Receipt[]): Plan {
    const isNews = (task: PastTask): boolean => unreported([task], receipts).length > 0;
    return this.#plan(
      [...lead.children.values()],
      (task) => (wasCutOff(task) ? isNews(task) : this.#order.by === "user" && task.ending?.outcome === "failed"),
      (task) => isNews(task) || this.#hasOnlyNotice(task, receipts),
    );
  }

  async #carryOut({ tasks, reports }: Plan): Promise<Continued[]> {
    // Tasks first. A report wakes the root, which would be told that the others are lost.
    const continued = await inOrder(tasks, this.#detailsOf.bind(this), this.#carryOn.bind(this));
    const reported = await inOrder(reports, this.#reportOf.bind(this), this.#post.bind(this));
    this.#tree.services.changes.emit();
    return [...continued, ...reported];
  }

  #detailsOf({ record }: Agent, { number }: PastTask): Promise<TaskDetails> {
    return record ? this.#writer.readTask(record, number) : Promise.reject(new Error("It has no history."));
  }

  async #reportOf(agent: Agent, task: PastTask): Promise<Omit<Report, "status">> {
    const { services } = this.#tree;
    const [{ record }, { ending }] = [agent, task];
    if (!ending) throw new Error("Its history does not say how the task ended.");
    const details = await this.#detailsOf(agent, task);
    await services.leftovers.refresh(record?.branch ? [record.branch] : []);
    return reportOf(services, agent, { ...task, ending }, details);
  }

  #post(agent: Agent, task: PastTask, report: Omit<Report, "status">): Continued[] {
    const reader = readerOf(this.#tree, agent);
    // Another command may have been quicker.
    if (reader.posted.get(keyOf(task)) === "from history") return [];
    reader.posted.set(keyOf(task), "from history");
    const mail = { ...report, status: this.#tree.slots.statusOf(agent.parent) };
    reader.mailbox.post(mail);
    if (this.#order.by === "handover" && reader === this.#tree.root)
      this.#tree.services.attached.announce({ is: "recovered", report: mail, stoppedBy: task.stoppedBy });
    return [{ is: "reported", path: agent.path }];
  }

  /** The lead's task is accepted first, so that it owns its children's. Its model is called once they have started. */
  async #carryOn(agent: Agent, task: PastTask, details: TaskDetails): Promise<Continued[]> {
    const { path } = agent;
    // Another command may have given it a task meanwhile.
    if (lastTask(agent)?.number !== task.number) return [];
    const plan = this.#planBelow(agent, details.receipts);
    const news = Promise.withResolvers<string[]>();
    const execution = launch(this.#tree, this.#writer, readerOf(this.#tree, agent), agent, {
      prompt: promptFor(task, details),
      timeoutMs: details.timeoutMs,
      outputSchema: details.outputSchema,
      maxCost: details.maxCost,
      spentBefore: details.spent ?? (details.spentBefore ?? 0) + task.usage.cost,
      continues: {
        number: task.number,
        firstLine: task.firstLine,
        isHandOver: this.#order.by === "handover",
        evidence: details.evidence,
        notes: [...new Set([NOTE, ...(wasCutOff(task) ? details.notes : [])])],
        covers: [...plan.tasks, ...plan.reports].map(([, covered]) => keyOf(covered)),
        news: news.promise,
      },
    });
    await execution.accepted;
    const carryOnBelow = async (): Promise<Continued[]> => {
      const below = await this.#carryOut(plan);
      news.resolve(newsOf(below.filter((child) => child.path.length === path.length + 1)));
      return below;
    };
    if (execution.caller) return [{ is: "continued", path }, ...(await carryOnBelow())];
    // It is queued, and its children wait with it.
    const { signal } = execution;
    void this.#tree.services.changes
      .until(() => !!execution.caller, { signal })
      .then((isOpen) => (isOpen ? carryOnBelow() : []));
    return [{ is: "continued", path }];
  }
}
