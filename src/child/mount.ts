/** Opens a child as a Pi SDK session in this process. */
import { setImmediate } from "node:timers/promises";
import {
  createAgentSessionFromServices,
  type Extension,
  type ExtensionAPI,
  type ExtensionFactory,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { type ModelChoice, nameOf } from "../model/agent.ts";
import { askedTools, GIT_READ, isolates, SUBMIT_RESULT } from "../model/role.ts";
import { wrapHooks } from "../pi-compat/hook-lists.ts";
import { disposeGently } from "../pi-compat/late-callbacks.ts";
import { onePerTurn, unlessAborted } from "../shared/async.ts";
import { roomIn, toolDefinition } from "../tools/definition.ts";
import { gitReadTool } from "../tools/git-read.ts";
import { keepArgumentsOptional } from "../tools/specs.ts";
import { listStatusOnce } from "../tools/status-list.ts";
import type { CheckModels, Link, Mount, MountSpec, Session, SessionFacts } from "../tree/session-port.ts";
import { blamingExclusion, overruledNotes, type Wanted } from "./extensions.ts";
import { Fallback } from "./fallback.ts";
import { fork, parentPrefixIn, sendUnderParentPrefix, toParentIfAsked, withAskParent } from "./fork.ts";
import { HookDeadlines, START_EVENTS, StartNotices } from "./hooks.ts";
import type { Inheritance } from "./inheritance.ts";
import { failIfAny, type Loaded, ServiceLoader, type Surveyed } from "./loader.ts";
import {
  chooseModel,
  factsIfUsable,
  fallbackModels,
  isUnpriced,
  recordOwnModel,
  requireKey,
  restoreModel,
} from "./models.ts";
import { fileChangedBy, toolUse } from "./progress.ts";
import { gateRequests } from "./requests.ts";
import { introductionOf, strayTools } from "./resources.ts";
import { nameRunningAfterCompaction } from "./running-note.ts";
import { SdkSession, TerminatingCalls } from "./session.ts";
import { leaveOutStaleThinking } from "./signed-thinking.ts";
import { submitTool, submittedIn } from "./submit.ts";
import { ToolPolicy } from "./tool-policy.ts";
import { childUi, tellingOfSilence } from "./ui.ts";
import { guardWorktree } from "./worktree-guard.ts";

interface InProcess {
  mount: Mount;
  checkModels: CheckModels;
  prepare: ServiceLoader["prepare"];
  survey(wanted: Wanted): Promise<Surveyed[]>;
}

export function inProcess(inheritance: Inheritance): InProcess {
  const loader = new ServiceLoader(inheritance);
  const takeTurn = onePerTurn(setImmediate);
  return {
    checkModels: loader.checkModels,
    prepare: (wanted, signal) => loader.prepare(wanted, signal),
    survey: (wanted) => loader.survey(wanted, new HookDeadlines(new AbortController().signal)),
    async mount(spec, link, signal) {
      const deadlines = new HookDeadlines(signal);
      const policy = new ToolPolicy(spec);
      const fallback = new Fallback(link);
      const hidden: ExtensionFactory = (pi) => {
        policy.listen(pi);
        if (spec.worktree) guardWorktree(pi, spec.worktree);
        fallback.listen(pi);
        tieToLink(pi, link, spec, takeTurn);
      };
      const loaded = await unlessAborted(loader.load(spec, hidden, deadlines), signal);
      const parts = { ...loaded, policy, fallback };
      return open(parts, inheritance, spec, link, deadlines, signal).catch((error: unknown) => {
        throw blamingExclusion(error, spec, loaded.plan);
      });
    },
  };
}

interface Parts extends Loaded {
  policy: ToolPolicy;
  fallback: Fallback;
}

async function open(
  { services, borrowed, plan, modules, policy, fallback, warnings }: Parts,
  { themes }: Inheritance,
  spec: MountSpec,
  link: Link,
  deadlines: HookDeadlines,
  signal: AbortSignal,
): Promise<Session> {
  const { role, choice } = spec;
  const cwd = spec.worktree?.cwd ?? spec.cwd;
  const sessionManager = SessionManager.open(spec.history.sessionFile, undefined, cwd);
  if (spec.leafId) sessionManager.branch(spec.leafId);
  const { modelRuntime } = services;
  const before = sessionManager.buildSessionContext();
  const restored = restoreModel(modelRuntime, sessionManager);
  const { recorded, note, ...selection } = choice ? chooseModel(modelRuntime, choice) : restored;
  selection.thinkingLevel ??= restored.thinkingLevel;
  // After a crash, the history may hold the fork's copy although the record still has the fork pending.
  if (spec.fork && selection.model && before.messages.length === 0)
    await fork(spec.fork, sessionManager, selection.model, spec);
  const sharesPrefix = parentPrefixIn(spec.fork ? sessionManager.buildSessionContext().messages : before.messages);
  const tools = sharesPrefix ? withAskParent(spec.tools) : spec.tools;
  const notices = new StartNotices();
  const isRoots = ({ path }: Extension): boolean => plan.extensions.some((it) => it.isRoots && it.path === path);
  const { extensions } = services.resourceLoader.getExtensions();
  const unwrapped = wrapHooks(extensions, (hook, event, extension) =>
    deadlines.limited(START_EVENTS.includes(event) && isRoots(extension) ? notices.muted(hook) : hook, event),
  );
  const call: Link["call"] = (made, abort) =>
    link.call({ ...(sharesPrefix ? toParentIfAsked(made) : made), switchedOff: policy.passedOn }, abort);
  const ours = [
    ...tools.map((tool) => toolDefinition(tool, call, (type, data) => sessionManager.appendCustomEntry(type, data))),
    ...(spec.outputSchema ? [submitTool(spec.outputSchema, link)] : []),
  ];
  const { session, modelFallbackMessage } = await createAgentSessionFromServices({
    services: { ...services, cwd },
    sessionManager,
    ...selection,
    ...policy.select(
      ours.map(({ name }) => name),
      plan,
      extensions,
    ),
    customTools: askedTools(role).includes(GIT_READ) ? [...ours, gitReadTool(cwd)] : ours,
  });
  const reportUsage = gateRequests(session, link, fallback);

  const faults: string[] = [];
  const notes = [...warnings, ...unwrapped, ...overruledNotes(plan)];
  let started = false;
  let isReady = false;
  let isClosing = false;
  const dialog = tellingOfSilence(deadlines.watch(link), async (letter) => {
    if (!isClosing) await session.sendCustomMessage(letter, { triggerTurn: false });
  });
  session.subscribe((event) => {
    if (event.type === "message_end" && event.message.role === "assistant") notices.end();
  });
  const dispose = async (): Promise<string[]> => {
    isClosing = true;
    notes.push(...fallback.notes);
    if (started) notes.push(...policy.notes(session), ...strayTools(spec, session));
    // Pi's `dispose()` does not tell the extensions, so without this event their MCP servers would keep running.
    if (started) await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
    notes.push(...disposeGently(session));
    // Reuse the modules only after a clean shutdown: a hook that failed or timed out may still be running.
    if (isReady && faults.length === 0) modules.passOn();
    return [...faults, ...new Set(notes)];
  };
  const start = async (): Promise<void> => {
    policy.prepare(session);
    started = true;
    await session.bindExtensions({
      ...(themes && { uiContext: childUi(link, themes, dialog), mode: "rpc" }),
      onError: ({ extensionPath, event, error }) => {
        const fault = `Extension ${extensionPath} failed in ${event}: ${error}`;
        if (faults.length < 5 && !faults.includes(fault)) faults.push(fault);
      },
    });
    signal.throwIfAborted();
    failIfAny(faults);
    isReady = true;
  };
  try {
    const facts = await factsIfUsable(session, recorded?.missing || modelFallbackMessage ? recorded?.name : undefined);
    const spares = fallbackModels(modelRuntime, spec.fallbackModels ?? [], facts.model);
    const factsOf = (known: SessionFacts): SessionFacts => {
      const models = [...(session.model ? [session.model] : []), ...spares];
      const unpriced = [...new Set(models.filter(isUnpriced).map(nameOf))];
      const borrowsProvider = borrowed.includes(known.model.provider);
      return { ...known, ...(borrowsProvider && { borrowsProvider }), ...(unpriced.length > 0 && { unpriced }) };
    };
    const changeModel = async (change: ModelChoice): Promise<SessionFacts> => {
      const { model, thinkingLevel } = chooseModel(modelRuntime, change);
      await fallback.change(requireKey(modelRuntime, model), thinkingLevel);
      return factsOf(await factsIfUsable(session));
    };
    if (note) facts.fallback = note;
    if (choice && before.model) recordOwnModel(session);
    fallback.prepare(session, spares);
    // The worktree is still empty, and a starting extension may read its rules or servers from there.
    const startsLate = isolates(role, "worktree");
    if (!startsLate) await start();
    return new SdkSession(session, factsOf(facts), link, {
      dispose,
      introduction: introductionOf(spec),
      reportUsage,
      checkModel: async (change) => void requireKey(modelRuntime, chooseModel(modelRuntime, change).model),
      changeModel,
      start: startsLate ? start : undefined,
    });
  } catch (error) {
    await dispose();
    throw error;
  }
}

function tieToLink(pi: ExtensionAPI, link: Link, spec: MountSpec, takeTurn: () => Promise<void>): void {
  // When many children get a reply at once, each waits for its own turn of the event loop, so the root stays usable.
  pi.on("after_provider_response", takeTurn);
  pi.on("tool_call", async ({ toolName }) => {
    if (toolName === SUBMIT_RESULT || (await link.mayUseTools())) return undefined;
    return { block: true, reason: "A cost cap has been reached, so no tool runs." };
  });
  // Only a call that has run has this event, whether its model made it or a script.
  pi.on("tool_result", async ({ toolName, input, content, isError }) => {
    const call = { tool: toolName, args: input, content, isError };
    link.toolEnded(toolUse(call, await fileChangedBy(call, spec)));
  });
  carryMail(pi, link);
  listStatusOnce(pi, () => link.status());
  nameRunningAfterCompaction(pi, () => link.runningChildren(), introductionOf(spec));
  leaveOutStaleThinking(pi, sendUnderParentPrefix(pi, spec));
  keepArgumentsOptional(pi);
}

/** Tells the link of each turn that a child completes, and gives the model the letters that come back. */
function carryMail(pi: ExtensionAPI, link: Link): void {
  const calls = new TerminatingCalls();
  pi.on("tool_execution_end", (event) => calls.toolEnded(event));
  pi.on("turn_end", async ({ outcome, message, toolResults }, ctx) => {
    const { terminates } = calls.turnEnded(toolResults);
    // A turn counts even if Pi's run has been aborted meanwhile: after a compaction, the task goes on.
    if (outcome !== "completed") return;
    const letters = await link.endTurn({
      more: (toolResults.length > 0 && !terminates) || ctx.hasPendingMessages(),
      calledTool: toolResults.length > 0,
      room: roomIn(ctx),
      submitted: submittedIn(message),
    });
    for (const letter of letters) pi.sendMessage(letter, { triggerTurn: false });
    return letters.length > 0 ? { continue: true } : undefined;
  });
}
