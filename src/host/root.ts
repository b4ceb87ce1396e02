/** One life of the root. Start-up pays for its settings and tools alone; the rest is loaded when it may be needed. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { TOOLSET_FLAG } from "../flag.ts";
import { messageOf, rootClosing } from "../tree/errors.ts";
import { SharedUi } from "../ui/dialogs.ts";
import type { PiAttachment } from "./attachment.ts";
import { RootConfig } from "./config.ts";
import { Offering } from "./offering.ts";
import { realSystem, type System } from "./system.ts";

/** Long enough for the root's own request to have left. */
const WARM_AFTER_MS = 30;

export interface Root {
  /** Resolves once a resumed session's agents can be seen. */
  readonly ready: Promise<unknown>;
  /** Loads the Attachment, if nothing has needed it yet. */
  attachment(): Promise<PiAttachment>;
  /** Idempotent. */
  close(): Promise<void>;
}

/** `wasOpen` says that the user has resumed the very session that was showing. */
export function startRoot(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  wasOpen: boolean,
  system: System = realSystem(),
): Root {
  const { clock } = system;
  const ui: SharedUi = new SharedUi(ctx, clock, () => config.settings.ui_timeout_ms);
  const config = new RootConfig(ctx, system, ui, pi.getFlag(TOOLSET_FLAG));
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
  const tell = (error: unknown): void => ui.notify([], `Subagents: ${messageOf(error)}`, "error");
  let closed: Promise<void> | undefined;
  let started: Promise<PiAttachment> | undefined;
  const load = async (): Promise<PiAttachment> => {
    if (wasOpen) await (await import("./recover-mail.ts")).recoverMail(pi, ctx, system.fs);
    const backend = await system.loadBackend(pi, ctx);
    return new (await import("./attachment.ts")).PiAttachment(pi, ctx, config, ui, system, backend);
  };
  const attachment = async (): Promise<PiAttachment> => {
    if (closed && !started) throw rootClosing();
    started ??= load();
    return started;
  };

  const offering = new Offering(pi, ctx, config, system.skill, async (call, signal) =>
    (await attachment()).supervisor.tools.call(call, signal),
  );
  offering.register();
  config
    .askForTrust()
    .then((changed) => changed && !closed && offering.register())
    .catch(tell);

  pi.registerCommand("agents", {
    description: "See, steer and stop subagents: [NAME | stop NAME | stop all | roles]",
    getArgumentCompletions: async (typed) => (await attachment()).command.complete(typed),
    handler: async (args) => (await attachment()).command.run(args),
  });

  // The root has nothing to do while its model thinks, and the reply may start a child.
  let cancelWarming: (() => void) | undefined;
  const warm = (): void => void attachment().then((loaded) => loaded.warm(), tell);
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
    ui.close();
    for (const remove of removals) remove();
  };
  const resumed = ctx.sessionManager.getEntries().some(({ type }) => type === "message");
  return {
    ready: resumed ? attachment().catch(tell) : Promise.resolve(),
    attachment,
    close: () => (closed ??= close()),
  };
}
