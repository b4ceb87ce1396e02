/** One life of Pi's extension instance: it shows a Supervisor's tree and delivers its mail, and holds none of it. */
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { BusAgents } from "../bus/agents.ts";
import { nameRunningAfterCompaction } from "../child/running-note.ts";
import { takeBack } from "../lifetime/adoption.ts";
import { Leaving, labelOf, type Reason } from "../lifetime/leaving.ts";
import { type RootScope, type SessionTree, storeHostOf } from "../lifetime/session-tree.ts";
import type { Backend } from "../machine/backend.ts";
import type { ModelRef } from "../model/agent.ts";
import { forUser, messageOf, SubagentError } from "../model/errors.ts";
import { ENTRY } from "../model/mail.ts";
import { type RootState, stateAfterReload } from "../model/root-state.ts";
import { switchedOffIn } from "../pi-compat/rules.ts";
import { saveIfUnsaved } from "../pi-compat/session-file.ts";
import type { RootConfig } from "../settings/config.ts";
import type { Fs } from "../shared/fs.ts";
import { field } from "../shared/json.ts";
import { inert, pathLabel } from "../shared/text.ts";
import { receiptsOf } from "../store/receipts.ts";
import type { Attachment, SessionEvent, TreeEvent, Viewer } from "../tree/ports.ts";
import type { Answer, Dialog, Mount } from "../tree/session-port.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { AgentView } from "../tree/view.ts";
import { type AgentsCommand, agentsCommand } from "../ui/command.ts";
import { Controls } from "../ui/controls.ts";
import { Elsewhere } from "../ui/elsewhere.ts";
import { type Mentions, mentions } from "../ui/mention.ts";
import { Terminal } from "../ui/terminal.ts";
import { showPlainWidget } from "../ui/widget.ts";
import { Alerts } from "./alerts.ts";
import { Costs } from "./costs.ts";
import { Delivery } from "./delivery.ts";
import { landedNotice, Notices, tellCopyOfForeignAgents } from "./notices.ts";
import type { QueuedSteers } from "./steers.ts";

export class PiAttachment implements Attachment {
  readonly supervisor: Supervisor;
  readonly config: RootConfig;
  readonly controls: Controls;
  readonly command: AgentsCommand;
  /** Absent when the extension that owns the bus protocol is loaded. */
  readonly bus: BusAgents | undefined;
  readonly mentions: Mentions;
  readonly mount: Mount;
  readonly checkModels: Backend["checkModels"];
  readonly hasQueuedSteer: () => boolean;
  /** Set while tasks or reports from the time when the session was closed are taken back. Never rejects. */
  readonly takingBack: Promise<void> | undefined;
  readonly #scope: RootScope;
  readonly #delivery: Delivery;
  readonly #notices: Notices;
  readonly #costs: Costs;
  readonly #alerts: Alerts;
  readonly #leaving: Leaving;
  readonly #removals: (() => void)[];
  #hasSeenStart = false;

