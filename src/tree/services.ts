import type { Attached } from "./attached.ts";
import type { Budget } from "./budget.ts";
import type { Caller } from "./caller.ts";
import type { Changes } from "./changes.ts";
import type { Worktrees } from "./git-port.ts";
import type { Leftovers } from "./leftovers.ts";
import type { Clock, CompileSchema, RunCommand, Tools, Wording } from "./ports.ts";

/** What every Execution of one tree is given to work with. */
export interface Services {
  clock: Clock;
  changes: Changes;
  attached: Attached;
  worktrees: Worktrees;
  leftovers: Leftovers;
  wording: Wording;
  runCommand: RunCommand;
  compileSchema: CompileSchema;
  /** What all of this root session's agents have cost. */
  budget: Budget;
  /** Aborted once the tasks are about to be handed over to another process. */
  handover: AbortSignal;
  /** Resolves for one caller per turn of the event loop, so that a burst of agents never freezes the root. */
  takeTurn(): Promise<void>;
  toolsOf(caller: Caller): Tools;
}
