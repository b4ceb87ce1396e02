/** `pi -p` and `--mode json`: staying until the agents are done, and saying at the exit how they did. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { System } from "../machine/system.ts";
import { forUser, messageOf, quote } from "../model/errors.ts";
import { STRICT_FLAG } from "../model/settings.ts";
import { field } from "../shared/json.ts";
import { oneLine, pathLabel, textOf } from "../shared/text.ts";
import { ARGUMENTS, TASK_TOOLS } from "../tools/specs.ts";
import type { Supervisor } from "../tree/supervisor.ts";

const SIGNALS = ["SIGTERM", "SIGHUP"];

export function isHeadless({ mode }: ExtensionContext): boolean {
  return mode === "print" || mode === "json";
}

/** `pi -p` exits once its run settles. This keeps the run open until the tree is quiet, or until `enough`. */
export async function holdOpen(ctx: ExtensionContext, supervisor: Supervisor, enough: () => boolean): Promise<void> {
  if (!isHeadless(ctx)) return;
  // Just before settling there is no `ctx.signal`, and Pi's own handling of SIGTERM waits for this handler.
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const signal = ctx.signal ? AbortSignal.any([ctx.signal, stop.signal]) : stop.signal;
  for (const name of SIGNALS) process.on(name, abort);
  await supervisor.changes.until(() => supervisor.quiet || supervisor.closing || enough(), { signal });
  for (const name of SIGNALS) process.off(name, abort);
}

// `--subagents-strict`: the exit status of a headless Pi says whether the root's calls worked and its children completed.

async function faultsOf(flag: System["strict"], supervisor: Supervisor | undefined): Promise<string[]> {
  // Pi gives any extension's flag the next word. If that was the prompt, it would exit 0 having done nothing.
  if (flag !== true && flag !== "true")
    return [`it takes no value, but Pi read ${quote(oneLine(String(flag)))} as one. Put the flag before -p.`];
  const { tasks = [] } = (await supervisor?.pastTasks()) ?? {};
  const own = tasks.filter(({ path, isSideChat }) => path.length === 1 && !isSideChat);
  const lastOfEach = new Map(own.map(({ path, ending }) => [path.join(), ending]));
  return [...lastOfEach]
    .filter(([, ending]) => ending?.outcome !== "completed")
    .map(
      ([name, ending]) =>
        `${quote(name)}: ${ending?.outcome ?? "interrupted"}. ${oneLine(forUser(ending?.error ?? ""))}`,
    );
}

interface Call {
  tool: string;
  name: string;
  prompt: unknown;
  turn: number;
}

/** After these the model must pick another name, so its next call cannot be told by its name. */
const ABOUT_THE_NAME = /^(SUBAGENT_NAME_EXISTS|SUBAGENT_NOT_FOUND):/;

function makesGood(later: Call, refused: Call & { error: string }): boolean {
  const isSameKind = later.tool === refused.tool || [later, refused].every(({ tool }) => TASK_TOOLS.includes(tool));
  const isRenamed = later.turn > refused.turn && (!refused.name || ABOUT_THE_NAME.test(refused.error));
  return (
    isSameKind && (later.name === refused.name || (!!later.prompt && later.prompt === refused.prompt) || isRenamed)
  );
}

/** Returns a function that lists the root's refused calls that no later call has made good. */
export function followRefusals(pi: ExtensionAPI): () => string[] {
  const open = new Map<string, Call>();
  let refused: (Call & { error: string })[] = [];
  let turn = 0;
  pi.on("turn_start", () => void turn++);
  pi.on("tool_execution_start", ({ toolCallId, toolName: tool, args }) => {
    const name = String(field(args, "name") ?? "").trim();
    if (tool in ARGUMENTS) open.set(toolCallId, { tool, name, prompt: field(args, "prompt"), turn });
  });
  pi.on("tool_execution_end", ({ toolCallId, isError, result }) => {
    const call = open.get(toolCallId);
    open.delete(toolCallId);
    if (call && isError) refused.push({ ...call, error: textOf(result?.content ?? "") });
    else if (call) refused = refused.filter((earlier) => !makesGood(call, earlier));
  });
  return () =>
    refused.map(({ tool, name, error }) => `${tool} ${quote(oneLine(name))} was refused. ${oneLine(forUser(error))}`);
}

async function unmergedIn(supervisor: Supervisor): Promise<string[]> {
  if (supervisor.views().some(({ branch }) => branch)) await supervisor.refresh();
  return supervisor
    .views()
    .flatMap(({ path, leftover }) => (leftover?.unmerged ? `  ${pathLabel(path)}: ${leftover.unmerged}` : []));
}

/** Call as a headless Pi exits. `refusals` is given only in strict mode. Never rejects. */
export async function sayWhatIsLeft(
  system: System,
  supervisor: Supervisor | undefined,
  refusals: string[] | undefined,
): Promise<void> {
  const unmerged = (supervisor && (await unmergedIn(supervisor).catch(() => []))) ?? [];
  if (unmerged.length > 0)
    system.print(["Not merged:", ...unmerged, 'To land one: pi -p "/agents merge BRANCH"'].join("\n"));
  if (!refusals) return;
  const faults = [...refusals, ...(await faultsOf(system.strict, supervisor).catch((error) => [messageOf(error)]))];
  for (const fault of faults) system.print(`--${STRICT_FLAG}: ${fault}`.trimEnd());
  if (faults.length > 0) system.failAtExit();
}
