import { descendants } from "./agent.ts";
import type { Execution } from "./execution.ts";
import type { RootScope } from "./scope.ts";

/** An active agent as the UI sees it: a snapshot, with no way back to the Execution. */
export interface ActiveView {
  path: string[];
  turns: number;
  activity: string;
}

function activityOf({ phase, progress }: Execution): string {
  if (phase === "working") return progress.activity || "thinking";
  return phase === "waiting" ? "waiting for its children" : phase;
}

/** The active agents, parents before their children. */
export function activeViews({ period }: RootScope): ActiveView[] {
  return (period ? descendants(period.root) : []).flatMap(({ path, execution }) => {
    if (!execution) return [];
    const turns = execution.finishedTurns + (execution.phase === "working" ? 1 : 0);
    return [{ path, turns, activity: activityOf(execution) }];
  });
}
