/** Keeps a tree's file in `subagents/at-work/` up to date, for the project's other windows. */
import type { System } from "../machine/system.ts";
import type { Identity } from "../model/agent.ts";
import { Queue } from "../shared/async.ts";
import { joined } from "../shared/figures.ts";
import { type AtWork, atWorkPath, writeAtWork } from "../store/at-work.ts";
import { identifyRoot } from "../store/inventory.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import { activity, isQueued, tally } from "../ui/rows.ts";

const EVERY_MS = 1_000;

type About = Pick<AtWork, "cwd" | "label" | "pid" | "isDetached">;

export class Showing {
  readonly #supervisor: Supervisor;
  readonly #system: System;
  readonly #root: Identity;
  readonly #about: () => About;
  readonly #writes = new Queue();
  #cancelTimer: (() => void) | undefined;
  #isShown = false;

  constructor(supervisor: Supervisor, system: System, root: Identity, about: () => About) {
    this.#supervisor = supervisor;
    this.#system = system;
    this.#root = root;
    this.#about = about;
    supervisor.changes.subscribe(() => this.#changed());
  }

  /** Resolves once the file is as it should be. Never rejects. */
  get written(): Promise<void> {
    return this.#writes.run(async () => undefined);
  }

  snapshot(): Omit<AtWork, "root"> {
    const views = this.#supervisor.views();
    const agents = views.flatMap((view) => {
      const { path, role, sessionFile, branch, usage, live } = view;
      const startedAt = live && !isQueued(view) ? Date.now() - live.elapsedMs : undefined;
      return live ? { path, role, sessionFile, branch, activity: activity(view), startedAt, cost: usage.cost } : [];
    });
    const { usageLimits } = this.#supervisor.pacing;
    return { ...this.#about(), writtenAt: Date.now(), tally: joined(tally(views)), agents, usageLimits };
  }

  /** Undefined removes the file. Never rejects, since the work matters more than the view of it. */
  write(snapshot: Omit<AtWork, "root"> | undefined): Promise<void> {
    const { fs, agentDir } = this.#system;
    const change = async (): Promise<void> => {
      const root = await identifyRoot(fs, agentDir, this.#root);
      if (snapshot) await writeAtWork(fs, agentDir, { ...snapshot, root });
      else await fs.promises.unlink(atWorkPath(agentDir, root));
    };
    return this.#writes.run(change).catch(() => undefined);
  }

  #changed(): void {
    const { slots, closing } = this.#supervisor;
    if (slots.count > 0) {
      // A detached Pi takes over a file that the window before it wrote.
      this.#isShown ||= this.#about().isDetached;
      if (!closing) this.#cancelTimer ??= this.#system.clock.after(EVERY_MS, () => this.#update());
      return;
    }
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    if (this.#isShown) void this.write(undefined);
    this.#isShown = false;
  }

  #update(): void {
    this.#cancelTimer = undefined;
    this.#isShown = true;
    void this.write(this.snapshot());
  }
}
