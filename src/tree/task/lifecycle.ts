/** The life of a task, from its reservation to its report. Read `live` first. */
import { asRefusal, messageOf, quote } from "../../model/errors.ts";
import type { Report } from "../../model/mail.ts";
import { roleAllows } from "../../model/role.ts";
import { type StoredState, stateAfter } from "../../model/status.ts";
import { RULES, type StopCause, wasCutOff } from "../../model/stop-cause.ts";
import type { Ending, Findings, PastTask } from "../../model/task.ts";
import { mayEdit } from "../../model/tool-limits.ts";
import { unlessAborted } from "../../shared/async.ts";
import { oneLine } from "../../shared/text.ts";
import { Agent } from "../agent.ts";
import type { Summary, Worktree } from "../git-port.ts";
import type { Config } from "../ports.ts";
import type { RunResult } from "../session-port.ts";
import type { Cancellation, Enrolled, Execution, Services } from "./execution.ts";
import { enqueue, enrol, mount, type Undo } from "./open.ts";
import { runTask } from "./run.ts";
import { relativeTo } from "./watch.ts";

/** An Execution's place among the live agents, or in the queue for one. */
interface Slot {
  isQueued(): boolean;
  /** Called once, in the same synchronous step in which the report is posted. */
  release(ended: PastTask | undefined): void;
}

/** The errors of runs that were neither cancelled nor failed, but gave no result. */
const SHORTFALLS: Partial<Record<RunResult["end"], string>> = {
  empty: "Its final reply had no output.",
  "non-text": "Its final reply had only non-text output.",
  "cut-off": "Its reply was cut off at the model's output limit.",
  consumed: "An extension's input hook consumed the task; the model never saw it.",
};

/** However it leaves the `try`, the task is either rolled back and refused, or closed and reported. Never rejects. */
export async function live(execution: Execution, slot: Slot): Promise<void> {
  const { agent, signal, limits, services } = execution;
  const undo: Undo = [];
  const accept = (enrolled: Enrolled): void => {
    undo.length = 0;
    if (execution.enrolled) return;
    execution.enrolled = enrolled;
    execution.acceptance.resolve(enrolled.target.cwd);
    services.attached.announce({
      is: "started",
      path: agent.path,
      role: agent.role.id,
      isSideChat: execution.isSideChat,
    });
  };
  let run: RunResult = { end: "aborted", text: "" };
  let fault: unknown;
  try {
    const enrolled = await enrol(execution, undo);
    if (slot.isQueued()) {
      await enqueue(execution, enrolled);
      execution.enter("queued");
      accept(enrolled);
      await unlessAborted(execution.slot.promise, signal);
      if (execution.calledOff) execution.cancel({ by: "unstarted", reason: execution.calledOff });
      limits.endIfNothingLeft();
      signal.throwIfAborted();
      execution.startedAt = services.clock.now();
      execution.enter("opening");
    }
    execution.mounted = await mount(execution, enrolled, undo);
    accept(enrolled);
    services.changes.emit();
    limits.startClock(signal, () => void execution.checkpoint());
    execution.trouble.start();
    run = await runTask(execution, enrolled, execution.mounted);
  } catch (error) {
    fault = signal.aborted ? signal.reason : error;
    run = { end: "failed", text: "", error: messageOf(fault) };
  } finally {
    execution.stopWork();
    for (const step of undo.reverse()) await attempt(execution, "Rolling back", step);
    if (execution.enrolled) await finish(execution, execution.enrolled, run, slot);
    else {
      release(execution, slot, undefined);
      execution.acceptance.reject(asRefusal(fault));
    }
    services.changes.emit();
  }
}

/** A step of the closing that fails becomes a note, and the others still happen. */
async function attempt({ notes }: Execution, what: string, step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    notes.push(`${what} failed: ${messageOf(error)}`);
  }
}

