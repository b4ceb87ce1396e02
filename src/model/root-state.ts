/** What the root is doing, as far as it decides what happens to its mail. */

export type RootState =
  /** Pi is still starting the session, and other extensions' guards with it. Mail waits. */
  | "starting"
  | "startingWhilePaused"
  /** Pi is about to send the prompt of its command line, and would lose it if mail had started a turn. */
  | "awaitingPrompt"
  /** Mail starts a turn. */
  | "idle"
  /** Mail goes in at the end of the turn. */
  | "running"
  /** Its last turn failed or was aborted, and Pi may yet retry. Mail waits. */
  | "failing"
  /** Like `paused`, until we know the abort was Esc: a compaction in mid-turn also begins with an abort. */
  | "aborted"
  /** After Esc or an error. Mail is recorded and shown, and starts no turn. */
  | "paused"
  /** Mail waits for the compaction to end. */
  | "compacting"
  | "compactingWhilePaused"
  /** Another window has worked on this session. Writing to it unasked would hide that work, so mail waits. */
  | "displaced";

export type RootEvent =
  | "started"
  | "runStarted"
  | "turnCompleted"
  | "turnFailed"
  | "settled"
  | "settledByAbort"
  | "abortWasEsc"
  | "compactionStarted"
  | "compactionEnded"
  | "userWrote"
  | "lockLost";

/** A state that an event does not list stays as it is. */
const TRANSITIONS: Record<RootEvent, RootState | Partial<Record<RootState, RootState>>> = {
  started: { starting: "idle", startingWhilePaused: "paused" },
  runStarted: "running",
  turnCompleted: "running",
  turnFailed: "failing",
  settled: { running: "idle", failing: "paused" },
  settledByAbort: "aborted",
  abortWasEsc: { aborted: "paused" },
  compactionStarted: { idle: "compacting", aborted: "compacting", paused: "compactingWhilePaused" },
  // With nothing to compact, Pi announces an end and no start.
  compactionEnded: { aborted: "idle", compacting: "idle", compactingWhilePaused: "paused" },
  userWrote: {
    aborted: "idle",
    paused: "idle",
    displaced: "idle",
    awaitingPrompt: "idle",
    compactingWhilePaused: "compacting",
  },
  lockLost: {
    starting: "displaced",
    startingWhilePaused: "displaced",
    idle: "displaced",
    aborted: "displaced",
    paused: "displaced",
  },
};

/** A reload undoes neither Esc nor the loss of the lock. */
export function stateAfterReload(before: RootState | undefined): RootState {
  if (before === "displaced") return before;
  return before === "paused" || before === "aborted" || before === "startingWhilePaused"
    ? "startingWhilePaused"
    : "starting";
}

export function nextState(state: RootState, event: RootEvent): RootState {
  const to = TRANSITIONS[event];
  return typeof to === "string" ? to : (to[state] ?? state);
}
