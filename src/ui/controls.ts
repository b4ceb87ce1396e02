/** What the person can see of the tree and do with any agent, at any depth. It is all that the UI knows of it. */
import type { HandOver } from "../tree/commands.ts";
import type { Clock } from "../tree/ports.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { AgentView } from "../tree/view.ts";

const NEVER = new AbortController().signal;

export class Controls {
  readonly clock: Clock;
  readonly #supervisor: Supervisor;
  readonly #onReportDue: () => void;

  /** `onReportDue` is called when the user has written to one of the root's children, other than in private. */
  constructor(supervisor: Supervisor, clock: Clock, onReportDue: () => void) {
    this.#supervisor = supervisor;
    this.clock = clock;
    this.#onReportDue = onReportDue;
  }

  get liveCount(): number {
    return this.#supervisor.liveCount;
  }

  subscribe(listener: () => void): () => void {
    return this.#supervisor.changes.subscribe(listener);
  }

  refresh(): Promise<void> {
    return this.#supervisor.refresh();
  }

  /** Parents before their children. */
  views(): AgentView[] {
    return this.#supervisor.views();
  }

  liveViews(): AgentView[] {
    return this.liveCount === 0 ? [] : this.views().filter(({ live }) => live);
  }

  /** Stops an agent and all below it, or with an empty path every agent. */
  stop(path: string[]): Promise<{ stopped: number; stuck: number }> {
    return this.#supervisor.user.stopAll(path);
  }

  /** A line typed in an agent's window: a steer, a private side chat, or `/continue [text]`, which reports. */
  say(path: string[], line: string): Promise<HandOver> {
    const [command, text] = /^\s*\/continue(?:\s+(.*))?$/s.exec(line) ?? [];
    if (command) return this.tell(path, text?.trim() || "Continue.");
    return this.#supervisor.user.ask(path, { prompt: line, orSteer: true, isSideChat: true }, NEVER);
  }

  /** Steers a running agent, or gives an idle one a task that reports to its parent. */
  async tell(path: string[], prompt: string): Promise<HandOver> {
    const sent = await this.#supervisor.user.ask(path, { prompt, orSteer: true }, NEVER);
    if (path.length === 1) this.#onReportDue();
    return sent;
  }
}

export function indexOfPath(views: AgentView[], path: string[]): number {
  return views.findIndex(
    (view) => view.path.length === path.length && view.path.every((name, at) => name === path[at]),
  );
}
