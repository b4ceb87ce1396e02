/** What outlives a reload and a change of session, both of which evaluate our modules anew. */
import type { Queue } from "../shared/async.ts";

/**
 * After an update, new code meets a tree that old code runs, or a detached Pi meets an old root's orders. Raise this
 * with any change to `SessionTree`, to the Supervisor's public members, to its ports or to the data they pass.
 */
export const TREE_VERSION = 5;

/** A tree of any version. This much never changes, so that new code can always end an old tree. */
export interface KeptTree {
  readonly version: number;
  /** Takes it out of `Lasting.trees`. */
  claim(): void;
  /** Resolves to the number of agents that were stopped. */
  stop(): Promise<number>;
}

export interface Lasting {
  /** Those that wait for the next extension instance. */
  trees: Set<KeptTree>;
  /** A dialog can stay open from one instance to the next, and still only one may show. */
  dialogs: Queue;
}
