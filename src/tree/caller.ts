import { SubagentError } from "../model/errors.ts";
import type { Agent } from "./agent.ts";
import type { Budget } from "./budget.ts";
import type { Changes } from "./changes.ts";
import type { Cancellation } from "./ending.ts";
import type { EvidenceLog } from "./evidence.ts";
import type { Place } from "./git-port.ts";
import { Mailbox } from "./mailbox.ts";
import type { Delegation, Mandate } from "./ports.ts";

/** The longest that ready mail waits for a sibling that is already closing. */
const GATHER_MS = 100;

/** An Execution, as its owner knows it. */
export interface OwnedTask {
  readonly agent: Agent;
  /** Whether a call is waiting to return its mail. */
  readonly isClaimed: boolean;
  readonly observer: { readonly log: EvidenceLog };
  cancel(cancellation: Cancellation): void;
}

/** Who is calling, and with what powers. */
export interface Standing {
  /** Absent for the root and for the user. */
  agent?: Agent;
  isUser?: boolean;
  /** The worktree that it works in. Its children work there too, unless they go elsewhere. */
  place?: Place;
  /** That of its task, which its children spend from too. */
  budget?: Budget;
  /** The tools that were switched off above it when its task started. */
  switchedOff?: string[];
  mandate(): Mandate;
  /** Whether a steer is queued that its model has not read yet. */
  hasQueuedSteer(): boolean;
  /** Asked when a call of its own is aborted: resolves true if the task that the call waited for should go on. */
  isLeaving?(): Promise<boolean> | undefined;
}

/** The root, the user or one Execution, as the owner of the tasks it starts and the recipient of their mail. */
export class Caller {
  readonly standing: Standing;
  readonly mailbox = new Mailbox();
  readonly owned = new Set<OwnedTask>();
  /** By task, the reports that were posted for it, to its mailbox or to one of its calls. */
  readonly posted = new Map<string, "live" | "from history">();
  readonly #changes: Changes;

  constructor(changes: Changes, standing: Standing) {
    this.#changes = changes;
    this.standing = standing;
  }

  get hasMail(): boolean {
    return this.mailbox.waiting.length > 0;
  }

  get runningChildren(): string[] {
    return [...this.owned].map(({ agent }) => agent.name);
  }

  /** Throws the reason, if this caller may not delegate. */
  delegation(): Delegation {
    const mandate = this.standing.mandate();
    if (mandate instanceof SubagentError) throw mandate;
    return mandate;
  }

  /** Waits briefly for children that are closing, so that those which end together cost one model call. */
  async gatherMail(signal?: AbortSignal): Promise<void> {
    const gathered = (): boolean => ![...this.owned].some(({ agent }) => agent.status === "closing");
    await this.#changes.until(gathered, { signal, timeoutMs: GATHER_MS });
  }

  /** Cancels its tasks that are still live, and waits until they have ended. */
  async dismiss(): Promise<void> {
    for (const task of this.owned) task.cancel({ by: "owner" });
    await this.#changes.until(() => this.owned.size === 0);
  }
}