/** `isUnbegun` says that the model never got the task. */
export function endingOf(
  run: RunResult,
  cancellation: Cancellation | undefined,
  isUnbegun: boolean,
): Omit<Ending, "elapsedMs"> & { stoppedBy?: StopCause } {
  const by = cancellation?.by ?? (run.end === "failed" ? "fault" : run.end === "aborted" ? "itself" : undefined);
  if (!by)
    return run.end === "answered" ? { outcome: "completed" } : { outcome: "incomplete", error: SHORTFALLS[run.end] };
  const { outcome, words } = RULES[by];
  const error = (cancellation ? cancellation.reason : run.error) || words;
  const outlook = outcome === "failed" && { retryable: by === "crash" || (!cancellation && run.retryable === true) };
  return { outcome, error, ...outlook, stoppedBy: by === "limit" && isUnbegun ? "unstarted" : by };
}

async function finish(execution: Execution, enrolled: Enrolled, run: RunResult, slot: Slot): Promise<void> {
  const { agent, services, writer, limits, checks, facts, notes, unread } = execution;
  const isUnbegun = unread.given[0] === enrolled.prompt && limits.used.turns === 0;
  // A limit that only denied it a further turn takes nothing from a result that has passed every check.
  const hasResult = execution.cancellation?.by === "limit" && checks.hasFinalResult && !checks.wanted.verify;
  const { stoppedBy, ...ending } = hasResult
    ? endingOf({ ...run, end: "answered" }, undefined, false)
    : endingOf(run, execution.cancellation, isUnbegun);
  const isUnfinished = ending.outcome !== "completed";
  if (!isUnfinished && limits.lastCallAt) notes.push(`It gave this result on its last call, at ${limits.lastCallAt}.`);
  const fromWork = [...notes];
  if (agent.status === "queued") execution.startedAt = services.clock.now();
  execution.enter("closing");
  notes.push(...[facts?.fallback, facts && limits.warningFor(facts)].filter((note) => note !== undefined));

  const summary = {
    agent: agent.name,
    report: checks.earlierAnswers?.[0] ?? run.text,
    isUnfinished,
    isVerified: !!checks.verified,
  };
  // Save the state after the ending, so that a kill in between leaves a task that can be continued.
  const isSavedLast = isUnfinished && ending.outcome !== "aborted";
  const state = stateAfter(stoppedBy, execution.isSideChat);
  const inSession = await close(execution, isSavedLast ? undefined : state, summary);
  const texts = [...unread.given, ...inSession, ...unread.waiting];
  for (const text of texts) if (text !== enrolled.prompt) notes.push(`It never read this steer: ${quote(text)}`);

  const task = { ...execution.recordOf(enrolled), ending: { ...ending, elapsedMs: execution.elapsedMs }, stoppedBy };
  const { output, verified, earlierAnswers } = checks;
  const findings = {
    notes,
    earlierAnswers,
    output: isUnfinished ? undefined : output,
    evidence: { ...execution.evidence.evidence, ...(verified && { verified }) },
  };
  let hasHistory: boolean | undefined;
  await attempt(execution, "Recording its ending", async () => {
    const { path: _path, sessionFile: _file, ...record } = task;
    // A cut-off task stores no notes from its closing: they would be out of date once it is continued.
    const end = { ...record, ...findings, notes: wasCutOff(task) ? fromWork : notes, used: limits.used, unread: texts };
    await execution.lastCheckpoint;
    // Mail that it never read goes into its history, so that its next task has that too.
    hasHistory = await writer.endTask(enrolled.history, end, execution.caller.takeLetters(execution.room, "later"));
  });
  if (isSavedLast)
    await saveState(execution, hasHistory === undefined ? stateAfter("kill", execution.isSideChat) : state);

  // One synchronous step, so that a parent never sees a child gone while its report is not yet there.
  release(execution, slot, task);
  const report = reportOf(
    services,
    agent,
    task,
    { ...findings, notes: [...notes], result: run.text },
    enrolled.target.cwd,
  );
  if (!stoppedBy || RULES[stoppedBy].reports)
    execution.post({
      ...report,
      sessionFile: hasHistory === false ? undefined : task.sessionFile,
      batch: execution.task.batch,
    });
  if (!execution.isSideChat && stoppedBy !== "user") services.attached.hasNews = true;
  services.attached.announce({
    is: "finished",
    role: agent.role.id,
    task,
    result: report.result,
    earlierAnswers: report.earlierAnswers,
    isOurs: !writer.lost,
  });
}

