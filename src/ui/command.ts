/** `/agents` and its subcommands. */
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { DelegationContext } from "../delegation/context.ts";
import type { UserFiles } from "../delegation/files.ts";
import { counted, joined } from "../shared/figures.ts";
import { oneLine, pathLabel, textOf } from "../shared/text.ts";
import { messageOf, quote, SubagentError } from "../tree/errors.ts";
import type { AgentView } from "../tree/view.ts";
import type { Controls } from "./controls.ts";
import type { SharedUi } from "./dialogs.ts";
import { HistoryReader } from "./history.ts";
import { activity, tally, textRow } from "./rows.ts";
import type { Terminal } from "./terminal.ts";

interface CommandHost {
  controls: Controls;
  files: UserFiles;
  /** Absent outside the TUI. */
  terminal: Terminal | undefined;
  mandate(): DelegationContext | SubagentError;
  ui: SharedUi;
}

export interface AgentsCommand {
  complete(typed: string): AutocompleteItem[] | null;
  run(args: string): Promise<void>;
}

const MAX_REPLY = 4_000;

const address = ({ path }: AgentView): string => path.join(" > ");

/** By its whole path, or by its name alone if no other agent has that. */
function find(views: AgentView[], typed: string): AgentView {
  const named = views.filter(({ path }) => path.at(-1) === typed);
  const view = views.find((view) => address(view) === typed) ?? (named.length === 1 ? named[0] : undefined);
  if (view) return view;
  if (named.length > 0) throw new Error(`Several agents have that name. Use one of: ${named.map(address).join(", ")}.`);
  throw new Error(
    `There is no agent ${quote(typed)}. Use /agents, /agents NAME, /agents stop NAME|all or /agents roles.`,
  );
}

function rolesText({ mandate, files }: CommandHost): string {
  const context = mandate();
  if (context instanceof SubagentError) throw context;
  const entries = [...context.registry.entries].map(([id, { source, role, fault, warnings, ignored }]) => {
    const remarks = [
      fault ? `refused: ${fault}` : role ? role.description : "disabled",
      ...warnings,
      ignored.length > 0 && `ignored: ${ignored.join(", ")}`,
    ];
    const lines = remarks.flatMap((remark) => (remark ? `  ${oneLine(remark, 400)}` : []));
    return [`${id}  ${source.startsWith(files.builtinRoles) ? "(built in)" : source}`, ...lines].join("\n");
  });
  return [...entries, ...context.settingWarnings].join("\n");
}

async function agentText({ files }: CommandHost, view: AgentView): Promise<string> {
  const entries = view.sessionFile ? await new HistoryReader(files.fs, view.sessionFile).next() : [];
  const replies = entries.map((entry) =>
    entry.type === "message" && entry.message.role === "assistant" ? textOf(entry.message.content) : "",
  );
  const last = replies.findLast(Boolean)?.slice(0, MAX_REPLY);
  return joined([textRow(view).trim(), view.sessionFile, last], "\n");
}

async function stop({ controls }: CommandHost, typed: string): Promise<string> {
  if (!typed) throw new Error("Say which: /agents stop NAME, or /agents stop all.");
  const path = typed === "all" ? [] : find(controls.views(), typed).path;
  const { stopped, stuck } = await controls.stop(path);
  if (stuck > 0)
    throw new Error(
      `${counted(stuck, "agent")} ${stuck === 1 ? "has" : "have"} not stopped yet: an extension or tool is not letting go. Quitting Pi ends it.`,
    );
  if (stopped > 0) return `Stopped ${counted(stopped, "agent")}.`;
  return `${typed === "all" ? "No agent is" : `${pathLabel(path)} is not`} running in this window.`;
}

/** Resolves to the text to show, if there is any. */
async function run(host: CommandHost, typed: string): Promise<string | undefined> {
  const { controls, terminal } = host;
  if (typed === "roles") return rolesText(host);
  await controls.refresh();
  const views = controls.views();
  if (/^stop(\s|$)/.test(typed)) return stop(host, typed.slice("stop".length).trim());
  if (typed) return terminal ? void terminal.watch(find(views, typed).path) : agentText(host, find(views, typed));
  if (views.length === 0) return "There are no agents yet. Ask Pi to hand a task to a subagent.";
  if (terminal) return void terminal.browse();
  return [`Agents: ${joined(tally(views))}`, ...views.map((view) => textRow(view))].join("\n");
}

function completions(views: AgentView[]): AutocompleteItem[] {
  const item = (value: string, description: string): AutocompleteItem => ({
    value,
    label: oneLine(value),
    description,
  });
  const typable = views.filter((view) => !/\p{Cc}/u.test(address(view)));
  const live = typable.filter((view) => view.live);
  return [
    ...typable.map((view) => item(address(view), activity(view))),
    ...live.map((view) => item(`stop ${address(view)}`, activity(view))),
    ...(live.length > 0 ? [item("stop all", "Stop every agent")] : []),
    item("roles", "List the roles, with their files and problems"),
  ];
}

export function agentsCommand(host: CommandHost): AgentsCommand {
  return {
    complete(typed) {
      const items = completions(host.controls.views()).filter(({ value }) => value.startsWith(typed));
      // A list would take the Enter that is meant to run what is already typed in full.
      return items.some(({ value }) => value === typed) ? null : items;
    },
    run: (args) =>
      run(host, args.trim()).then(
        (text) => void (text && host.ui.notify([], text, "info")),
        (error: unknown) => host.ui.notify([], messageOf(error), "warning"),
      ),
  };
}
