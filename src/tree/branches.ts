/** The branches and worktrees that agents have left for somebody to merge or clean up, as last seen. */

import type { Branch } from "../model/agent.ts";
import { quote } from "../model/errors.ts";
import { type Agent, descendants } from "./agent.ts";
import type { Leftover, Worktrees } from "./git-port.ts";

const branchesOf = (agents: Agent[]): Branch[] => agents.flatMap(({ record }) => record?.branch ?? []);
const atRest = (agents: Agent[]): Agent[] => agents.filter(({ isLive }) => !isLive);

/** What holds work, as a note names it: "the unmerged branch B and the worktree W". Empty if nothing does. */
function described({ unmerged, worktree }: Leftover = {}): string {
  return [unmerged && `the unmerged branch ${unmerged}`, worktree && `the worktree ${worktree}`]
    .filter(Boolean)
    .join(" and ");
}

export class Branches {
  readonly #worktrees: Worktrees;
  /** By branch name, as last seen. */
  readonly #seen = new Map<string, Leftover>();
  #strays: Branch[] = [];

  constructor(worktrees: Worktrees) {
    this.#worktrees = worktrees;
  }

  /** The strays: branches of ours that no agent of this tree has. */
  get strays(): { branch: Branch; leftover: Leftover }[] {
    return this.#strays
      .map((branch) => ({ branch, leftover: this.#seen.get(branch.name) ?? {} }))
      .filter(({ leftover }) => Object.values(leftover).some(Boolean));
  }

  of({ record }: Agent): Leftover | undefined {
    return record?.branch && this.#seen.get(record.branch.name);
  }

  set(branch: string, leftover: Leftover): void {
    this.#seen.set(branch, leftover);
  }

  /** The user may have merged or removed something since. */
  async refresh(branches: Branch[]): Promise<void> {
    for (const [branch, leftover] of await this.#survey(branches)) this.set(branch, leftover);
  }

  /** Also looks for strays, in these directories and in the agents' own. */
  async refreshAll(agents: Agent[], directories: string[]): Promise<void> {
    const targets = [...branchesOf(agents), ...this.#strays].map(({ target }) => target);
    const found = await this.#worktrees.findAll([...new Set([...directories, ...targets])]);
    const owned = new Set(branchesOf(agents).map(({ name }) => name));
    this.#strays = found.filter(({ name }) => !owned.has(name));
    await this.refresh([...branchesOf(atRest(agents)), ...this.#strays]);
  }

  /** Report notes on the work that `parent`'s descendants left, which the report's reader has not heard of. */
  async notesBelow(parent: Agent): Promise<string[]> {
    const left = await this.#leftBy(descendants(parent), this.of(parent)?.unmerged);
    return left.map(([name, what]) => `Its subagent ${quote(name)} left ${what}.`);
  }

  /** Notes on the work that a removed agent and its descendants left. Their branches become strays. */
  async notesOnRemoval(agent: Agent): Promise<string[]> {
    const all = [agent, ...descendants(agent)];
    this.#strays.push(...branchesOf(all));
    const left = await this.#leftBy(all);
    return left.map(([name, what]) => `${quote(name)} left ${what}. The user can merge or discard that in /agents.`);
  }

  async #leftBy(agents: Agent[], orInto?: string): Promise<[name: string, what: string][]> {
    const found = await this.#survey(branchesOf(atRest(agents)), orInto);
    return agents.flatMap(({ name, record }): [string, string][] => {
      const what = described(found.get(record?.branch?.name ?? ""));
      return what ? [[name, what]] : [];
    });
  }

  async #survey(branches: Branch[], orInto?: string): Promise<Map<string, Leftover>> {
    return new Map(branches.length > 0 ? await this.#worktrees.survey(branches, orInto) : []);
  }
}
