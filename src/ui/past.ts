/** `/agents history`, and its text form. */
import { basename } from "node:path";
import { counted, joined } from "../shared/figures.ts";
import type { Fs } from "../shared/fs.ts";
import { oneLine } from "../shared/text.ts";
import { type PastAgent, readPast } from "../store/past.ts";
import type { StoreHost } from "../store/store.ts";
import { quote } from "../tree/errors.ts";
import type { SharedUi } from "./dialogs.ts";
import { lastReply } from "./history.ts";
import { costText, dateText, matching, nameOf, resumeText } from "./past-rows.ts";
import type { Terminal } from "./terminal.ts";

const MAX_ROWS = 50;
const MAX_PASSED_OVER = 3;

function textRow(agent: PastAgent): string {
  const { role, standing, branch, task, history } = agent;
  const facts = joined([standing, costText(agent), branch && oneLine(branch)], ", ");
  const id = basename(history, ".jsonl").slice(-8);
  return `${dateText(agent)} ${nameOf(agent)}${role ? ` (${oneLine(role)})` : ""}: ${facts} · ${oneLine(task, 100)} [${id}]`;
}

async function text(fs: Fs, agents: PastAgent[]): Promise<string> {
  const [only] = agents;
  if (only && agents.length === 1)
    return joined([textRow(only), only.history, resumeText(fs, only), await lastReply(fs, only.history)], "\n");
  return joined(
    [
      `${counted(agents.length, "agent")}, newest first. For one's reply and session: /agents history ID`,
      ...agents.slice(0, MAX_ROWS).map(textRow),
      agents.length > MAX_ROWS && `and ${agents.length - MAX_ROWS} older. Add words to narrow the list.`,
    ],
    "\n",
  );
}

/** Resolves to the text to show, if there is any. */
export async function showPast(
  { store, ui, terminal }: { store: StoreHost; ui: SharedUi; terminal: Terminal | undefined },
  cwd: string,
  search: string,
): Promise<string | undefined> {
  const { agents, passedOver } = await readPast(store, cwd);
  if (passedOver.length > 0) {
    const heading = `Passed over ${counted(passedOver.length, "file")} that cannot be read:`;
    const lines = passedOver.slice(0, MAX_PASSED_OVER).map((line) => oneLine(line, 400));
    ui.notify([], [heading, ...lines].join("\n"), "warning");
  }
  if (agents.length === 0) return "No session has had an agent in this project.";
  const found = matching(agents, search);
  if (found.length === 0) return `None of this project's ${counted(agents.length, "agent")} matches ${quote(search)}.`;
  if (!terminal) return text(store.fs, found);
  const { browsePast } = await import("./past-screens.ts");
  return void terminal.visit((stage) => browsePast(stage, store.fs, agents, search));
}
