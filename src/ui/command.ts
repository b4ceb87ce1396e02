/** `/agents` and its subcommands. */
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { Wanted } from "../child/extensions.ts";
import type { Surveyed } from "../child/loader.ts";
import { forUser, quote } from "../model/errors.ts";
import { counted, joined } from "../shared/figures.ts";
import { oneLine, pathLabel } from "../shared/text.ts";
import type { Scope } from "../store/cleaning.ts";
import { lastReply } from "../store/tail.ts";
import type { Whose } from "../tree/commands.ts";
import type { AgentView } from "../tree/view.ts";
import { branchOf, type Controls, indexOfRow, isStray, type Row, whoseOf } from "./controls.ts";
import type { SharedUi } from "./dialogs.ts";
import {
  activity,
  continuedText,
  costsText,
  type ShownView,
  STRAYS_HEADING,
  strayState,
  tally,
  textRow,
  withHeadings,
} from "./rows.ts";
import { extensionsText } from "./screens/extensions.ts";
import type { SetUpHost } from "./terminal.ts";
import { ACTIONS, type Action, actionsFor, Landing, textStage } from "./work-actions.ts";

interface CommandHost extends Omit<Scope, "branches">, SetUpHost {
  controls: Controls;
  survey(wanted: Wanted): Promise<Surveyed[]>;
  ui: SharedUi;
  /** Gives the user a command's answer. Under `pi -p`, that is on standard output. */
  show(text: string): void;
  /** Quits Pi. Rejects with the reason if the agents could not go on. */
  detach(ctx: ExtensionCommandContext): Promise<void>;
  /** In a headless Pi, resolves once the tree is quiet and the root has answered. */
  hold(ctx: ExtensionCommandContext): Promise<void>;
}

export interface AgentsCommand {
  complete(typed: string): Promise<AutocompleteItem[] | null>;
  run(args: string, ctx: ExtensionCommandContext): Promise<void>;
}

interface Subcommand {
  name: string;
  /** Its arguments, for the usage message. */
  takes?: string;
  /** What to offer after the name, which may be nothing, and a description of each. */
  offers(controls: Controls): Offer[];
  /** Resolves to the text to show, if there is any. */
  run(host: CommandHost, rest: string, ctx: ExtensionCommandContext): Promise<string | undefined>;
  /** Whether the typed text names an agent, not this subcommand. By default, if it is an agent's path or name. */
  yields?(views: AgentView[], typed: string): boolean;
}

type Offer = [rest: string, description: string];

const TO_HISTORY = "/agents history lists those of earlier sessions.";
const TO_STOP_DETACHED = "To stop this project's detached agents: /agents stop detached";
const UNFINISHED: AgentView["status"][] = ["interrupted", "failed", "stopped"];

const address = ({ path }: AgentView): string => path.join(" > ");

const isAddress = (views: AgentView[], typed: string): boolean => views.some((view) => address(view) === typed);

const isAgent = (views: AgentView[], typed: string): boolean =>
  views.some((view) => address(view) === typed || view.path.at(-1) === typed);

/** By its whole path, or by its name alone if no other agent has that. */
function find(views: ShownView[], typed: string): ShownView {
  const all = views.filter(({ path }) => path.at(-1) === typed);
  const here = all.filter(({ heading, elsewhere }) => !heading || !elsewhere);
  const named = here.length > 0 ? here : all;
  const view = views.find((view) => address(view) === typed) ?? (named.length === 1 ? named[0] : undefined);
  if (view) return view;
  if (named.length > 0) throw new Error(`Several agents have that name. Use one of: ${named.map(address).join(", ")}.`);
  const usage = SUBCOMMANDS.map(({ name, takes }) => joined([name, takes], " "));
  throw new Error(
    `There is no agent ${quote(typed)}. Use /agents, /agents NAME, or /agents with: ${usage.join(", ")}.`,
  );
}

/** An agent as in `find`, or else whatever has a branch of that name. */
function findWork(controls: Controls, typed: string): Whose {
  const views = controls.views();
  const row = controls.rows().find((row) => (isStray(row) ? row.stray : branchOf(row)) === typed);
  return row && !isAgent(views, typed) ? whoseOf(row) : find(views, typed).path;
}

/** Several names, with spaces or commas between them. A name may have those too, so the longest that fits comes first. */
function namesIn(controls: Controls, typed: string): string[] {
  const known = controls.views().flatMap((view) => [address(view), view.path.at(-1) ?? ""]);
  const fitting = known.filter((name) => typed.startsWith(name) && /^([\s,]|$)/.test(typed.slice(name.length)));
  const first = fitting.sort((a, b) => b.length - a.length)[0] ?? typed.split(/[\s,]/)[0] ?? "";
  const rest = typed.slice(first.length).replace(/^[\s,]+/, "");
  return [first, ...(rest ? namesIn(controls, rest) : [])];
}

