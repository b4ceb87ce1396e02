/** Puts the person's controls into Pi, as far as its mode allows. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Machine } from "../delegation/files.ts";
import type { Controls } from "../tree/controls.ts";
import { agentsCommand } from "../ui/command.ts";
import type { SharedUi } from "../ui/dialogs.ts";
import { mentionCompletion, mentionHook } from "../ui/mention.ts";
import { Stage } from "../ui/stage.ts";
import { showPlainWidget } from "../ui/widget.ts";
import type { RootConfig } from "./config.ts";
import { giveNotices } from "./notices.ts";

interface Parts {
  controls: Controls;
  person: SharedUi;
  config: RootConfig;
  machine: Machine;
}

/** Returns the functions that take them out again. */
export function showInterface(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { controls, person, config, machine }: Parts,
): (() => void)[] {
  const { ui } = ctx;
  const stage = ctx.mode === "tui" ? new Stage(ui, controls, machine.fs) : undefined;
  person.floor = stage;
  if (stage) ui.addAutocompleteProvider(mentionCompletion(controls));
  pi.registerCommand(
    "agents",
    agentsCommand({
      controls,
      machine,
      stage,
      mandate: () => config.mandate,
      tell: (text, level) => person.notify([], text, level),
    }),
  );
  const removals = giveNotices(pi, ctx, controls, person);
  // A headless Pi would exit at once after a prompt that we had taken.
  if (!ctx.hasUI) return removals;
  return [
    ...removals,
    pi.on("input", mentionHook(controls, person, ui)),
    stage ? () => stage.close() : showPlainWidget(ui, controls),
  ];
}
