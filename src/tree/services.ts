import type { Attached } from "./attached.ts";
import type { Caller } from "./caller.ts";
import type { Changes } from "./changes.ts";
import type { Leftovers } from "./leftovers.ts";
import type { Clock, Tools, Wording, Worktrees } from "./ports.ts";

/** What every Execution of one tree is given to work with. */
export interface Services {
  clock: Clock;
  changes: Changes;
  attached: Attached;
  worktrees: Worktrees;
  leftovers: Leftovers;
  wording: Wording;
  /** Resolves for one caller per turn of the event loop, so that a burst of agents never freezes the root. */
  takeTurn(): Promise<void>;
  toolsOf(caller: Caller): Tools;
}
