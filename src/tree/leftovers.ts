/** What agents' worktrees leave for somebody to merge or clean up. */
import { type Agent, descendants } from "./agent.ts";
import { quote } from "./errors.ts";
import type { Leftover, Worktrees } from "./ports.ts";

export class Leftovers {
  readonly #worktrees: Worktrees;
  /** By branch name, as last seen. */
  readonly #seen = new Map<string, Leftover>();

  constructor(worktrees: Worktrees) {
    this.#worktrees = worktrees;
  }

  of({ record }: Agent): Leftover | undefined {
    return record?.branch && this.#seen.get(record.branch.name);
  }

  set(branch: string, leftover: Leftover): void {
    this.#seen.set(branch, leftover);
  }

  /** The user may have merged or removed something since. */
  async refresh(agents: Agent[]): Promise<void> {
    for (const [branch, leftover] of await this.#survey(agents)) this.set(branch, leftover);
  }

  /** For a report: its reader has heard nothing of the agents further down. */
  async notesBelow(parent: Agent): Promise<string[]> {
    const below = descendants(parent);
    const found = await this.#survey(below, this.of(parent)?.unmerged);
    return below.flatMap(({ name, record }) => {
      const { unmerged, worktree } = found.get(record?.branch?.name ?? "") ?? {};
      const left = [unmerged && `the unmerged branch ${unmerged}`, worktree && `the worktree ${worktree}`];
      return unmerged || worktree ? `Its subagent ${quote(name)} left ${left.filter(Boolean).join(" and ")}.` : [];
    });
  }

  async #survey(agents: Agent[], orInto?: string): Promise<Map<string, Leftover>> {
    const branches = agents.flatMap(({ record, isLive }) => (!isLive && record?.branch) || []);
    return new Map(branches.length > 0 ? await this.#worktrees.survey(branches, orInto) : []);
  }
}
