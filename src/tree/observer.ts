/** What is seen of a task while it runs: its progress, cost, evidence and trouble. */
import type { Agent } from "./agent.ts";
import type { Budget } from "./budget.ts";
import type { Caller } from "./caller.ts";
import { EvidenceLog } from "./evidence.ts";
import type { Services } from "./services.ts";
import { Trouble } from "./trouble.ts";
import { type Evidence, NO_USAGE, type Progress, type ToolUse } from "./types.ts";

/** The Execution that is observed. */
interface Observed {
  readonly agent: Agent;
  readonly owner: Caller;
  readonly caller: Caller | undefined;
  /** Called when its usage has grown. */
  spent(): void;
}

export class Observer {
  progress: Progress = { activity: "", usage: NO_USAGE, steers: [], draft: { text: "", thinking: "" }, outputs: {} };
  readonly trouble: Trouble;
  readonly log: EvidenceLog;
  readonly #services: Services;
  readonly #execution: Observed;
  readonly #budget: Budget;
  #openDialogs = 0;

  constructor(services: Services, execution: Observed, budget: Budget, before: Evidence | undefined) {
    const { path } = execution.agent;
    this.#services = services;
    this.#execution = execution;
    this.#budget = budget;
    this.log = new EvidenceLog(before);
    this.trouble = new Trouble(services.clock, {
      isExcused: () => this.needsUser || (execution.caller?.owned.size ?? 0) > 0,
      tell(trouble) {
        const message = `${trouble}\nIt was not stopped. To look: /agents ${path.join(" > ")}`;
        services.attached.announce({ is: "notice", path, message, level: "warning" });
      },
      changed: () => services.changes.emit(),
    });
  }

  get needsUser(): boolean {
    return this.#openDialogs > 0;
  }

  showProgress(change: Partial<Progress>): void {
    const before = this.progress.usage;
    this.progress = { ...this.progress, ...change };
    const { cost, input, output } = this.progress.usage;
    this.#budget.add(cost - before.cost);
    if (cost !== before.cost || input !== before.input || output !== before.output) this.#execution.spent();
    this.trouble.signOfLife();
    this.#services.changes.emit();
  }

  toolEnded(use: ToolUse): void {
    this.log.toolEnded(use);
    if (use.file) this.changed([use.file]);
    this.trouble.toolEnded(use);
    this.#services.changes.emit();
  }

  changed(files: string[]): void {
    const { agent, owner } = this.#execution;
    const siblings = [...owner.owned].filter((other) => other.agent !== agent && other.agent.status !== "queued");
    for (const file of files) {
      this.log.changed(file);
      for (const sibling of siblings) sibling.observer.log.siblingChanged(file, agent.name);
    }
  }

  async needingUser<T>(question: () => Promise<T>): Promise<T> {
    this.#openDialogs++;
    this.#services.changes.emit();
    try {
      return await question();
    } finally {
      this.#openDialogs--;
      this.trouble.signOfLife();
      this.#services.changes.emit();
    }
  }
}
