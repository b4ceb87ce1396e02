/** One life of Pi's extension instance: it shows a Supervisor's tree and delivers its mail, and holds none of it. */
import { resolve } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { nameRunningAfterCompaction } from "../session/running-note.ts";
import { createStore } from "../store/store.ts";
import { wording } from "../tools/letters.ts";
import { toolsFor } from "../tools/toolbox.ts";
import type { Answer, Attachment, Dialog, Mount, TreeEvent } from "../tree/ports.ts";
import { Supervisor } from "../tree/supervisor.ts";
import { type AgentsCommand, agentsCommand } from "../ui/command.ts";
import { Controls } from "../ui/controls.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import { mentionCompletion, mentionHook } from "../ui/mention.ts";
import { Terminal } from "../ui/terminal.ts";
import { showPlainWidget } from "../ui/widget.ts";
import type { Backend } from "./backend.ts";
import type { RootConfig } from "./config.ts";
import { Costs } from "./costs.ts";
import { Delivery } from "./delivery.ts";
import { Notices } from "./notices.ts";
import { QueuedSteers } from "./steers.ts";
import type { System } from "./system.ts";

export class PiAttachment implements Attachment {
  readonly supervisor: Supervisor;
  readonly controls: Controls;
  readonly command: AgentsCommand;
  readonly mount: Mount;
  readonly warm: Backend["warm"];
  readonly #pi: ExtensionAPI;
  readonly #config: RootConfig;
  readonly #ui: SharedUi;
  readonly #delivery: Delivery;
  readonly #steers: QueuedSteers;
  readonly #notices: Notices;
  readonly #costs: Costs;
  readonly #removals: (() => void)[];

  /** May be called in the middle of the root's run. */
  constructor(
    pi: ExtensionAPI,
    ctx: ExtensionContext,
    config: RootConfig,
    ui: SharedUi,
    system: System,
    backend: Backend,
  ) {
    const { clock, fs, agentDir } = system;
    const { worktrees } = backend;
    const file = ctx.sessionManager.getSessionFile();
    const root = file ? { sessionId: ctx.sessionManager.getSessionId(), sessionFile: resolve(file) } : undefined;
    const store = createStore({ ...backend, fs, agentDir }, root);
    const supervisor = new Supervisor({ clock, store, worktrees, wording, toolsFor }, this);
    const controls = new Controls(supervisor, clock, () => this.#delivery.userWrote());
    const terminal = ctx.mode === "tui" ? new Terminal(ctx.ui, controls, fs) : undefined;
    this.#pi = pi;
    this.#config = config;
    this.#ui = ui;
    this.supervisor = supervisor;
    this.controls = controls;
    this.mount = backend.mount;
    this.warm = backend.warm;
    this.command = agentsCommand({ controls, terminal, ui, files: system, mandate: () => config.mandate });
    this.#costs = new Costs(pi, fs, file);
    this.#notices = new Notices(ctx, supervisor, ui, this.#costs);
    this.#steers = new QueuedSteers(ctx, supervisor, clock);
    this.#delivery = new Delivery(pi, ctx, supervisor, clock, config, () => this.#notices.afterEsc());

    ui.keyboard = terminal;
    if (terminal) ctx.ui.addAutocompleteProvider(mentionCompletion(controls));
    this.#removals = [
      // This must come first, so that input meant for an agent is not taken for a steer of the root.
      // A headless Pi would exit on having its prompt taken.
      ...(ctx.hasUI ? [pi.on("input", mentionHook(controls, ui, ctx.ui))] : []),
      terminal ? () => terminal.close() : showPlainWidget(ctx.ui, controls),
      nameRunningAfterCompaction(pi, async () => supervisor.runningChildren()),
      this.#notices.listen(pi),
      ...this.#steers.listen(pi),
      ...this.#delivery.listen(),
    ];
  }

  config(): RootConfig {
    return this.#config;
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
    else if (event.is === "unreported") this.#notices.tellUser(event.tasks);
    else if (event.is === "lock-lost") {
      this.#delivery.lockLost();
      this.#ui.notify([], `Subagents: this window's agents were stopped. ${event.message}`, "warning");
    } else if (event.is === "started") {
      this.#emit("subagents:started", event.path, { role: event.role });
    } else {
      const { path, ending, usage } = event.task;
      if (event.isOurs) this.#costs.add([event.task]);
      this.#emit("subagents:finished", path, { role: event.role, outcome: ending?.outcome, usage: { ...usage } });
    }
  }

  /** Stops the agents, and records in the session what they had already reported. */
  async close(): Promise<void> {
    await this.supervisor.close();
    this.supervisor.detach();
    for (const remove of this.#removals) remove();
    this.#delivery.close();
  }

  #emit(channel: string, path: string[], facts: object): void {
    this.#pi.events.emit(channel, { name: path.at(-1), path: [...path], ...facts });
  }
}
