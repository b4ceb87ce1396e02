/** What is known of a task that has no session yet, and the checks that the queue moves. */
import { readEntries } from "../support/entries.ts";

const key = (path) => path.join(" > ");

/** The entries with which tasks begin. A continuation keeps the `firstLine` of the task that it carries on. */
export function startsIn(disk, file) {
  return readEntries(disk, file).flatMap(({ customType, data }) =>
    customType === "subagent-task-started" ? data : [],
  );
}

/** A report's notes name the session that it came from, if its task ever had one. */
export const hadSession = ({ notes }) => notes.some((note) => /^session \d+$/.test(note));

export function queuedIn({ attachment }) {
  return (attachment?.controls.views() ?? [])
    .filter(({ status, live }) => status === "queued" && live)
    .map(({ path, heading, live }) => ({ path: path.slice(heading ? 1 : 0), isSideChat: live.sideChat }));
}

/** For a window in which nothing is between two steps of opening or closing. */
export function checkQueue({ log, settings }, window) {
  const [queued, sessions] = [queuedIn(window), log.openSessions(window)];
  const slots = (window.attachment?.controls.liveCount ?? 0) - queued.length;
  log.expect(slots === sessions.length, `${slots} slots are taken by ${sessions.length} sessions`);
  log.expect(queued.length <= settings.max_queued_tasks, "the queue's limit is passed");
  // A window that is handing its tree over starts nothing more.
  if (queued.length === 0 || window.quitting) return;

  const waiting = new Set();
  for (const { path, isSideChat } of queued) {
    const parent = key(path.slice(0, -1));
    log.reached.add(isSideChat ? "queued side chat" : `queued at depth ${path.length}`);
    if (!isSideChat)
      for (let above = sessions.find((it) => key(it.path) === parent); above; above = above.owner) waiting.add(above);

    const siblings = sessions.filter((it) => key(it.path.slice(0, -1)) === parent);
    // The last quarter of the slots is kept from the root's leads.
    const isHeldBack = !parent && siblings.length >= Math.max(Math.floor(settings.max_live_agents * 0.75), 1);
    const isFull = sessions.length >= settings.max_live_agents || siblings.length >= settings.max_children_per_agent;
    log.expect(isFull || isHeldBack, `${key(path)} is queued beside a free slot`);
  }
  log.expect(
    sessions.some((it) => !waiting.has(it)),
    "deadlock: every live agent waits for a queued task",
  );
}