async function extensionsOf(host: CommandHost, id: string): Promise<string> {
  const context = host.config.delegation;
  const role = id ? context.role(id) : undefined;
  const { cwd, trusted } = await context.enter(context.cwd, new AbortController().signal);
  const excludeExtensions = host.config.settings.exclude_extensions;
  return extensionsText(
    await host.survey({ cwd, trusted, excludeExtensions, role: role ?? { id: "general" } }),
    role?.id,
  );
}

function agentText({ files }: CommandHost, view: AgentView): string {
  const last = view.sessionFile && lastReply(files.fs, view.sessionFile);
  return joined([textRow(view).trim(), view.sessionFile, last], "\n");
}

async function stop({ controls }: CommandHost, typed: string): Promise<string> {
  if (!typed) throw new Error("Say which: /agents stop NAME, or /agents stop all.");
  const { detached } = controls.elsewhere;
  const isDetached = typed === "detached" && !isAgent(controls.views(), typed);
  const { path = [], elsewhere } = typed === "all" || isDetached ? {} : find(controls.views(), typed);
  if (elsewhere?.tree.isDetached)
    throw new Error(`${pathLabel(path.slice(-1))} is in a detached Pi. ${TO_STOP_DETACHED}`);
  if (isDetached && detached.length === 0) return "No detached Pi is at work in this project.";
  const { stopped, stuck } = await (isDetached ? controls.elsewhere.stop(detached) : controls.stop(path));
  if (stuck > 0)
    throw new Error(
      `${counted(stuck, "agent")} ${stuck === 1 ? "has" : "have"} not stopped yet: an extension or tool is not letting go. Quitting Pi ends it.`,
    );
  if (stopped > 0) return `Stopped ${counted(stopped, "agent")}.`;
  const none = `${typed === "all" ? "No agent is" : `${pathLabel(path)} is not`} running in this window.`;
  return joined([none, typed === "all" && detached.length > 0 && TO_STOP_DETACHED], " ");
}

async function carryOn(host: CommandHost, rest: string, ctx: ExtensionCommandContext): Promise<undefined> {
  const [flag = "", model] = /(?:^|\s)--model(?:[=\s]+(\S+)|$)/.exec(rest) ?? [];
  if (flag && !model) throw new Error("Say which: --model MODEL, or --model inherit for your own.");
  const typed = rest.replace(flag, "").trim();
  const path = typed === "" || typed === "all" ? [] : find(host.controls.views(), typed).path;
  const done = await host.controls.continue(path, model);
  const text = continuedText(done) || "There is nothing to continue: no task was cut off, and no report is missing.";
  host.ui.notify([], text, done.some(({ is }) => is === "refused") ? "warning" : "info");
  await host.hold(ctx);
}

async function land({ controls, terminal, ui }: CommandHost, action: Action, typed: string): Promise<undefined> {
  if (!typed) throw new Error(`Say which: /agents ${action} NAME, with the name of an agent or a branch in /agents.`);
  const named = action === "diff" ? [typed] : namesIn(controls, typed);
  const all = [
    ...new Map(named.map((name) => findWork(controls, name)).map((whose) => [JSON.stringify(whose), whose])).values(),
  ];
  // Work that builds on another's lands after it.
  const views = controls.views();
  const depthOf = (whose: Whose): number => {
    const { path, base } = views[indexOfRow(views, whose)] ?? {};
    return path && base ? 1 + depthOf([...path.slice(0, -1), base]) : 0;
  };
  all.sort((a, b) => depthOf(a) - depthOf(b));
  if (terminal) terminal.land(action, all);
  else await new Landing(controls, ui, textStage(ui)).run(action, all);
}

function listText(controls: Controls): string {
  const views = controls.views();
  const strays = controls.strays().map((stray) => `${oneLine(stray.stray)}: ${strayState(stray)}`);
  return joined(
    [
      `Agents: ${joined(tally(views))}`,
      ...withHeadings(views).map((line) => (typeof line === "string" ? line : textRow(line))),
      costsText(views),
      controls.elsewhere.detached.length > 0 && TO_STOP_DETACHED,
      ...(strays.length > 0 ? [`${STRAYS_HEADING} (/agents diff|merge|discard BRANCH)`, ...strays, TO_HISTORY] : []),
    ],
    "\n",
  );
}

const typable = (controls: Controls): AgentView[] => controls.views().filter((view) => !/\p{Cc}/u.test(address(view)));
const live = (controls: Controls): AgentView[] => typable(controls).filter((view) => view.live);
const offer = (row: Row): Offer => (isStray(row) ? [row.stray, strayState(row)] : [address(row), activity(row)]);
const whileLive = (controls: Controls, offer: Offer): Offer[] => (live(controls).length > 0 ? [offer] : []);

