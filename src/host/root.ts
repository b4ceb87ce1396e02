/** One life of the root. Start-up pays for its settings and tools alone; the engine is loaded when it may be needed. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { TOOLSET_FLAG } from "../flag.ts";
import { messageOf, rootClosing } from "../tree/errors.ts";
import { SharedUi } from "../ui/dialogs.ts";
import { RootConfig } from "./config.ts";
import type { Engine } from "./engine.ts";
import { Offering } from "./offering.ts";
import { type Platform, realPlatform } from "./platform.ts";

/** Long enough for the root's own request to have left. */
const WARM_AFTER_MS = 30;

export interface Root {
  /** Resolves once a resumed session's agents can be seen. */
  readonly ready: Promise<unknown>;
  /** Idempotent. */
  close(): Promise<void>;
}

export function startRoot(pi: ExtensionAPI, ctx: ExtensionContext, platform: Platform = realPlatform()): Root {
  const { clock } = platform;
  const person: SharedUi = new SharedUi(ctx, clock, () => config.settings.ui_timeout_ms);
  const config = new RootConfig(ctx, platform, person, pi.getFlag(TOOLSET_FLAG));
  const rival = pi.getAllTools().find(({ name }) => name === "subagent")?.sourceInfo.path;
  // A model with some tools of each package could make sense of neither.
  if (rival) {
    const remedy = "Switch one of the two off with `pi config`, or remove it with `pi remove`.";
    const clash = `${rival} already has a tool named subagent`;
    person.notify([], `pi-subagent-tree is inactive: ${clash}. ${remedy}`, "warning");
    return { ready: Promise.resolve(), close: async () => person.close() };
  }
  const tell = (error: unknown): void => person.notify([], `Subagents: ${messageOf(error)}`, "error");
  let closed: Promise<void> | undefined;
  let started: Promise<Engine> | undefined;
  const engine = async (): Promise<Engine> => {
    if (closed && !started) throw rootClosing();
    started ??= platform.startEngine({ pi, ctx, config, person });
    return started;
  };

  const offering = new Offering(pi, ctx, config, platform.skill, async (call, signal) =>
    (await engine()).call(call, signal),
  );
  offering.register();
  config
    .askForTrust()
    .then((changed) => changed && !closed && offering.register())
    .catch(tell);

  pi.registerCommand("agents", {
    description: "See, steer and stop subagents: [NAME | stop NAME | stop all | roles]",
    getArgumentCompletions: async (typed) => (await engine()).command.complete(typed),
    handler: async (args) => (await engine()).command.run(args),
  });

  // The root has nothing to do while its model thinks, and the reply may start a child.
  let cancelWarming: (() => void) | undefined;
  const warm = (): void => void engine().then((loaded) => loaded.warm(), tell);
  const removals = [
    offering.offerSkill(),
    pi.on("before_provider_request", () => {
      cancelWarming?.();
      if (offering.offered && !closed) cancelWarming = clock.after(WARM_AFTER_MS, warm);
    }),
  ];

  const close = async (): Promise<void> => {
    cancelWarming?.();
    await (await started?.catch(() => undefined))?.close();
    person.close();
    for (const remove of removals) remove();
  };
  const resumed = ctx.sessionManager.getEntries().some(({ type }) => type === "message");
  return { ready: resumed ? engine().catch(tell) : Promise.resolve(), close: () => (closed ??= close()) };
}
