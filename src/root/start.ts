/** Starts the extension in the root session. Only settings and tools load at once; the rest loads when needed. */
import type {
  AutocompleteProviderFactory,
  ExtensionAPI,
  ExtensionContext,
  SessionEntry,
  SessionShutdownEvent,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { isOwnerLoaded, listenOnBus } from "../bus/listening.ts";
import { realSystem, type System } from "../machine/system.ts";
import { forUser, rootClosing } from "../model/errors.ts";
import { ENTRY } from "../model/mail.ts";
import { TOOLSET_FLAG } from "../model/settings.ts";
import { RootConfig } from "../settings/config.ts";
import { once } from "../shared/async.ts";
import { realPathOf } from "../shared/fs.ts";
import { parentFilePath } from "../store/paths.ts";
import { TASK_TOOLS } from "../tools/specs.ts";
import { listStatusOnce } from "../tools/status-list.ts";
import { SharedUi } from "../ui/dialogs.ts";
import type { Mentions } from "../ui/mention.ts";
import type { PiAttachment } from "./attachment.ts";
import { Offering } from "./offering.ts";
import { QueuedSteers } from "./steers.ts";

/** Every `/agents` command but those that need the tree's lock. */
const LOOKS = /^\/agents(?!\S)(?!\s+(continue|merge|discard|detach)(?!\S))/;

export interface Root {
  /** Resolves once a resumed session's agents can be seen. */
  readonly ready: Promise<unknown>;
  /** Loads the Attachment, if nothing has needed it yet. */
  attachment(): Promise<PiAttachment>;
  /** Idempotent. */
  close(reason: SessionShutdownEvent["reason"]): Promise<void>;
}

function isSignOfAgents(entry: SessionEntry): boolean {
  if (entry.type === "message") return entry.message.role === "toolResult" && entry.message.toolName === "subagent";
  return "customType" in entry && entry.customType.startsWith("subagent-");
}

/** The conversation may not show it: a script, an extension or another window may have started the agents. */
function hasStoredTree({ fs, agentDir }: System, { sessionManager }: ExtensionContext): boolean {
  const [sessionId, file] = [sessionManager.getSessionId(), sessionManager.getSessionFile()];
  const paths = file ? [file, realPathOf(fs, file)] : [];
  return paths.some((sessionFile) => fs.existsSync(parentFilePath(agentDir, { sessionId, sessionFile })));
}

export function startRoot(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { reason, previousSessionFile, earlyPings = [] }: Omit<SessionStartEvent, "type"> & { earlyPings?: unknown[] },
  system: System = realSystem(),
): Root {
  const { clock, lasting } = system;
  const ui: SharedUi = new SharedUi(ctx, clock, lasting.dialogs, () => config.settings.ui_timeout_ms);
  const origin = {
    cwd: ctx.cwd,
    isTrusted: ctx.isProjectTrusted(),
    toolsetFlag: pi.getFlag(TOOLSET_FLAG),
    toolFlags: system.toolFlags,
    guards: { switchedOff: [], isPlanning: false },
    answers: [],
  };
  const config = new RootConfig(origin, system, ui);
  const rival = pi.getAllTools().find(({ name }) => name === "subagent")?.sourceInfo.path;
  // A model with some tools of each package could make sense of neither.
  if (rival) {
    const remedy = "Switch one of the two off with `pi config`, or remove it with `pi remove`.";
    const clash = `${rival} already has a tool named subagent`;
    ui.notify([], `pi-subagent-tree is inactive: ${clash}. ${remedy}`, "warning");
    return {
      ready: Promise.resolve(),
      attachment: () => Promise.reject(new Error(clash)),
      close: async () => ui.close(),
    };
  }
  const tell = (error: unknown): undefined => void ui.notify([], `Subagents: ${forUser(error)}`, "error");
  let closed: Promise<void> | undefined;
  let started: Promise<PiAttachment> | undefined;
  let loaded: PiAttachment | undefined;
  let isStarting = true;
  const servesBus = !isOwnerLoaded(pi);
  const prompts = system.openingPrompts;
  const isOnlyLooking = !ctx.hasUI && prompts.length > 0 && prompts.every((prompt) => LOOKS.test(prompt));
  const headless = ctx.hasUI ? undefined : once(() => import("./headless.ts"));
  const refusals = system.strict ? headless?.().then(({ followRefusals }) => followRefusals(pi)) : undefined;
  const steers = new QueuedSteers(ctx, clock, () => loaded?.supervisor.changes.emit());
  const load = async (atStart: boolean): Promise<PiAttachment> => {
    const wasOpen = previousSessionFile !== undefined && previousSessionFile === ctx.sessionManager.getSessionFile();
    if (wasOpen) await (await import("./delivery.ts")).recoverMail(pi, ctx, system.fs);
    const backend = await system.loadBackend(pi, ctx);
    const { adoptTrees } = await import("../lifetime/adoption.ts");
    const { PiAttachment } = await import("./attachment.ts");
    const scope = await adoptTrees({ pi, ctx, ui, system, backend, isOnlyLooking }, config);
    const awaitsPrompt = reason === "startup" && (prompts.length > 0 || !ctx.hasUI);
    const state = atStart ? (awaitsPrompt ? "awaitingPrompt" : "starting") : ctx.signal ? "running" : "idle";
    loaded = new PiAttachment(scope, state, servesBus, steers);
    return loaded;
  };
  const attachment = async (atStart = false): Promise<PiAttachment> => {
    if (closed && !started) throw rootClosing();
    started ??= load(atStart);
    return started;
  };

  const offering = new Offering(pi, ctx, config, system.skill, async (call, signal) =>
    (await attachment()).supervisor.tools.call(call, signal),
  );
  offering.register();
  config.onChange = () => {
    offering.register();
    loaded?.supervisor.slots.advance();
  };
  // A reload ends by putting the editor back over any open dialog. Once the Attachment is loaded, dialogs wait.
  const asksLate = reason === "reload" && ctx.mode === "tui" && config.untrustedProject !== undefined;
  if (!asksLate) config.askForTrust();

  pi.registerCommand("agents", {
    description: "See, steer and stop subagents; their roles, settings and history",
    getArgumentCompletions: async (typed) => (await attachment()).command.complete(typed),
    handler: async (args, commandCtx) => (await attachment()).command.run(args, commandCtx),
  });

  const removals = [
    offering.offerSkill(),
    listStatusOnce(pi, async () => loaded?.supervisor.caller.statusForResults()),
    // Pi emits this after every extension's `session_start`.
    pi.on("resources_discover", async () => {
      isStarting = false;
      (await started?.catch(() => undefined))?.sessionStarted();
    }),
    listenForMentions(pi, ctx, async () => (closed ? undefined : (await attachment().catch(tell))?.mentions)),
    ...steers.listen(pi),
    pi.on("input", async () => void (!started && hasStoredTree(system, ctx) && (await attachment().catch(tell)))),
    ...followCalls(pi, (nth, signal) =>
      attachment().then((loaded) => loaded.prepareChild(nth, signal).catch(() => undefined), tell),
    ),
  ];

  const close: Root["close"] = async (why) => {
    config.onChange = undefined;
    await started?.catch(() => undefined);
    await loaded?.close(why);
    // A stopped agent may still be refreshing a login, even one from before a reload.
    if (why === "quit") await system.loginsSaved();
    if (why === "quit" && headless && (refusals || (loaded && !isOnlyLooking)))
      await (await headless()).sayWhatIsLeft(system, loaded?.supervisor, (await refusals)?.());
    // Free the Attachment: a kept agent holds Pi's objects, and through them this closure.
    started = undefined;
    loaded = undefined;
    ui.close();
    for (const remove of removals) remove();
  };
  const entries = ctx.sessionManager.getEntries();
  const isNeeded = lasting.trees.size > 0 || entries.some(isSignOfAgents) || hasStoredTree(system, ctx);
  // A headless Pi waits for the take-back, or it could answer its prompt and exit first.
  const start = async (): Promise<unknown> => {
    const { takingBack } = await attachment(true);
    if (asksLate) config.askForTrust();
    return ctx.hasUI || takingBack;
  };
  const explainHistory = async (): Promise<void> => {
    const { sayWhereItRuns } = await import("./opened-history.ts");
    sayWhereItRuns(pi, ctx, system, (text) => ui.notify([], text, "warning"));
  };
  const isHistory = entries.some((it) => it.type === "custom" && it.customType === ENTRY.taskStarted);
  const ready = Promise.all([
    refusals,
    isHistory && explainHistory().catch(tell),
    isNeeded || asksLate ? start().catch(tell) : undefined,
  ]);
  if (servesBus)
    removals.push(
      ...listenOnBus(pi, earlyPings, async (...request) =>
        (loaded ?? (await attachment(isStarting))).bus?.serve(...request),
      ),
    );
  return {
    ready,
    attachment: () => attachment(),
    close: (why) => (closed ??= close(why)),
  };
}

/**
 * Calls `onCall` as the root's model begins to write each call that may start a task, which takes it half a second or
 * more. The signal is aborted at the end of that turn. Returns the functions that remove the handlers.
 */
function followCalls(pi: ExtensionAPI, onCall: (nth: number, signal: AbortSignal) => unknown): (() => void)[] {
  const seen = new Set<number>();
  let turn = new AbortController();
  const endTurn = (): void => {
    turn.abort();
    turn = new AbortController();
    seen.clear();
  };
  return [
    pi.on("message_update", ({ assistantMessageEvent: event }) => {
      if (event.type !== "toolcall_start" && event.type !== "toolcall_delta") return;
      // Some providers give the tool's name only after the call's start.
      const call = event.partial.content[event.contentIndex];
      if (call?.type !== "toolCall" || !TASK_TOOLS.includes(call.name) || seen.has(event.contentIndex)) return;
      onCall(seen.add(event.contentIndex).size, turn.signal);
    }),
    pi.on("turn_end", endTurn),
    endTurn,
  ];
}

// `@name` at the main prompt. The hooks are there from the start, and load `ui/mention.ts` on first use.

/** Resolves to nothing if the session has ended, or if that could not be loaded. */
type Load = () => Promise<Mentions | undefined>;

/** Puts names ahead of Pi's own file suggestions. */
function completion(load: Load): AutocompleteProviderFactory {
  return (pis) => ({
    triggerCharacters: pis.triggerCharacters,
    applyCompletion: (...args) => pis.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => pis.shouldTriggerFileCompletion?.(...args) ?? true,
    async getSuggestions(lines, row, column, options) {
      const files = await pis.getSuggestions(lines, row, column, options);
      const prefix = row === 0 ? (lines[0] ?? "").slice(0, column) : "";
      const names = /^@\S*$/.test(prefix) ? (await load())?.complete(prefix) : undefined;
      return names?.length ? { prefix, items: [...names, ...(files?.items ?? [])] } : files;
    },
  });
}

/** This must be our first input hook, so that input meant for an agent is not taken for a steer of the root. */
function listenForMentions(pi: ExtensionAPI, ctx: ExtensionContext, load: Load): () => void {
  // A headless Pi would exit at once if we handled its prompt.
  if (!ctx.hasUI) return () => undefined;
  if (ctx.mode === "tui") ctx.ui.addAutocompleteProvider(completion(load));
  return pi.on("input", async ({ text, source, images }) =>
    source === "extension" || !text.startsWith("@") || images?.length ? undefined : (await load())?.send(text),
  );
}
