/** One life of Pi's extension instance: it shows a Supervisor's tree and delivers its mail, and holds none of it. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { BusAgents } from "../bus/agents.ts";
import { nameRunningAfterCompaction } from "../child/running-note.ts";
import { type Trees, takeBack } from "../lifetime/adoption.ts";
import { Leaving, type Reason } from "../lifetime/leaving.ts";
import type { SessionTree } from "../lifetime/session-tree.ts";
import type { Backend } from "../machine/backend.ts";
import type { System } from "../machine/system.ts";
import { type RootState, stateAfterReload } from "../model/root-state.ts";
import { switchedOffIn } from "../pi-compat/rules.ts";
import type { RootConfig } from "../settings/config.ts";
import type { Fs } from "../shared/fs.ts";
import { field, pathLabel } from "../shared/text.ts";
import { receiptsIn } from "../store/receipts.ts";
import type { Attachment, SessionEvent, TreeEvent, Viewer } from "../tree/ports.ts";
import type { Answer, Dialog, Mount } from "../tree/session-port.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { Receipt } from "../tree/types.ts";
import { type AgentsCommand, agentsCommand } from "../ui/command.ts";
import { Controls } from "../ui/controls.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import { type Mentions, mentions } from "../ui/mention.ts";
import { Terminal } from "../ui/terminal.ts";
import { showPlainWidget } from "../ui/widget.ts";
import { Costs } from "./costs.ts";
import { Delivery } from "./delivery.ts";
import { landedNotice, Notices, tellCopyOfForeignAgents } from "./notices.ts";
import { QueuedSteers } from "./steers.ts";

export class PiAttachment implements Attachment {
  readonly supervisor: Supervisor;
  readonly config: RootConfig;
  readonly controls: Controls;
  readonly command: AgentsCommand;
  /** Absent beside the protocol's owner. */
  readonly bus: BusAgents | undefined;
  readonly mentions: Mentions;
  readonly mount: Mount;
  readonly checkModels: Backend["checkModels"];
  readonly warm: Backend["warm"];
  /** Set if the session was left with work to come back. Never rejects. */
  readonly takingBack: Promise<void> | undefined;
  readonly #pi: ExtensionAPI;
  readonly #tree: SessionTree;
  readonly #ui: SharedUi;
  readonly #delivery: Delivery;
  readonly #steers: QueuedSteers;
  readonly #notices: Notices;
  readonly #costs: Costs;
  readonly #leaving: Leaving;
  readonly #tellOfSession: TellOfSession;
  readonly #removals: (() => void)[];

  /** `state` is what the root is doing, which may be a run. */
  constructor(
    pi: ExtensionAPI,
    ctx: ExtensionContext,
    ui: SharedUi,
    system: System,
    backend: Backend,
    { own, others, absence }: Trees,
    state: RootState,
    servesBus: boolean,
  ) {
    const { clock, fs } = system;
    const { supervisor, config } = own;
    const receipts = (): Receipt[] => receiptsIn(ctx.sessionManager.getEntries());
    const controls = new Controls(supervisor, others, clock, {
      receipts,
      model: () => ctx.model && { provider: ctx.model.provider, id: ctx.model.id },
      thinking: () => ctx.thinkingLevel ?? "off",
      onReportDue: () => this.#delivery.userWrote(),
      onLanded: (name, how) => this.#delivery.inform(landedNotice(name, how)),
    });
    const terminal = ctx.mode === "tui" ? new Terminal(ctx.ui, ui, controls, fs) : undefined;
    this.#pi = pi;
    this.#tree = own;
    this.#ui = ui;
    this.#tellOfSession = childEvents(pi, ctx);
    this.config = config;
    this.supervisor = supervisor;
    this.controls = controls;
    this.mount = backend.mount;
    this.checkModels = backend.checkModels;
    this.warm = backend.warm;
    this.#costs = new Costs(pi, fs, ctx.sessionManager.getSessionFile());
    this.#notices = new Notices(ctx, supervisor, ui, this.#costs);
    this.#steers = new QueuedSteers(ctx, supervisor, clock);
    this.#leaving = new Leaving(ctx, own, others, system, backend);
    const first = state === "starting" ? stateAfterReload(own.rootState) : state;
    this.#delivery = new Delivery(pi, ctx, supervisor, clock, config, () => this.#notices.afterEsc(), first);
    const isStarting = state === "starting" || state === "awaitingPrompt";
    this.bus = servesBus ? new BusAgents(pi, ctx, own, (ms) => this.#delivery.delay(ms), isStarting) : undefined;
    this.command = agentsCommand({
      controls,
      terminal,
      ui,
      files: system,
      store: { fs, agentDir: system.agentDir, pid: backend.pid, isAlive: backend.isAlive, ownLocks: backend.ownLocks },
      own: own.root,
      kept: others.flatMap(({ root }) => root ?? []),
      config,
      survey: (wanted) => backend.surveyExtensions({ ...wanted, excludeExtensions: config.excludeExtensions }),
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
    for (const other of others) other.supervisor.lend(viewerFor(other.label, ui, backend, this.#tellOfSession));
    this.takingBack = absence && takeBack(supervisor, clock, absence, receipts);
    this.#removals = [
      terminal ? () => terminal.close() : showPlainWidget(ctx.ui, controls),
      nameRunningAfterCompaction(pi, async () => supervisor.runningChildren()),
      this.#notices.listen(pi, this.takingBack),
      tellCopyOfForeignAgents(pi),
      stopFollowingGuards,
      ...this.#steers.listen(pi),
      ...this.#delivery.listen(),
      ...this.#leaving.listen(pi),
    ];
  }

  sessionStarted(): void {
    this.bus?.sessionStarted();
    this.#delivery.sessionStarted();
  }

  leavesWithinMs(): number {
    return this.#leaving.leavesWithinMs;
  }

  hasQueuedSteer(): boolean {
    return this.#steers.isQueued();
  }

  dialog(path: string[], dialog: Dialog, signal: AbortSignal): Promise<Answer> {
    return this.#ui.dialog(path, dialog, signal);
  }

  announce(event: TreeEvent): void {
    if (event.is === "notice") this.#ui.notify(event.path, event.message, event.level);
    else if (event.is === "status") this.#ui.setStatus(event.path, event.key, event.text);
    else if (event.is === "session") this.#tellOfSession(event);
    else if (event.is === "unreported") this.#notices.tellUser(event.tasks);
    else if (event.is === "recovered") this.bus?.ended(event.report, event.stoppedBy);
    else if (event.is === "spent") this.#costs.add([event.task]);
    else if (event.is === "lock-lost") {
      this.#delivery.lockLost();
      this.#ui.notify([], `Subagents: this window's agents were stopped. ${event.message}`, "warning");
    } else if (event.is === "started") {
      this.config.tellOfToolFlags();
      this.#emit("subagents:started", event.path, { role: event.role, ...this.bus?.factsOf(event) });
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
    // Half-way back, the tasks are in no process, and nothing would say that they are owed.
    if (this.takingBack) await this.takingBack;
    const isKept = this.#leaving.keeps(reason);
    this.#tree.rootState = reason === "reload" ? this.#delivery.state : undefined;
    const left = this.#leaving.leave(reason);
    if (!isKept) await left;
    this.supervisor.detach();
    for (const remove of this.#removals) remove();
    if (!isKept) this.#delivery.recordLateMail();
    await left;
  }

  #emit(channel: string, path: string[], facts: object): void {
    this.#pi.events.emit(channel, { name: path.at(-1), path: [...path], ...facts });
  }
}

// Tells the root's other extensions of children's sessions, under the names that permission extensions listen for.

type TellOfSession = (event: SessionEvent) => void;

function childEvents(pi: ExtensionAPI, { hasUI, sessionManager }: ExtensionContext): TellOfSession {
  // Listeners forward a child's questions to this session. Without a UI nobody would answer, and the child would wait.
  const parent = hasUI ? { parentSessionId: sessionManager.getSessionId() } : {};
  return ({ isOpen, sessionId, path }) => {
    const child = { sessionId, name: path.at(-1), path: [...path] };
    if (isOpen) pi.events.emit("subagents:child:session-created", { ...child, ...parent });
    else pi.events.emit("subagents:child:disposed", child);
  };
}

/** Shows the user a tree that was kept for another session. Nothing of it reaches this conversation or its model. */
function viewerFor(label: string, ui: SharedUi, { mount, checkModels }: Backend, tellOfSession: TellOfSession): Viewer {
  return {
    mount,
    checkModels,
    dialog: (path, dialog, signal) => ui.dialog([label, ...path], dialog, signal),
    announce(event) {
      if (event.is === "notice") ui.notify([label, ...event.path], event.message, event.level);
      else if (event.is === "session") tellOfSession(event);
      else if (event.is === "status") ui.setStatus([label, ...event.path], event.key, event.text);
      else if (event.is === "lock-lost") ui.notify([label], `Its agents were stopped. ${event.message}`, "warning");
      else if (event.is === "finished" && event.task.path.length === 1 && !event.task.isSideChat) {
        const { path, ending } = event.task;
        ui.notify([], `${pathLabel(path)}: ${ending?.outcome}. Its report waits for the session ${label}.`, "info");
      }
    },
  };
}

// Whether `pi-plan-mode` is planning. It guards the root from its own memory and switches no tool off, so a child's
// copy of it knows nothing. But it writes an entry each time that the user switches it on or off.

const IN_PROMPT = "[PLAN MODE ACTIVE - DO NOT EXECUTE]";

/** Returns the function that says how it stands now. */
function followPlanning(pi: ExtensionAPI, ctx: ExtensionContext, fs: Fs): () => boolean {
  const lastEntry = (): unknown =>
    ctx.sessionManager.getEntries().findLast((entry) => entry.type === "custom" && entry.customType === "plan-mode");
  const atStart = lastEntry();
  return () => {
    const entry = lastEntry();
    if (!entry || !pi.getCommands().some(({ name }) => name === "plan:approve")) return false;
    const state = field(entry, "data");
    const isOn = field(state, "active") === true;
    if (entry !== atStart) return isOn;
    // When a session starts, it plans again if the plan's file is still there, even after an entry that ended the plan.
    return (isOn && fs.existsSync(String(field(state, "planPath")))) || ctx.getSystemPrompt().includes(IN_PROMPT);
  };
}
