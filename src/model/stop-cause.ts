/** Why a task was ended early, and for each cause its outcome, whether it reports and whether it can continue. */

interface Rule {
  outcome: "aborted" | "incomplete" | "failed";
  /** False if nobody is left to read a report. The parent's next request says so instead. */
  reports: boolean;
  /**
   * - `always`: by `/agents continue`, and by a detach. Its agent shows as interrupted.
   * - `with its parent`: when its lead's task is continued.
   * - `on request`: by `/agents continue`.
   * - `by name`: only by `/agents continue NAME`, since somebody meant to stop it.
   */
  continues: "always" | "with its parent" | "on request" | "by name" | "never";
  /** The report's error, unless the cancellation has a reason of its own. */
  words: string;
}

const rule = (outcome: Rule["outcome"], reports: boolean, continues: Rule["continues"], words: string): Rule => ({
  outcome,
  reports,
  continues,
  words,
});

export const RULES = {
  kill: rule("aborted", false, "always", "Pi was killed."),
  shutdown: rule("aborted", false, "always", "The session closed."),
  handover: rule("aborted", false, "always", "It was moved to another Pi process."),
  lock: rule("aborted", true, "always", "This window lost the lock."),
  owner: rule("aborted", false, "with its parent", "Its parent ended first."),
  user: rule("aborted", true, "by name", "The user stopped it. Do not restart this work unless they ask for it."),
  parent: rule("aborted", true, "by name", "You stopped it."),
  call: rule("aborted", true, "by name", "The call that started it was cancelled."),
  itself: rule("aborted", true, "by name", "Its run was aborted."),
  crash: rule("failed", true, "on request", "Its session died."),
  fault: rule("failed", true, "on request", "The run failed."),
  quota: rule("failed", true, "on request", "Its model's usage limit was reached."),
  unstarted: rule("incomplete", true, "on request", "A limit kept it from starting."),
  limit: rule("incomplete", true, "never", "It reached a limit."),
};

export type StopCause = keyof typeof RULES;
export const STOP_CAUSES = Object.keys(RULES).filter((key): key is StopCause => key in RULES);

interface Stoppable {
  ending?: { outcome: string };
  stoppedBy?: StopCause;
}

export function continuesOf({ ending, stoppedBy }: Stoppable): Rule["continues"] {
  const cause = ending ? stoppedBy : "kill";
  return cause ? RULES[cause].continues : "never";
}

/** Nobody meant it to stop, and it has no result to hand over. */
export const wasCutOff = (task: Stoppable): boolean => ["always", "with its parent"].includes(continuesOf(task));

export const wasStopped = (task: Stoppable): boolean => continuesOf(task) === "by name";
