/** What the person can do with any agent, at any depth. It is all that the UI knows of the tree. */
import { admit, checkOpen } from "./admission.ts";
import { Agent, descendants, liveAtOrBelow, type Parent } from "./agent.ts";
import type { Caller } from "./caller.ts";
import { STOP_DEADLINE_MS } from "./ending.ts";
import { quote, SubagentError } from "./errors.ts";
import { steerAgent } from "./operations.ts";
import type { Clock } from "./ports.ts";
import type { RootScope } from "./scope.ts";
import { type AgentView, viewOf } from "./view.ts";

const NEVER = new AbortController().signal;
const MAX_QUOTED = 500;

function at(root: Parent, path: string[]): Parent | undefined {
  return path.reduce<Parent | undefined>((parent, name) => parent?.children.get(name), root);
}

export class Controls {
  readonly clock: Clock;
  readonly #scope: RootScope;

  constructor(scope: RootScope) {
    this.#scope = scope;
    this.clock = scope.ports.clock;
  }

  get liveCount(): number {
    return this.#scope.period?.executions.size ?? 0;
  }

  subscribe(listener: () => void): () => void {
    return this.#scope.changes.subscribe(listener);
  }

  /** Brings a quiet tree up to date with the disk, and its branches with what the user has merged. */
  async peek(): Promise<void> {
    await this.#scope.peek();
    await this.#scope.leftovers.refresh(descendants(this.#scope.tree));
  }

  /** Parents before their children. */
  views(): AgentView[] {
    return descendants(this.#scope.tree).map((agent) => viewOf(this.#scope, agent));
  }

  liveViews(): AgentView[] {
    if (this.liveCount === 0) return [];
    return descendants(this.#scope.tree).flatMap((agent) => (agent.execution ? viewOf(this.#scope, agent) : []));
  }

  /** Stops an agent and all below it, or with an empty path every agent. */
  async stop(path: string[]): Promise<{ stopped: number; stuck: number }> {
    const top = at(this.#scope.tree, path);
    const live = top ? liveAtOrBelow(top) : [];
    for (const execution of live) execution.cancel({ by: "user" });
    await this.#scope.changes.until(() => live.every(({ ended }) => ended), { timeoutMs: STOP_DEADLINE_MS });
    const stopped = live.filter(({ ended }) => ended).length;
    return { stopped, stuck: live.length - stopped };
  }

  /** A line typed in an agent's window: a steer, a private side chat, or `/continue [text]`, which reports. */
  say(path: string[], line: string): Promise<"steered" | "submitted"> {
    const [command, text] = /^\s*\/continue(?:\s+(.*))?$/s.exec(line) ?? [];
    return command ? this.tell(path, text?.trim() || "Continue.") : this.#send(path, line, () => this.#scope.user);
  }

  /** Steers a running agent, or gives an idle one a task that reports to its parent. */
  async tell(path: string[], text: string): Promise<"steered" | "submitted"> {
    const sent = await this.#send(path, text, ({ parent }) => {
      const caller = parent instanceof Agent ? parent.execution?.mounted?.caller : this.#scope.root;
      if (caller && !caller.closed) return caller;
      const name = parent.path.join(" > ");
      throw new SubagentError(
        "ABORTED",
        `${name} is not running, so nobody would read the report. Chat privately, or continue ${name}.`,
      );
    });
    if (path.length === 1) this.#scope.userMessages++;
    return sent;
  }

  #send(path: string[], prompt: string, ownerOf: (agent: Agent) => Caller): Promise<"steered" | "submitted"> {
    const { user } = this.#scope;
    return this.#scope.enter(async (period) => {
      checkOpen(period, user, NEVER);
      const agent = at(period.root, path);
      if (!(agent instanceof Agent))
        throw new SubagentError("SUBAGENT_NOT_FOUND", `There is no agent ${quote(path.join(" > "))}.`);
      if (agent.execution) return steerAgent(agent, prompt, NEVER).then(() => "steered");
      const execution = admit(period, ownerOf(agent), agent, { prompt });
      execution.notes.push(`The user gave it this task: ${quote(prompt.slice(0, MAX_QUOTED))}`);
      await execution.accepted;
      return "submitted";
    });
  }
}