  /** `state` is what the root is doing, which may be a run. */
  constructor(scope: RootScope, state: RootState, servesBus: boolean, steers: QueuedSteers) {
    const { pi, ctx, ui, system, backend, own, others, absence } = scope;
    const { clock, fs } = system;
    const { supervisor, config } = own;
    const store = storeHostOf(system, backend);
    const elsewhere = new Elsewhere(store, clock, ctx.cwd, own.root);
    const controls = new Controls(supervisor, others, elsewhere, clock, {
      receipts: () => receiptsOf(ctx),
      model: () => this.model(),
      thinking: () => ctx.thinkingLevel ?? "off",
      onReportDue: () => this.#delivery.userWrote(),
      onLanded: (name, how) => this.#delivery.inform(landedNotice(name, how)),
    });
    const terminal = ctx.mode === "tui" ? new Terminal(ctx.ui, ui, controls, fs) : undefined;
    this.#scope = scope;
    this.config = config;
    this.supervisor = supervisor;
    this.controls = controls;
    this.mount = backend.mount;
    this.checkModels = backend.checkModels;
    this.#costs = new Costs(pi, fs, ctx.sessionManager.getSessionFile());
    this.#notices = new Notices(scope, this.#costs);
    this.#alerts = new Alerts(backend, terminal && system, (fault) => ui.notify([], fault, "warning"));
    this.hasQueuedSteer = () => steers.isQueued();
    this.#leaving = new Leaving(scope);
    const first = state === "starting" ? stateAfterReload(own.rootState) : state;
    this.#delivery = new Delivery(scope, this.#notices, first);
    const isStarting = state === "starting" || state === "awaitingPrompt";
    this.bus = servesBus ? new BusAgents(pi, ctx, own, (ms) => this.#delivery.delay(ms), isStarting) : undefined;
    this.command = agentsCommand({
      controls,
      terminal,
      ui,
      files: system,
      store,
      show: (text) => (ctx.mode === "print" ? system.write(`${inert(text)}\n`) : ui.notify([], text, "info")),
      own: own.root,
      kept: others.flatMap(({ root }) => root ?? []),
      config,
      survey: backend.surveyExtensions,
      detach: (commandCtx) => this.#leaving.quitAndDetach(commandCtx),
      hold: (commandCtx) => this.#delivery.holdCommand(commandCtx),
    });
    this.mentions = mentions({ controls, fs, ui, editor: ctx.ui, mandate: () => config.mandate });

    ui.keyboard = terminal;
    const isPlanning = followPlanning(pi, ctx, fs);
    const stopFollowingGuards = config.followGuards(() => ({
      switchedOff: switchedOffIn(pi),
      isPlanning: isPlanning(),
    }));
    supervisor.attach(this);
    for (const other of others) other.supervisor.attached.lend(viewerFor(scope, other, this.#alerts));
    this.takingBack = absence && takeBack(scope, absence);
    this.#removals = [
      terminal ? () => terminal.close() : showPlainWidget(ctx.ui, controls),
      nameRunningAfterCompaction(pi, async () => supervisor.caller.runningChildren),
      ...this.#notices.listen(pi, this.takingBack),
      tellCopyOfForeignAgents(pi),
      stopFollowingGuards,
      ...this.#delivery.listen(),
      ...this.#leaving.listen(pi),
    ];
  }

  sessionStarted(): void {
    this.bus?.sessionStarted();
    this.#delivery.sessionStarted();
  }

  /** Prepares a child for the `nth` call of the reply that is streaming, if it would get a slot. */
  async prepareChild(nth: number, signal: AbortSignal): Promise<void> {
    const { mandate, settings } = this.config;
    const isApart = settings.isolation === "process" || settings.isolation === "both";
    if (mandate instanceof SubagentError || isApart || this.supervisor.slots.count + nth > settings.max_live_agents)
      return;
    const { cwd, trusted } = await mandate.enter(mandate.cwd, signal);
    // The call names its role last, so only the extensions that every role has are imported.
    const role = {
      id: "general",
      extensions: mandate.roles.some(({ extensions }) => extensions) ? [] : undefined,
      excludeExtensions: mandate.roles.flatMap(({ excludeExtensions = [] }) => excludeExtensions),
    };
    const excludeExtensions = settings.exclude_extensions;
    this.#scope.backend.prepare({ cwd, trusted, role, excludeExtensions }, signal);
  }

  leavesWithinMs(): number {
    return this.#leaving.leavesWithinMs;
  }

  leafId(): string {
    return this.#scope.ctx.sessionManager.getLeafId() ?? "";
  }

  model(): ModelRef | undefined {
    const { model } = this.#scope.ctx;
    return model && { provider: model.provider, id: model.id };
  }

  isAtRest(): boolean {
    return this.#delivery.isAtRest;
  }

  dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    return this.#scope.ui.dialog(path, dialog, signal);
  }

  announce(event: TreeEvent): void {
    if (event.is === "notice") this.#scope.ui.notify(event.path, event.message, event.level);
    else if (event.is === "status") this.#scope.ui.setStatus(event.path, event.key, event.text);
    else if (event.is === "alert") this.#alerts.send(event, this.#scope.own.root?.sessionId, this.config.settings);
    else if (event.is === "session") tellOfSession(this.#scope, event);
    else if (event.is === "unreported") this.#notices.tellUser(event.tasks);
    else if (event.is === "recovered") this.bus?.ended(event.report, event.stoppedBy);
    else if (event.is === "spent") this.#costs.add([event.task]);
    else if (event.is === "lock-lost") {
      this.#delivery.lockLost();
      this.#scope.ui.notify([], `Subagents: this window's agents were stopped. ${forUser(event.message)}`, "warning");
    } else if (event.is === "started") {
      this.#scope.own.label ||= labelOf(this.#scope.ctx);
      this.config.tellOfToolFlags();
      this.#tellOfFullToolset(event.path);
      this.#emit("subagents:started", event.path, { role: event.role, ...this.bus?.factsOf(event) });
      this.#saveSession();
    } else {
      const { path, ending, usage } = event.task;
      if (event.isOurs) this.#costs.add([event.task]);
      this.#emit("subagents:finished", path, { role: event.role, outcome: ending?.outcome, usage: { ...usage } });
      this.bus?.finished(event);
    }
  }

  /** Keeps, stops or detaches the agents. Those that are not kept have their waiting reports recorded first. */
  async close(reason: Reason): Promise<void> {
    this.#delivery.stop();
    // Let the take-back finish: midway, its tasks are in no process and nothing records that they must continue.
    if (this.takingBack) await this.takingBack;
    const isKept = this.#leaving.fateOf(this.#scope.own, reason) === "keep";
    this.#scope.own.rootState = reason === "reload" ? this.#delivery.state : undefined;
    const left = this.#leaving.leave(reason);
    if (!isKept) await left;
    this.supervisor.attached.detach();
    for (const remove of this.#removals) remove();
    if (!isKept) this.#delivery.recordLateMail();
    await left;
    if (reason === "quit") await this.#alerts.sent;
  }

  /** Call as a task starts. Only the session's first agent has none before it, at work or at rest. */
  #tellOfFullToolset(started: string[]): void {
    const { ctx, ui } = this.#scope;
    if (this.#hasSeenStart || ctx.mode !== "tui" || this.config.hasChosenToolset) return;
    this.#hasSeenStart = true;
    const isEarlier = ({ path, status, last }: AgentView): boolean =>
      last !== undefined || (status !== "reserved" && path.join() !== started.join());
    if (this.supervisor.views().some(isEarlier)) return;
    ui.notify([], "To let Pi also stop, await and merge agents: /agents settings toolset full", "info");
  }

  /** A session whose only input went to an agent has no file yet, and so could not be resumed. */
  #saveSession(): void {
    const { pi, ctx, ui, system } = this.#scope;
    try {
      saveIfUnsaved(system.fs, ctx.sessionManager, () => pi.appendEntry(ENTRY.firstTask));
    } catch (error) {
      ui.notify([], `This session cannot be resumed until you write to its model: ${messageOf(error)}`, "warning");
    }
  }

  #emit(channel: string, path: string[], facts: object): void {
    this.#scope.pi.events.emit(channel, { name: path.at(-1), path: [...path], ...facts });
  }
}

/** Tells the root's other extensions of children's sessions, under the names that permission extensions listen for. */
function tellOfSession({ pi, ctx }: RootScope, { isOpen, sessionId, path }: SessionEvent): void {
  // Listeners forward a child's questions to this session. Without a UI nobody would answer, and the child would wait.
  const parent = ctx.hasUI ? { parentSessionId: ctx.sessionManager.getSessionId() } : {};
  const child = { sessionId, name: path.at(-1), path: [...path] };
  if (isOpen) pi.events.emit("subagents:child:session-created", { ...child, ...parent });
  else pi.events.emit("subagents:child:disposed", child);
}

/** Shows the user a tree that was kept for another session. Nothing of it reaches this conversation or its model. */
function viewerFor(scope: RootScope, { label, root, config }: SessionTree, alerts: Alerts): Viewer {
  const { ui, backend } = scope;
  return {
    mount: backend.mount,
    checkModels: backend.checkModels,
    dialog: (path, dialog, signal) => ui.dialog([label, ...path], dialog, signal),
    isAtRest: () => true,
    announce(event) {
      if (event.is === "notice") ui.notify([label, ...event.path], event.message, event.level);
      else if (event.is === "alert")
        alerts.send({ ...event, summary: `${label}: ${event.summary}` }, root?.sessionId, config.settings);
      else if (event.is === "session") tellOfSession(scope, event);
      else if (event.is === "status") ui.setStatus([label, ...event.path], event.key, event.text);
      else if (event.is === "lock-lost")
        ui.notify([label], `Its agents were stopped. ${forUser(event.message)}`, "warning");
      else if (event.is === "finished" && event.task.path.length === 1 && !event.task.isSideChat) {
        const { path, ending } = event.task;
        ui.notify([], `${pathLabel(path)}: ${ending?.outcome}. Its report waits for the session ${label}.`, "info");
      }
    },
  };
}

// Whether `pi-plan-mode` is planning. It keeps that in memory and switches no tool off, so a child's copy of it cannot
// tell. We read the entry that it writes each time the user switches planning on or off.

const IN_PROMPT = "[PLAN MODE ACTIVE - DO NOT EXECUTE]";

/** Returns a function that says whether the user is planning at that moment. */
function followPlanning(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs): () => boolean {
  const lastEntry = (): SessionEntry | undefined =>
    ctx.sessionManager.getEntries().findLast((entry) => entry.type === "custom" && entry.customType === "plan-mode");
  const atStart = lastEntry()?.id;
  return () => {
    const entry = lastEntry();
    if (!entry || !pi.getCommands().some(({ name }) => name === "plan:approve")) return false;
    const state = field(entry, "data");
    const isOn = field(state, "active") === true;
    if (entry.id !== atStart) return isOn;
    // At session start, `pi-plan-mode` plans again if the plan's file exists, even after an entry that ended the plan.
    return (isOn && fs.existsSync(String(field(state, "planPath")))) || ctx.getSystemPrompt().includes(IN_PROMPT);
  };
}
