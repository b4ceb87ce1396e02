/** The agents that other processes are running in this project: in other windows, and in detached Pis. */
import type { Identity } from "../model/agent.ts";
import { NO_USAGE } from "../model/task.ts";
import { type Clock, sleep } from "../shared/async.ts";
import { oneLine } from "../shared/text.ts";
import { type AtWork, readAtWork } from "../store/at-work.ts";
import { stopDetached } from "../store/away.ts";
import type { StoreHost } from "../store/store.ts";
import { STOP_DEADLINE_MS } from "../tree/task/execution.ts";
import type { AgentView } from "../tree/view.ts";
import type { ShownView } from "./rows.ts";

const RECHECK_MS = 100;

const standingOf = (tree: AtWork, { activity, startedAt, cost }: AtWork["agents"][number]) =>
  ({
    status: startedAt === undefined ? "queued" : "elsewhere",
    usage: { ...NO_USAGE, cost },
    elsewhere: { tree, activity, startedAt },
  }) satisfies Partial<ShownView>;

export class Elsewhere {
  readonly #host: StoreHost;
  readonly #clock: Clock;
  readonly #cwd: string;
  readonly #own: Identity | undefined;
  /** As of the last `refresh`. */
  #trees: AtWork[] = [];

  constructor(host: StoreHost, clock: Clock, cwd: string, own: Identity | undefined) {
    this.#host = host;
    this.#clock = clock;
    this.#cwd = cwd;
    this.#own = own;
  }

  get detached(): AtWork[] {
    return this.#trees.filter(({ isDetached }) => isDetached);
  }

  /** Never rejects. */
  async refresh(): Promise<void> {
    this.#trees = await readAtWork(this.#host, this.#cwd).catch(() => []);
  }

  /** This session's own agents, with what the process that is running them says of each. */
  describe(own: AgentView[]): ShownView[] {
    const tree = this.#trees.find((tree) => this.#isOwn(tree));
    if (!tree || own.some(({ live }) => live)) return own;
    const byHistory = new Map(tree.agents.map((agent) => [agent.sessionFile, agent]));
    return own.map((view) => {
      const agent = byHistory.get(view.sessionFile);
      // The file can be a second behind the store.
      const hasEnded = view.status !== "elsewhere" && view.status !== "interrupted";
      return agent && !hasEnded ? { ...view, ...standingOf(tree, agent) } : view;
    });
  }

  /** The agents of other sessions. Each path starts with its session's label. */
  views(): ShownView[] {
    return this.#trees.flatMap((tree) => {
      const label = oneLine(tree.label);
      const heading = `${tree.isDetached ? "Detached" : "In another window"}: ${label} · ${oneLine(tree.tally)}`;
      return (this.#isOwn(tree) ? [] : tree.agents).map((agent): ShownView => {
        const { path, role, sessionFile, branch } = agent;
        const known = { path: [label, ...path], role: oneLine(role), sessionFile, branch, heading };
        return { ...known, state: "running", spending: [], ...standingOf(tree, agent) };
      });
    });
  }

  /** Stops these detached Pis, with all of their agents, and waits for them. */
  async stop(trees: AtWork[]): Promise<{ stopped: number; stuck: number }> {
    const { fs, agentDir } = this.#host;
    const countIn = (found: AtWork[]): number =>
      found.filter(({ pid }) => trees.some((tree) => tree.pid === pid)).flatMap(({ agents }) => agents).length;
    for (const { root } of trees) await stopDetached(fs, agentDir, root);
    await this.refresh();
    for (let waited = 0; waited < STOP_DEADLINE_MS && countIn(this.#trees) > 0; waited += RECHECK_MS)
      await sleep(this.#clock, RECHECK_MS).then(() => this.refresh());
    const stuck = countIn(this.#trees);
    return { stopped: countIn(trees) - stuck, stuck };
  }

  #isOwn({ root }: AtWork): boolean {
    return root.sessionId === this.#own?.sessionId;
  }
}
