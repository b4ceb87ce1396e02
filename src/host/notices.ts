/** What the user and the root's model could otherwise miss: reports that never arrived, and agents that Esc left at work. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { joined } from "../shared/figures.ts";
import { pathLabel } from "../shared/text.ts";
import { receiptsIn } from "../store/receipts.ts";
import { wasInterrupted, wording } from "../tools/letters.ts";
import { messageOf } from "../tree/errors.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { PastTask } from "../tree/types.ts";
import { taskKey, unreported } from "../tree/unreported.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import type { Costs } from "./costs.ts";

const MAX_NAMED = 10;

const keyOf = ({ sessionFile, number }: PastTask): string => taskKey(sessionFile, number);

function named(tasks: PastTask[]): string {
  const labels = [...new Set(tasks.map(({ path }) => pathLabel(path)))];
  const more = labels.length > MAX_NAMED ? ` and ${labels.length - MAX_NAMED} more` : "";
  return `${labels.slice(0, MAX_NAMED).join(", ")}${more}`;
}

export class Notices {
  readonly #ctx: ExtensionContext;
  readonly #supervisor: Supervisor;
  readonly #ui: SharedUi;
  readonly #costs: Costs;
  /** The tasks and the problems that the user has been told of. */
  readonly #told = new Set<string>();

  constructor(ctx: ExtensionContext, supervisor: Supervisor, ui: SharedUi, costs: Costs) {
    this.#ctx = ctx;
    this.#supervisor = supervisor;
    this.#ui = ui;
    this.#costs = costs;
  }

  /** The user is told at once, and the model with its next request. Returns the function that removes the handler. */
  listen(pi: ExtensionAPI): () => void {
    let latest = this.#review();
    return pi.on("before_agent_start", async ({ messageType }) => {
      // Another window on this session may have been killed since. A run that mail starts does not wait to find out.
      if (messageType === "user") latest = this.#review();
      const missed = await latest;
      latest = Promise.resolve([]);
      return missed.length > 0 ? { message: wording.notice(missed) } : undefined;
    });
  }

  tellUser(tasks: PastTask[]): void {
    const news = tasks.filter((task) => !this.#told.has(keyOf(task)));
    for (const task of news) this.#told.add(keyOf(task));
    const [cutOff, ended] = [news.filter(wasInterrupted), news.filter((task) => !wasInterrupted(task))];
    const sentences = [
      cutOff.length > 0 && `Interrupted, with no report: ${named(cutOff)}.`,
      ended.length > 0 && `Ended, but the report never arrived: ${named(ended)}.`,
      "They can be read and asked again: see /agents.",
    ];
    if (news.length > 0) this.#ui.notify([], joined(sentences, " "), "warning");
  }

  afterEsc(): void {
    const count = this.#supervisor.views().filter(({ live, status }) => live && status !== "closing").length;
    const agents = count === 1 ? "1 agent is" : `${count} agents are`;
    if (count > 0) this.#ui.notify([], `${agents} still running. To stop: /agents stop all`, "info");
  }

  /** Compares the histories with the root's conversation. Resolves to the tasks that it has heard nothing of. */
  async #review(): Promise<PastTask[]> {
    try {
      const { tasks: past, onTheirWay } = await this.#supervisor.pastTasks();
      if (past.length === 0 || this.#supervisor.closing) return [];
      const own = past.filter((task) => task.path.length === 1 && !onTheirWay.has(task));
      const missed = own.length > 0 ? unreported(own, receiptsIn(this.#ctx.sessionManager.getEntries())) : [];
      this.tellUser([...missed, ...this.#interruptedBelow(missed, past)]);
      this.#costs.add(past);
      return missed;
    } catch (error) {
      const problem = `Subagents: ${messageOf(error)}`;
      if (!this.#told.has(problem)) this.#ui.notify([], problem, "warning");
      this.#told.add(problem);
      return [];
    }
  }

  /** The last tasks of the agents that were cut off together with these. Their own parents are told when next asked. */
  #interruptedBelow(missed: PastTask[], past: PastTask[]): PastTask[] {
    const tops = new Set(missed.filter(wasInterrupted).map(({ path }) => path[0]));
    return this.#supervisor
      .views()
      .filter(({ path, status }) => path.length > 1 && tops.has(path[0]) && status === "interrupted")
      .flatMap((view) => past.findLast(({ sessionFile }) => sessionFile === view.sessionFile) ?? []);
  }
}