function release(execution: Execution, slot: Slot, ended: PastTask | undefined): void {
  execution.hasEnded = true;
  execution.agent.release(ended);
  execution.owner.owned.delete(execution);
  slot.release(ended);
}

/** A task that never had a session keeps the model that it was to start with. */
function saveState(execution: Execution, state: StoredState): Promise<void> {
  const { agent, writer, mounted } = execution;
  return attempt(execution, "Saving its state", () =>
    agent.update(writer, mounted ? { ...state, pending: undefined } : state),
  );
}

/** Ends its children, its session and its worktree, and saves its state. Resolves to the session's unread steers. */
async function close(execution: Execution, state: StoredState | undefined, summary: Summary): Promise<string[]> {
  const { agent, caller, mounted, writer, notes, services } = execution;
  if (!mounted) {
    if (state) await saveState(execution, state);
    return [];
  }

  const { session, link, worktree } = mounted;
  const cutOff = caller.runningChildren.map(quote).join(", ");
  if (cutOff) notes.push(`Its subagents that were still at work ended with it, and can be asked again: ${cutOff}.`);
  for (const child of caller.owned) child.cancel({ by: "owner" });
  await services.changes.until(() => caller.owned.size === 0);

  const saved = state && saveState(execution, state);
  let unreadSteers = execution.progress.steers;
  await attempt(execution, "Closing its session", async () => {
    const closed = await session.close();
    notes.push(...closed.notes);
    unreadSteers = closed.unreadSteers ?? execution.progress.steers;
  });
  link.close();
  await saved;
  // Whoever took the lock may be using the worktree by now.
  if (worktree && !writer.lost)
    await attempt(execution, "Closing its worktree", () => closeWorktree(execution, worktree, summary));
  await attempt(execution, "Looking for its subagents' branches", async () =>
    notes.push(...(await services.branches.notesBelow(agent))),
  );
  return unreadSteers;
}

async function closeWorktree(execution: Execution, worktree: Worktree, summary: Summary): Promise<void> {
  const { agent, hurry, writer, services } = execution;
  const others = [...agent.parent.children.values()].filter((other) => other !== agent);
  const siblings = others.flatMap(({ name, record }) => (record?.branch ? { name, branch: record.branch } : []));
  const { notes, files = [], ...leftover } = await worktree.close(summary, siblings, hurry);
  execution.noteChanged(files);
  execution.notes.push(...notes);
  services.branches.set(worktree.branch.name, leftover);
  if (!leftover.unmerged && !leftover.worktree) await agent.update(writer, { branch: undefined });
}

/** A branch's name serves for an agent whose own name is nested, or could not be typed. */
function wayToLand({ name, parent }: Agent, branch: string, { toolset, toolLimits }: Config): string {
  const reader = parent instanceof Agent ? parent.role : undefined;
  if (toolset === "full" && mayEdit(reader, toolLimits) && (!reader || roleAllows(reader, "merge_subagent")))
    return "merge_subagent";
  return `/agents merge ${reader || oneLine(name, 40) !== name ? branch : name}`;
}

export function reportOf(
  services: Services,
  agent: Agent,
  { number, ending, sessionFile, usage, model }: PastTask & { ending: Ending },
  { result, notes, output, evidence, earlierAnswers = [] }: Findings & { result: string },
  cwd: string,
): Report {
  const branch = services.branches.of(agent)?.unmerged;
  const landWith = branch && wayToLand(agent, branch, services.attached.config);
  const facts = { cwd, ...ending, sessionFile, branch, landWith, notes, usage };
  const said = output
    ? { result: JSON.stringify(output), output }
    : { result: result || (earlierAnswers.at(-1) ?? "") };
  const seen = evidence && { evidence: relativeTo(cwd, evidence) };
  const earlier = earlierAnswers.filter((answer) => answer !== said.result);
  const otherModel = services.attached.unlessRoots(model);
  return {
    kind: "report",
    name: agent.name,
    agentType: agent.role.id,
    task: number,
    ...facts,
    ...said,
    ...seen,
    ...(earlier.length > 0 && { earlierAnswers: earlier }),
    ...(otherModel && { model: otherModel }),
  };
}