const SUBCOMMANDS: Subcommand[] = [
  {
    name: "stop",
    takes: "NAME|all|detached",
    offers: (controls) => [
      ...live(controls).map(offer),
      ...whileLive(controls, ["all", "Stop every agent"]),
      ...controls.elsewhere.detached.slice(0, 1).map((): Offer => ["detached", "Stop this project's detached agents"]),
    ],
    run: stop,
    yields: () => false,
  },
  ...ACTIONS.map(
    (action): Subcommand => ({
      name: action,
      takes: action === "diff" ? "NAME" : "NAME…",
      offers: (controls) =>
        [...typable(controls), ...controls.strays()].filter((row) => actionsFor(row).includes(action)).map(offer),
      run: (host, rest) => land(host, action, rest),
    }),
  ),
  {
    name: "continue",
    takes: "[NAME] [--model MODEL]",
    offers: (controls) => [
      ...typable(controls)
        .filter(({ status }) => UNFINISHED.includes(status))
        .map(offer),
      ["all", "Carry on what was cut off, and hand over missing reports"],
    ],
    run: carryOn,
    yields: isAddress,
  },
  {
    name: "detach",
    offers: (controls) => whileLive(controls, ["", "Quit, and let the agents finish in the background"]),
    run: async (host, _rest, ctx) => void (await host.detach(ctx)),
    yields: isAddress,
  },
  {
    name: "extensions",
    offers: () => [["", "List what a child loads, what that costs, and what is kept out"]],
    run: extensionsOf,
    yields: isAddress,
  },
  {
    name: "history",
    takes: "[TEXT]",
    offers: () => [["", "Find and read this project's agents from every session"]],
    run: async (host, rest, ctx) => (await import("./screens/history.ts")).showPast(host, ctx, rest),
  },
  {
    name: "clean",
    offers: () => [["", "Show what can be removed from the disk, and ask"]],
    run: async (host, _rest, ctx) => (await import("./screens/clean.ts")).clean(host, ctx),
  },
  {
    name: "roles",
    offers: () => [["", "List the roles, with their models, tools, files and problems"]],
    run: async (host, rest) => (await import("./screens/roles.ts")).showRoles(host, rest),
    yields: (views, typed) => typed !== "roles" && isAgent(views, typed),
  },
  {
    name: "new",
    takes: "NAME",
    offers: () => [["", "Write a new role: new NAME, or new project NAME"]],
    run: async (host, rest, ctx) => (await import("./screens/roles.ts")).newRole(host, rest, ctx),
  },
  {
    name: "settings",
    offers: () => [
      ["", "Change your settings"],
      ["project", "Change this project's settings"],
    ],
    run: async (host, rest) => (await import("./screens/settings.ts")).showSettings(host, rest),
  },
];

/** Resolves to the text to show, if there is any. */
async function run(host: CommandHost, typed: string, ctx: ExtensionCommandContext): Promise<string | undefined> {
  const { controls, terminal } = host;
  const needsTree = !/^(history|clean|roles|new|settings)\b/.test(typed);
  await controls.refresh().catch((error: unknown) => needsTree && Promise.reject(error));
  const views = controls.views();
  const [, word, rest = ""] = /^(\S+)\s*(.*)/s.exec(typed) ?? [];
  const subcommand = SUBCOMMANDS.find(({ name }) => name === word);
  if (subcommand && !(subcommand.yields ?? isAgent)(views, typed)) return subcommand.run(host, rest, ctx);
  if (typed && terminal) return void terminal.open({ whose: find(views, typed).path });
  if (typed) return agentText(host, find(views, typed));
  if (controls.rows().length === 0)
    return `There are no agents yet. Ask Pi to hand a task to a subagent.\n${TO_HISTORY}`;
  return terminal ? void terminal.browse() : listText(controls);
}

function completions(controls: Controls): AutocompleteItem[] {
  const item = (value: string, description: string): AutocompleteItem => ({
    value,
    label: oneLine(value),
    description,
  });
  return [
    ...typable(controls).map((view) => item(...offer(view))),
    ...SUBCOMMANDS.flatMap(({ name, offers }) =>
      offers(controls).map(([rest, description]) => item(joined([name, rest], " "), description)),
    ),
  ];
}

export function agentsCommand(host: CommandHost): AgentsCommand {
  let looked: Promise<void> | undefined;
  return {
    async complete(typed) {
      // Branches are known only after a refresh. One is enough, since each command refreshes again.
      if (ACTIONS.some((action) => typed.startsWith(action))) looked ??= host.controls.refresh().catch(() => undefined);
      await looked;
      const items = completions(host.controls).filter(({ value }) => value.startsWith(typed));
      // A list would take the Enter that is meant to run what is already typed in full.
      return typed === "continue" || items.some(({ value }) => value === typed) ? null : items;
    },
    run: (args, ctx) =>
      run(host, args.trim(), ctx).then(
        (text) => void (text && host.show(text)),
        (error: unknown) => host.ui.notify([], forUser(error), "warning"),
      ),
  };
}
