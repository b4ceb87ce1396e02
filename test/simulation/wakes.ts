/** Progress for the root: a report that started no turn is answered within four minutes, and once its batch has ended. */

const MAX_HOLD_MS = 4 * 60_000;

/** Call for each letter that the root is given. */
export function noteLetter({ party, pi }, { customType, details }, now) {
  if (customType !== "subagent-report") return;
  const requests = pi.model.of("root").length;
  if (party.unanswered?.requests !== requests) party.unanswered = { requests, since: now, pi };
  party.unanswered.hasFailure ||= details.outcome !== "completed";
}

/** Call with the window at rest. */
export function checkWakes({ log, clock }, { party, pi, attachment, compacting, stalled }) {
  const { unanswered } = party;
  if (unanswered?.pi !== pi || unanswered.requests !== pi.model.of("root").length) return;
  const lastReply = pi.conversation.entries.findLast(({ message }) => message?.role === "assistant");
  // After Esc or an error, reports start no turn at all.
  const isPaused = lastReply?.message.stopReason !== "stop";
  if (isPaused || compacting || stalled || log.lockWasTaken || !pi.ctx.isIdle() || !attachment) return;
  if (attachment.supervisor.closing) return;
  // A report that Pi failed to write is told as missing with the next request.
  const since = pi.conversation.entries.slice(pi.conversation.entries.indexOf(lastReply));
  if (!since.some(({ customType }) => customType === "subagent-report")) return;
  log.reached.add("wake held");
  // Tasks that a usage limit ends share one wake.
  const isEndingTogether = attachment.supervisor.pacing.usageLimits.length > 0;
  log.expect(!unanswered.hasFailure || isEndingTogether, "the root was not woken for a task that did not complete");
  log.expect(clock.now() - unanswered.since <= MAX_HOLD_MS, "a report was held for over four minutes");
  log.expect(attachment.supervisor.slots.count > 0, "a report is held although no task is left");
}
