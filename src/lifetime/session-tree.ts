/** One root session's tree, with what it needs to outlive the extension instance that started it. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Spawned } from "../bus/agents.ts";
import type { Backend } from "../machine/backend.ts";
import { type KeptTree, type System, TREE_VERSION } from "../machine/system.ts";
import type { Identity } from "../model/agent.ts";
import type { RootState } from "../model/root-state.ts";
import type { Orders } from "../process/detach.ts";
import type { RootConfig } from "../settings/config.ts";
import { once } from "../shared/async.ts";
import { type Absence, endAbsence, recordAbsence, recordDueReports } from "../store/away.ts";
import { createStore, type StoreHost } from "../store/store.ts";
import { wording } from "../tools/letters.ts";
import { toolsFor } from "../tools/toolbox.ts";
import type { Worktrees } from "../tree/git-port.ts";
import type { CompileSchema, Config } from "../tree/ports.ts";
import { Supervisor } from "../tree/supervisor.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import { Showing } from "./showing.ts";

/**
 * How long a parked tree waits to be claimed. Nothing tells it if a reload removed this package, or the next session
 * does not load it. A switch gets longer, since Pi may ask the user first, such as whether to trust the project.
 */
const ADOPTION_DEADLINE_MS = { reload: 30_000, switch: 600_000 };

/** Most sessions have no typed task, and never load the validator. */
const loadValidator = once(() => import("../tools/output-schema.ts"));
const compileSchema: CompileSchema = async (schema) => (await loadValidator()).compileSchema(schema);

/** What one extension instance works with: Pi's API, the machine, and the trees that it shows. */
export interface RootScope {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  ui: SharedUi;
  system: System;
  backend: Backend;
  own: SessionTree;
  /** The trees that were kept for other sessions. */
  others: SessionTree[];
  /** Set if this window is the one to take the tree back. `wasAtWork` says that a detached Pi had the lock. */
  absence?: Absence & { wasAtWork: boolean };
  /** This Pi was started to print something about the agents and exit, so it must change nothing. */
  isOnlyLooking: boolean;
}

export function storeHostOf({ fs, agentDir }: System, { pid, isAlive, ownLocks }: Backend): StoreHost {
  return { fs, agentDir, pid, isAlive, ownLocks };
}

export function createSupervisor(
  system: System,
  backend: Backend,
  root: Identity | undefined,
  config: Config,
): Supervisor {
  const [{ clock }, { worktrees, runCommand }] = [system, backend];
  const store = createStore(storeHostOf(system, backend), root);
  return new Supervisor({ clock, store, worktrees, wording, runCommand, compileSchema, toolsFor }, config);
}

export class SessionTree implements KeptTree {
  readonly version: number = TREE_VERSION;
  readonly supervisor: Supervisor;
  /** Undefined under `--no-session`. */
  readonly root: Identity | undefined;
  /** The config of the latest extension instance in the tree's own session. */
  config: RootConfig;
  /** Names its session in other windows. */
  label = "";
  /** What its root was doing at a reload. */
  rootState: RootState | undefined;
  /** Its tasks were taken back from a detached Pi, and the tree has not been quiet since. */
  wasDetached = false;
  readonly showing: Showing | undefined;
  readonly spawned: Spawned = new Map();
  readonly #system: System;
  readonly #worktrees: Worktrees;
  #cancelDeadline: (() => void) | undefined;

  constructor(system: System, backend: Backend, root: Identity | undefined, config: RootConfig) {
    this.#system = system;
    this.#worktrees = backend.worktrees;
    this.root = root;
    this.config = config;
    this.supervisor = createSupervisor(system, backend, root, config);
    const about = { cwd: config.origin.cwd, pid: backend.pid, isDetached: false };
    this.showing = root && new Showing(this.supervisor, system, root, () => ({ ...about, label: this.label }));
    this.supervisor.changes.subscribe(() => {
      this.wasDetached &&= this.supervisor.slots.count > 0;
    });
  }

  /** Leaves it at work for the next extension instance. If none claims it, it is stopped, and `onStopped` is told. */
  async park(during: keyof typeof ADOPTION_DEADLINE_MS, onStopped: (count: number) => void): Promise<void> {
    const { clock, lasting } = this.#system;
    this.supervisor.attached.detach();
    lasting.trees.add(this);
    this.#cancelDeadline = clock.after(ADOPTION_DEADLINE_MS[during], () => {
      this.claim();
      this.stop()
        .then(onStopped)
        .catch(() => undefined);
    });
    // This loads the Git code. After an update, a later import would load the new code into the old tree.
    await this.#worktrees.survey([]).catch(() => undefined);
  }

  claim(): void {
    this.#cancelDeadline?.();
    this.#cancelDeadline = undefined;
    this.#system.lasting.trees.delete(this);
  }

  /**
   * For a tree whose session is not showing. Reports that were waiting arrive when that session is resumed. Resolves
   * to the number of agents that were stopped.
   */
  async stop(): Promise<number> {
    const { supervisor, root } = this;
    const { fs, agentDir } = this.#system;
    const liveCount = supervisor.slots.count;
    await supervisor.close();
    // If this fails, the resume still says which reports never arrived.
    if (supervisor.caller.ledger.hasMail && root) await recordDueReports(fs, agentDir, root).catch(() => undefined);
    return liveCount;
  }

  /** Throws the reason, if its tasks could not go on in another process. */
  checkDetachable(): void {
    const [provider] = this.supervisor.borrowedProviders();
    if (provider)
      throw new Error(`the provider ${provider} exists only as code in this Pi, and cannot cross to another`);
  }

  /**
   * Starts a detached Pi, which waits for the lock. That comes before the hand-over, because a Pi whose terminal has
   * closed may not live to the end of it. If this rejects, nothing has changed.
   */
  async startDetached(backend: Backend): Promise<Orders & { pid: number }> {
    const { supervisor, root, config } = this;
    const { fs, agentDir } = this.#system;
    this.checkDetachable();
    if (!root) throw new Error("the session is not stored");
    const absence = await recordAbsence(fs, agentDir, root, supervisor.caller.runningChildren);
    const timeoutMs = config.settings.detached_timeout_ms;
    const { version, label } = this;
    const { usageLimits } = supervisor.pacing;
    const orders = { version, root, label, origin: config.origin, absence, timeoutMs, usageLimits };
    try {
      return { ...orders, pid: await backend.startDetached(orders) };
    } catch (error) {
      await endAbsence(fs, absence).catch(() => undefined);
      throw error;
    }
  }
}
