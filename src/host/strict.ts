/** `--subagents-strict`: the exit status of a headless Pi says whether the root's children completed. */
import { STRICT_FLAG } from "../flag.ts";
import { oneLine } from "../shared/text.ts";
import { messageOf, quote } from "../tree/errors.ts";
import type { Supervisor } from "../tree/supervisor.ts";
import type { System } from "./system.ts";

async function faultsOf(flag: System["strict"], supervisor: Supervisor | undefined): Promise<string[]> {
  // Pi gives any extension's flag the next word. If that was the prompt, it would exit 0 having done nothing.
  if (flag !== true && flag !== "true")
    return [`it takes no value, but Pi read ${quote(oneLine(String(flag)))} as one. Put the flag before -p.`];
  const { tasks = [] } = (await supervisor?.pastTasks()) ?? {};
  const own = tasks.filter(({ path, isSideChat }) => path.length === 1 && !isSideChat);
  const lastOfEach = new Map(own.map(({ path, ending }) => [path.join(), ending]));
  return [...lastOfEach]
    .filter(([, ending]) => ending?.outcome !== "completed")
    .map(([name, ending]) => `${quote(name)}: ${ending?.outcome ?? "interrupted"}. ${oneLine(ending?.error ?? "")}`);
}

/** Never rejects. */
export async function setExitStatus(system: System, supervisor: Supervisor | undefined): Promise<void> {
  const faults = await faultsOf(system.strict, supervisor).catch((error: unknown) => [messageOf(error)]);
  for (const fault of faults) system.print(`--${STRICT_FLAG}: ${fault}`.trimEnd());
  if (faults.length > 0) system.failAtExit();
}
