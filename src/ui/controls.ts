/** The UI's only access to the tree: what the user can see of any agent, at any depth, and do with it. */
import { type ModelRef, nameOf } from "../model/agent.ts";
import { quote } from "../model/errors.ts";
import type { Receipts } from "../model/mail.ts";
import type { Thinking } from "../model/role.ts";
import type { Clock } from "../shared/async.ts";
import { pathLabel } from "../shared/text.ts";
import type { HandOver, Whose } from "../tree/commands.ts";
import type { Continued } from "../tree/continue.ts";
import type { Diff, Merge, MergeOrder } from "../tree/git-port.ts";
import { namedModel } from "../tree/spawning.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { Elsewhere } from "./elsewhere.ts";
import type { ShownView, Stray } from "./rows.ts";

const NEVER = new AbortController().signal;

/** A tree that was kept for another session. */
interface Other {
  label: string;
  supervisor: Supervisor;
}

export type Row = ShownView | Stray;

/** The root's conversation, as far as the user's acts concern it. */
interface RootSide {
  receipts(): Receipts;
  model(): ModelRef | undefined;
  thinking(): Thinking;
  /** The user has set one of the root's children to work, other than in private. */
  onReportDue(): void;
  /** The user has merged or discarded the work of one of the root's children. */
  onLanded(name: string, how: "merged" | "discarded"): void;
}

export class Controls {
  readonly clock: Clock;
  readonly elsewhere: Elsewhere;
  readonly #own: Supervisor;
  readonly #others: Other[];
  readonly #all: Supervisor[];
  readonly #root: RootSide;

  constructor(own: Supervisor, others: Other[], elsewhere: Elsewhere, clock: Clock, root: RootSide) {
    this.elsewhere = elsewhere;
    this.#own = own;
    this.#others = others;
    this.#all = [own, ...others.map(({ supervisor }) => supervisor)];
    this.clock = clock;
    this.#root = root;
  }

  get liveCount(): number {
    return this.#all.reduce((sum, { slots }) => sum + slots.count, 0);
  }

  subscribe(listener: () => void): () => void {
    const removals = this.#all.map(({ changes }) => changes.subscribe(listener));
    return () => {
      for (const remove of removals) remove();
    };
  }

