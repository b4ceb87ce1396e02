/** Notices for the user and the root's model: missing reports, agents running after Esc, merges, copied sessions. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RootScope } from "../lifetime/session-tree.ts";
import { forUser, quote } from "../model/errors.ts";
import { asNotice, ENTRY, type Letter } from "../model/mail.ts";
import { wasCutOff } from "../model/stop-cause.ts";
import { keyOf, type PastTask } from "../model/task.ts";
import { joined } from "../shared/figures.ts";
import { field } from "../shared/json.ts";
import { receiptsOf } from "../store/receipts.ts";
import { wording } from "../tools/letters.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import { agentList, isQueued } from "../ui/rows.ts";
import type { Costs } from "./costs.ts";

const ELSEWHERE = "This session's agents are at work in another Pi, and will report there. To watch them: /agents.";

export function landedNotice(name: string, how: "merged" | "discarded"): Letter {
  const what = how === "merged" ? "Its changes are in the checkout" : "Its changes are not in the checkout";
  return {
    customType: "subagent-landed",
    content: asNotice(`The user ${how} the branch of ${quote(name)}. ${what}, and there is nothing left to merge.`),
    display: false,
    details: { name, how },
  };
}

export class Notices {
  readonly #ctx: ExtensionContext;
  readonly #supervisor: Supervisor;
  readonly #ui: SharedUi;
  readonly #costs: Costs;
  /** The tasks and the problems that the user has been told of. */
  readonly #told = new Set<string>();
  /** What the latest review found, until the model is told. Undefined while the tree is being taken back. */
  #missed: Promise<PastTask[]> | undefined;
  /** Nothing is reviewed or told any more. */
  #isClosed: boolean;

  constructor({ ctx, ui, own: { supervisor }, isOnlyLooking }: RootScope, costs: Costs) {
    this.#isClosed = isOnlyLooking;
    this.#ctx = ctx;
    this.#supervisor = supervisor;
    this.#ui = ui;
    this.#costs = costs;
  }

  /**
   * The user is told at once, and the model with its next request. While the tree is being taken back, its tasks only
   * look cut off, so both wait for that. Returns the functions that remove the handlers.
   */
  listen(pi: ExtensionAPI, takingBack: Promise<void> | undefined): (() => void)[] {
    const begin = (): void => {
      this.#missed = this.#review();
    };
    if (takingBack) void takingBack.then(begin);
    else begin();
    return [
      pi.on("before_agent_start", async ({ messageType }) => {
        if (!this.#missed) return undefined;
        // Review again, since another window on this session may have been killed. A run started by mail skips that,
        // unless the last review found tasks, which the user may have continued since.
        const missed = messageType === "user" || (await this.#missed).length > 0 ? await this.#review() : [];
        this.#missed = Promise.resolve([]);
        return missed.length > 0 ? { message: wording.notice(missed) } : undefined;
      }),
      pi.on("session_tree", () => {
        this.#told.clear();
        this.#supervisor.caller.ledger.settle(() => receiptsOf(this.#ctx));
        this.#missed &&= this.#review();
      }),
      () => {
        this.#isClosed = true;
      },
    ];
  }

  /** Call when Pi has recorded all the mail that it was given. A report that it failed to write counts as missing. */
  checkArrivals(): void {
    if (this.#supervisor.caller.ledger.settle(() => receiptsOf(this.#ctx))) this.#missed &&= this.#review();
  }

  tellUser(tasks: PastTask[]): void {
    const news = tasks.filter((task) => !this.#told.has(keyOf(task)));
    for (const task of news) this.#told.add(keyOf(task));
    const [cutOff, ended] = [news.filter(wasCutOff), news.filter((task) => !wasCutOff(task))];
    const sentences = [
      cutOff.length > 0 && `Interrupted, with no report: ${agentList(cutOff)}.`,
      ended.length > 0 && `Ended, but the report never arrived: ${agentList(ended)}.`,
      "To carry on: /agents continue. To read them: /agents.",
    ];
    if (news.length > 0) this.#ui.notify([], joined(sentences, " "), "warning");
  }

  afterEsc(): void {
    const left = this.#supervisor.views().filter(({ live, status }) => live && status !== "closing");
    const queued = left.filter(isQueued).length;
    const count = left.length - queued;
    const agents = count === 1 ? "1 agent is" : `${count} agents are`;
    const more = queued > 0 ? `, and ${queued} queued` : "";
    if (left.length > 0) this.#ui.notify([], `${agents} still running${more}. To stop: /agents stop all`, "info");
  }

  /** Resolves to the past tasks for which the root's conversation has neither a report nor a notice. */
  async #review(): Promise<PastTask[]> {
    try {
      const { tasks: past, isElsewhere } = await this.#supervisor.pastTasks();
      if (this.#supervisor.closing || this.#isClosed) return [];
      if (isElsewhere) this.#tellOnce(ELSEWHERE);
      if (past.length === 0) return [];
      const own = past.filter((task) => task.path.length === 1);
      const missed = own.length > 0 ? this.#supervisor.caller.ledger.due(own, receiptsOf(this.#ctx)) : [];
      this.tellUser([...missed, ...this.#interruptedBelow(missed, past)]);
      this.#costs.add(past);
      return missed;
    } catch (error) {
      this.#tellOnce(`Subagents: ${forUser(error)}`);
      return [];
    }
  }

  #tellOnce(problem: string): void {
    if (!this.#told.has(problem)) this.#ui.notify([], problem, "warning");
    this.#told.add(problem);
  }

  /** The last tasks of the agents that were cut off together with these. Their own parents are told when next asked. */
  #interruptedBelow(missed: PastTask[], past: PastTask[]): PastTask[] {
    const tops = new Set(missed.filter(wasCutOff).map(({ path }) => path[0]));
    return this.#supervisor
      .views()
      .filter(({ path, status }) => path.length > 1 && tops.has(path[0]) && status === "interrupted")
      .flatMap((view) => past.findLast(({ sessionFile }) => sessionFile === view.sessionFile) ?? []);
  }
}

// A fork or a clone has its original's conversation but none of its agents, and would wait for their reports for ever.

const MAX_NAMES = 50;

/** The agents that were created in the copied part of the conversation, unless the model has been told of them. */
function foreignAgents({ sessionManager }: ExtensionContext): string[] {
  const { parentSession, timestamp: copiedAt = "" } = sessionManager.getHeader() ?? {};
  if (!parentSession) return [];
  const names = new Set<string>();
  for (const entry of sessionManager.getBranch()) {
    if (entry.type === "custom_message" && entry.customType === ENTRY.copied) names.clear();
    if (entry.type !== "message" || entry.message.role !== "toolResult" || entry.timestamp > copiedAt) continue;
    const { toolName, isError, details } = entry.message;
    const name = field(details, "name");
    if (toolName === "subagent" && !isError && typeof name === "string") names.add(name);
  }
  return [...names].slice(-MAX_NAMES);
}

/** Returns the function that removes the handler. */
export function tellCopyOfForeignAgents(pi: ExtensionAPI): () => void {
  return pi.on("before_agent_start", (_event, ctx) => {
    const names = foreignAgents(ctx);
    if (names.length === 0) return undefined;
    const content = [
      asNotice("This session is a copy of another, which keeps the subagents above."),
      `They will not report to you, and you cannot ask them: ${names.map(quote).join(", ")}.`,
      "Create new ones if you need their work.",
    ].join(" ");
    return { message: { customType: ENTRY.copied, content, display: false, details: { names } } };
  });
}
