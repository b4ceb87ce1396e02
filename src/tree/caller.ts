import type { Agent, Parent } from "./agent.ts";
import { SubagentError } from "./errors.ts";
import type { Execution } from "./execution.ts";
import { Mailbox } from "./mailbox.ts";
import type { ActivityPeriod } from "./period.ts";
import type { Delegation, Mandate, Place } from "./ports.ts";
import type { RootScope } from "./scope.ts";

/** The longest that ready mail waits for a sibling that is already closing. */
const GATHER_MS = 100;

/** The root or one Execution, as the owner of the tasks it starts and the recipient of their mail. */
export class Caller {
  readonly scope: RootScope;
  /** Absent for the root. */
  readonly agent: Agent | undefined;
  /** The worktree that it works in, and so its children too, unless they go elsewhere. */
  readonly place: Place | undefined;
  readonly mailbox = new Mailbox();
  readonly owned = new Set<Execution>();
  /** A closed caller starts nothing. An agent is open only while its accepted task is under way. */
  closed: boolean;
  /** Whether a steer waits for its model, which ends a wait. For the root, the host supplies this. */
  hasQueuedSteer = (): boolean => Boolean(this.agent?.execution?.progress.steers.length);
  readonly #mandate: Mandate | undefined;

  constructor(scope: RootScope, agent?: Agent, mandate?: Mandate, place?: Place) {
    this.scope = scope;
    this.agent = agent;
    this.place = place;
    this.#mandate = mandate;
    this.closed = agent !== undefined;
  }

  get mandate(): Mandate {
    return this.#mandate ?? this.scope.ports.config().mandate;
  }

  get hasMail(): boolean {
    return this.mailbox.waiting.length > 0;
  }

  /** Throws the reason, if this caller may not delegate. */
  delegation(): Delegation {
    const { mandate } = this;
    if (mandate instanceof SubagentError) throw mandate;
    return mandate;
  }

  parentIn(period: ActivityPeriod): Parent {
    return this.agent ?? period.root;
  }

  /** Waits until there is mail or none can come, then lets children that end together arrive together. */
  async awaitMail(signal?: AbortSignal): Promise<void> {
    const { changes } = this.scope;
    await changes.until(() => this.hasMail || this.owned.size === 0, { signal });
    const gathered = (): boolean => ![...this.owned].some((execution) => execution.phase === "closing");
    await changes.until(gathered, { signal, timeoutMs: GATHER_MS });
  }

  /** Cancels and joins whatever is still live. */
  async dismiss(): Promise<void> {
    for (const execution of this.owned) execution.cancel({ by: "owner" });
    await this.scope.changes.until(() => this.owned.size === 0);
  }
}
