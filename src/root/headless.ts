/** `pi -p` and `--mode json`: staying until the agents are done, and saying in the exit status how they did. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { STRICT_FLAG } from "../flag.ts";
import type { System } from "../machine/system.ts";
import { forUser } from "../model/advice.ts";
import { messageOf, quote } from "../model/errors.ts";
import { oneLine } from "../shared/text.ts";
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

// `--subagents-strict`: the exit status of a headless Pi says whether the root's children completed.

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

/** Never rejects. */
export async function setExitStatus(system: System, supervisor: Supervisor | undefined): Promise<void> {
  const faults = await faultsOf(system.strict, supervisor).catch((error: unknown) => [messageOf(error)]);
  for (const fault of faults) system.print(`--${STRICT_FLAG}: ${fault}`.trimEnd());
  if (faults.length > 0) system.failAtExit();
}
