/** Wires one life of the root: its scope, tools, delivery and UI. */
import { resolve } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { createStore } from "../store/store.ts";
import { toolbox } from "../tools/toolbox.ts";
import { Controls } from "../tree/controls.ts";
import { messageOf } from "../tree/errors.ts";
import { RootScope } from "../tree/scope.ts";
import { SharedUi } from "../ui/dialogs.ts";
import { RootConfig } from "./config.ts";
import { Delivery } from "./delivery.ts";
import { showInterface } from "./interface.ts";
import { lifecycle } from "./lifecycle.ts";
import { Offering } from "./offering.ts";
import { type Platform, realPlatform } from "./platform.ts";

export interface Root {
  readonly scope: RootScope;
  readonly controls: Controls;
  /** Idempotent. */
  close(): Promise<void>;
}

export function startRoot(pi: ExtensionAPI, ctx: ExtensionContext, platform: Platform = realPlatform(ctx)): Root {
  const { clock, mount } = platform;
  const sessionFile = ctx.sessionManager.getSessionFile();
  const identity = sessionFile
    ? { sessionId: ctx.sessionManager.getSessionId(), sessionFile: resolve(sessionFile) }
    : undefined;
  const person: SharedUi = new SharedUi(ctx, clock, () => config.settings.ui_timeout_ms);
  const config = new RootConfig(ctx, platform, person, pi.getFlag("subagents-toolset"));
  const scope = new RootScope({
    clock,
    mount,
    toolbox,
    person,
    observer: lifecycle(pi),
    store: createStore(platform, identity),
    config: () => config,
  });

  const offering = new Offering(pi, ctx, scope, config, platform.skill);
  offering.register();
  config
    .askForTrust()
    .then((changed) => changed && !scope.closing && offering.register())
    .catch((error: unknown) => person.notify([], `Subagents: ${messageOf(error)}`, "error"));

  const delivery = new Delivery(pi, ctx, scope);
  const controls = new Controls(scope);
  // The interface comes first: input that it takes for an agent is not for the root.
  const removals = [
    ...showInterface(pi, ctx, { controls, person, config, machine: platform }),
    ...delivery.listen(),
    offering.offerSkill(),
  ];
  let closed: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    await scope.close();
    person.close();
    for (const remove of removals) remove();
    delivery.close();
  };
  return { scope, controls, close: () => (closed ??= close()) };
}
