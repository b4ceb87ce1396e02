/** `@name text` and `@role task` at the main prompt. */
import { join } from "node:path";
import type { ExtensionUIContext, InputEventResult } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { forUser, SubagentError } from "../model/errors.ts";
import type { DelegationContext } from "../roles/delegation.ts";
import type { Fs } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";
import type { HandOver } from "../tree/commands.ts";
import type { Controls } from "./controls.ts";
import type { SharedUi } from "./dialogs.ts";
import { activity } from "./rows.ts";

const SENT = { steered: "Your steer is queued.", queued: "Your task is queued.", submitted: "Your task is under way." };

interface MentionHost {
  controls: Controls;
  fs: Fs;
  ui: SharedUi;
  editor: ExtensionUIContext;
  mandate(): DelegationContext | SubagentError;
}

interface Addressee {
  name: string;
  description: string;
  send(text: string): Promise<HandOver>;
}

/** The `wanted` names: direct children first, then roles whose id is not also an agent's or a file's name. */
function addressees({ controls, fs, mandate }: MentionHost, wanted: (name: string) => boolean): Addressee[] {
  const [views, context] = [controls.views(), mandate()];
  const children = views
    .filter(({ path }) => path.length === 1 && wanted(path.join()))
    .map((view) => ({
      name: view.path.join(),
      description: `subagent: ${activity(view)}`,
      send: (text: string) => controls.tell(view.path, text),
    }));
  if (context instanceof SubagentError) return children;
  const isFree = (id: string): boolean =>
    !views.some(({ path }) => path.at(-1) === id) && !fs.existsSync(join(context.cwd, id));
  const roles = context.roles
    .filter(({ id }) => wanted(id) && isFree(id))
    .map(({ id, description = "" }) => ({
      name: id,
      description: `new subagent: ${oneLine(description)}`,
      send: (text: string) => controls.start(id, text),
    }));
  return [...children, ...roles];
}

/** Input that does not start with `@` and an addressee's exact name is left to Pi. */
async function send(host: MentionHost, text: string): Promise<InputEventResult | undefined> {
  const { controls, ui, editor } = host;
  await controls.refresh().catch(() => undefined);
  const isMeant = (name: string): boolean => text.startsWith(`@${name}`) && /^\s+\S/.test(text.slice(name.length + 1));
  const [addressee] = addressees(host, isMeant).sort((a, b) => b.name.length - a.name.length);
  if (!addressee) return undefined;
  try {
    const sent = await addressee.send(text.slice(addressee.name.length + 1).trim());
    ui.notify([addressee.name], SENT[sent.as], "info");
  } catch (error) {
    ui.notify([], forUser(error), "warning");
    if (!editor.getEditorText()) editor.setEditorText(text);
  }
  return { action: "handled" };
}

function complete(host: MentionHost, prefix: string): AutocompleteItem[] {
  return addressees(host, (name) => `@${name}`.startsWith(prefix) && !/\p{Cc}/u.test(name)).map(
    ({ name, description }) => ({ value: `@${name}`, label: `@${oneLine(name)}`, description }),
  );
}

export interface Mentions {
  send(text: string): Promise<InputEventResult | undefined>;
  complete(prefix: string): AutocompleteItem[];
}

export function mentions(host: MentionHost): Mentions {
  return { send: (text) => send(host, text), complete: (prefix) => complete(host, prefix) };
}