  /** Trouble with another session's tree is no reason to refuse a command in this one. */
  async refresh(): Promise<void> {
    const others = this.#others.map(({ supervisor }) => supervisor.refresh().catch(() => undefined));
    await Promise.all([this.#own.refresh(), this.elsewhere.refresh(), ...others]);
  }

  /** Parents before their children, and this session's before any other's. */
  views(): ShownView[] {
    const kept = this.#others.flatMap(({ label, supervisor }) =>
      supervisor.views().map((view) => ({ ...view, path: [label, ...view.path], heading: `Kept for ${label}` })),
    );
    return [...this.elsewhere.describe(this.#own.views()), ...kept, ...this.elsewhere.views()];
  }

  /** As of the last `refresh`. Another session's agent's branch is a stray to this session's tree, but has a row already. */
  strays(): Stray[] {
    const others = [...this.#others.flatMap(({ supervisor }) => supervisor.views()), ...this.elsewhere.views()];
    const shown = new Set(others.map(({ branch }) => branch));
    return this.#own.branches.strays.flatMap(({ branch: { name }, leftover }) =>
      shown.has(name) ? [] : { stray: name, leftover },
    );
  }

  rows(): Row[] {
    return [...this.views(), ...this.strays()];
  }

  liveViews(): ShownView[] {
    return this.liveCount === 0 ? [] : this.views().filter(({ live }) => live);
  }

  /** Stops an agent and all below it, or with an empty path every agent of this Pi. A detached tree stops whole. */
  async stop(path: string[]): Promise<{ stopped: number; stuck: number }> {
    const { tree } = this.#find(path)?.elsewhere ?? {};
    if (tree?.isDetached) return this.elsewhere.stop([tree]).finally(() => this.#own.changes.emit());
    const [supervisor, within] = this.#locate(path);
    const results = await Promise.all(
      (path.length > 0 ? [supervisor] : this.#all).map(({ user }) => user.stopAll(within)),
    );
    return results.reduce((a, b) => ({ stopped: a.stopped + b.stopped, stuck: a.stuck + b.stuck }));
  }

  /** Carries on one agent's task, or with an empty path all that were cut off in this session. */
  async continue(path: string[], model?: string): Promise<Continued[]> {
    const [supervisor, within] = this.#locate(path);
    const paths = path.length > 0 ? [within] : undefined;
    const choice = model === undefined ? undefined : namedModel(model, this.#root.model());
    if (supervisor !== this.#own) return supervisor.user.continue({ by: "user", paths, choice }, NEVER);
    // End any pause first, or the reports that are handed over would be recorded and start no turn.
    this.#root.onReportDue();
    return supervisor.user.continue({ by: "user", paths, choice, receipts: this.#root.receipts }, NEVER);
  }

  /**
   * A line typed in an agent's window: a steer, a private side chat, `/continue [text]`, which reports, or `/model`.
   * Resolves to what the user is told, if anything.
   */
  async say(path: string[], line: string): Promise<string | undefined> {
    const [, command, text = ""] = /^\/(continue|model)(?:\s+(.*))?$/s.exec(line.trim()) ?? [];
    if (command === "model") return this.#changeModel(path, text);
    // A word with a second slash is a path.
    const [unknown] = command ? [] : (/^\/[^\s/]*(?=\s|$)/.exec(line) ?? []);
    if (unknown)
      throw new Error(
        `${quote(unknown)} is no command here: there are /continue and /model. To send it as text, put a space first.`,
      );
    const [{ user }, within] = this.#locate(path);
    if (command) await this.tell(path, text || "Continue.");
    else await user.ask(within, { prompt: line, orSteer: true, isSideChat: true }, NEVER);
    return undefined;
  }

  /** Steers a running agent, or gives an idle one a task that reports to its parent. */
  async tell(path: string[], prompt: string): Promise<HandOver> {
    const [{ user }, within] = this.#locate(path);
    const sent = await user.ask(within, { prompt, orSteer: true }, NEVER);
    if (path.length === 1) this.#root.onReportDue();
    return sent;
  }

  /** Gives the root a new child, which is named after its role. */
  async start(role: string, prompt: string): Promise<HandOver> {
    const parent = { model: this.#root.model(), thinking: this.#root.thinking() };
    const sent = await this.#own.user.create(role, { agentType: role, prompt, parent }, NEVER);
    this.#root.onReportDue();
    return sent;
  }

  diff(whose: Whose, signal: AbortSignal): Promise<Diff> {
    const [{ user }, within] = this.#locateWork(whose);
    return user.diff(within, signal);
  }

  async merge(whose: Whose, order: MergeOrder, signal: AbortSignal): Promise<Merge> {
    const [supervisor, within] = this.#locateWork(whose);
    const merge = await supervisor.user.merge(within, order, signal);
    if (merge.is === "merged") await this.#landed(supervisor, within, "merged");
    return merge;
  }

  async discard(whose: Whose, signal: AbortSignal): Promise<string> {
    const [supervisor, within] = this.#locateWork(whose);
    const message = await supervisor.user.discard(within, signal);
    await this.#landed(supervisor, within, "discarded");
    return message;
  }

  async #changeModel(path: string[], typed: string): Promise<string> {
    if (!typed) throw new Error("Say which: /model NAME, or /model inherit for your own.");
    const [{ user }, within] = this.#locate(path);
    const choice = namedModel(typed, this.#root.model());
    const now = await user.changeModel(within, choice, NEVER);
    return now
      ? `It uses ${nameOf(now)} from its next call.`
      : `It will use ${choice.pattern ?? "your model"} when it next starts.`;
  }

  async #landed(supervisor: Supervisor, whose: Whose, how: "merged" | "discarded"): Promise<void> {
    // This session's tree would go on showing a kept agent's branch, as a stray.
    if (supervisor !== this.#own) await this.refresh().catch(() => undefined);
    else if (Array.isArray(whose) && whose.length === 1) this.#root.onLanded(whose.join(), how);
  }

  #locateWork(whose: Whose): [Supervisor, Whose] {
    return Array.isArray(whose) ? this.#locate(whose) : [this.#own, whose];
  }

  #find(path: string[]): ShownView | undefined {
    const views = this.views();
    return views[indexOfRow(views, path)];
  }

  #locate(path: string[]): [Supervisor, string[]] {
    if (indexOfRow(this.elsewhere.views(), path) >= 0)
      throw new Error(`${pathLabel(path.slice(1))} is at work in another Pi, for the session ${path[0]}.`);
    const other = path.length > 1 ? this.#others.find(({ label }) => label === path[0]) : undefined;
    return other ? [other.supervisor, path.slice(1)] : [this.#own, path];
  }
}

export function isStray(row: Row): row is Stray {
  return "stray" in row;
}

export function whoseOf(row: Row): Whose {
  return isStray(row) ? { stray: row.stray } : row.path;
}

export function branchOf({ leftover }: Row): string | undefined {
  return leftover?.unmerged ?? leftover?.merged;
}

/** Whether it has a branch or a worktree. */
export function holdsWork(row: Row): boolean {
  return Boolean(branchOf(row) ?? row.leftover?.worktree);
}

export function indexOfRow(rows: Row[], whose: Whose): number {
  if (!Array.isArray(whose)) return rows.findIndex((row) => isStray(row) && row.stray === whose.stray);
  return rows.findIndex(
    (row) => !isStray(row) && row.path.length === whose.length && row.path.every((name, at) => name === whose[at]),
  );
}

export function canStop(view: ShownView | undefined): boolean {
  return Boolean(view?.live ?? view?.elsewhere?.tree.isDetached);
}
