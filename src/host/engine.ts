/** Wires the tree to the root's Pi: its scope, the delivery of its mail, and the person's controls. */
import { resolve } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { UserFiles } from "../delegation/files.ts";
import { createStore, type StoreHost } from "../store/store.ts";
import { toolbox } from "../tools/toolbox.ts";
import { Controls } from "../tree/controls.ts";
import type { Clock, Link, Mount, Worktrees } from "../tree/ports.ts";
import { RootScope } from "../tree/scope.ts";
import { type AgentsCommand, agentsCommand } from "../ui/command.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import { mentionCompletion, mentionHook } from "../ui/mention.ts";
import { Terminal } from "../ui/terminal.ts";
import { showPlainWidget } from "../ui/widget.ts";
import type { RootConfig } from "./config.ts";
import { Delivery } from "./delivery.ts";
import { lifecycle } from "./lifecycle.ts";
import { giveNotices } from "./notices.ts";
import { watchSteers } from "./steers.ts";

/** What the root has from its start. */
export interface Front {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  config: RootConfig;
  person: SharedUi;
}

interface Backend extends UserFiles, StoreHost {
  clock: Clock;
  mount: Mount;
  worktrees: Worktrees;
  /** Gets ready for the next child. Never rejects. */
  warm(): Promise<void>;
}

export interface Engine extends Pick<Backend, "warm"> {
  scope: RootScope;
  controls: Controls;
  command: AgentsCommand;
  call: Link["call"];
  close(): Promise<void>;
}

/** May be called in the middle of the root's run. */
export function startEngine({ pi, ctx, config, person }: Front, backend: Backend): Engine {
  const { clock, mount, worktrees, warm } = backend;
  const { ui, sessionManager } = ctx;
  const sessionFile = sessionManager.getSessionFile();
  const identity = sessionFile
    ? { sessionId: sessionManager.getSessionId(), sessionFile: resolve(sessionFile) }
    : undefined;
  const store = createStore(backend, identity);
  const observer = lifecycle(pi);
  const scope = new RootScope({ clock, mount, worktrees, store, toolbox, person, observer, config: () => config });
  const controls = new Controls(scope);

  const terminal = ctx.mode === "tui" ? new Terminal(ui, controls, backend.fs) : undefined;
  person.keyboard = terminal;
  if (terminal) ui.addAutocompleteProvider(mentionCompletion(controls));
  const delivery = new Delivery(pi, ctx, scope);
  const removals = [
    // This comes before `watchSteers`, which must not see input meant for an agent. A headless Pi would exit on taking it.
    ...(ctx.hasUI ? [pi.on("input", mentionHook(controls, person, ui))] : []),
    terminal ? () => terminal.close() : showPlainWidget(ui, controls),
    ...giveNotices(pi, ctx, controls, person),
    ...watchSteers(pi, ctx, scope),
    ...delivery.listen(),
  ];

  return {
    scope,
    controls,
    warm,
    command: agentsCommand({ controls, terminal, person, files: backend, mandate: () => config.mandate }),
    call: (call, signal) => toolbox.call(scope.root, call, signal),
    async close() {
      await scope.close();
      for (const remove of removals) remove();
      delivery.close();
    },
  };
}
